package runs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Limits on what is read from a run folder, far above what a run writes.
const (
	maxFileBytes = 64 << 20
	maxFiles     = 100_000
)

// A Folder reads a run folder that may be damaged or hostile: no link is
// followed out of it, and no file is read past a limit.
type Folder struct {
	root *os.Root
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
func (f *Folder) Close() error { return f.root.Close() }

// Read returns a file's bytes. Its errors do not name the folder.
func (f *Folder) Read(name string) ([]byte, error) {
	// Checked before opening, which would block on a pipe.
	info, err := f.root.Lstat(name)
	if err != nil {
		return nil, cause(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	if info.Size() > maxFileBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB", maxFileBytes>>20)
	}
	file, err := f.root.Open(name)
	if err != nil {
		return nil, cause(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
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
