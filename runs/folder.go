package runs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
)

// Limits on what is read from a run folder, far above what a run writes.
const (
	maxFileBytes = 64 << 20
	maxFiles     = 100_000
)

// A Folder reads a run folder that may be damaged or hostile: no link is
// followed out of it, and no file is read past a limit. It is for one goroutine.
type Folder struct {
	root *os.Root
	// The folder of the last file read stays open: a root resolves a path one name at a time.
	dir     string
	dirRoot *os.Root

	snapshot *snapshot
}

// OpenFolder opens dir for reading. The caller must Close it.
func OpenFolder(dir string) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Folder{root: root}, nil
}

// Close releases the folder.
func (f *Folder) Close() error {
	if f.dirRoot != nil {
		f.dirRoot.Close()
	}
	return f.root.Close()
}

func (f *Folder) enter(dir string) error {
	if dir == f.dir {
		return nil
	}
	// The dot fails on a pipe, where opening would block.
	root, err := f.root.OpenRoot(dir + "/.")
	if err != nil {
		return err
	}
	if f.dirRoot != nil {
		f.dirRoot.Close()
	}
	f.dir, f.dirRoot = dir, root
	return nil
}

// Read returns a file's bytes. Its errors do not name the folder.
func (f *Folder) Read(name string) ([]byte, error) {
	if content, held := f.snapshot.get(name); held {
		return content, nil
	}
	content, err := f.read(name)
	if err == nil {
		f.snapshot.hold(name, content)
	}
	return content, err
}

func (f *Folder) read(name string) ([]byte, error) {
	if err := f.enter(path.Dir(name)); err != nil {
		return nil, cause(err)
	}
	name = path.Base(name)
	// Checked before opening, which would block on a pipe.
	info, err := f.dirRoot.Lstat(name)
	if err != nil {
		return nil, cause(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	if info.Size() > maxFileBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB", maxFileBytes>>20)
	}
	file, err := f.dirRoot.Open(name)
	if err != nil {
		return nil, cause(err)
	}
	defer file.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, cause(err)
}

// List returns every entry that is not a folder, links included.
func (f *Folder) List() ([]string, error) {
	var names []string
	err := fs.WalkDir(f.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", name, cause(err))
		}
		if !entry.IsDir() {
			names = append(names, name)
		}
		if len(names) > maxFiles {
			return fmt.Errorf("more than the limit of %d files", maxFiles)
		}
		return nil
	})
	return names, err
}

// cause drops the path from an error, since errors end up on published pages.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Contents yields those of a run's files that can be read.
func (r *Run) Contents(files []string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		folder, err := r.Open()
		if err != nil {
			return
		}
		defer folder.Close()
		for _, file := range files {
			if content, err := folder.Read(file); err == nil && !yield(file, content) {
				return
			}
		}
	}
}
