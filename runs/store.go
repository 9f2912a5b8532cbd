package runs

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Find returns the run folders under root, at any depth, in the order of their paths.
// A folder that may not be read is among them, since it could be one.
func Find(root string) ([]string, error) {
	var dirs []string
	// The separator makes the walk enter a root that is a link.
	root += string(filepath.Separator)
	err := filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrPermission) && dir != root {
			dirs = append(dirs, dir)
			return fs.SkipDir
		}
		if err != nil || !entry.IsDir() {
			return err
		}
		if dir != root && hidden(dir) {
			return fs.SkipDir
		}
		if isRun(dir) {
			dirs = append(dirs, filepath.Clean(dir))
			return fs.SkipDir
		}
		return nil
	})
	return dirs, err
}

func isRun(dir string) bool {
	if exists(dir, RecordFile) || exists(dir, IndexFile) || exists(dir, FoldFile) {
		return true
	}
	// A repository can be named attest too; its folder holds runs.
	entries, err := os.ReadDir(filepath.Join(dir, AttestFolder))
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return exists(dir, filepath.Join(AttestFolder, entry.Name(), RecordFile))
	})
}

// A Stub is a run of which only run.json has been read.
type Stub struct {
	Record
	Dir     string
	Signed  bool
	Carries bool
}

// History yields a repository's runs under root, newest first. It passes over a folder whose run.json cannot be read.
func History(root, repository string) iter.Seq[Stub] {
	return func(yield func(Stub) bool) {
		entries, _ := os.ReadDir(filepath.Join(root, repository)) // it may never have been run
		for len(entries) > 0 {
			// Names tell the time only to the second, so those that share one are ordered by their records.
			stamp, _, _ := strings.Cut(entries[len(entries)-1].Name(), "-")
			var stubs []Stub
			for ; len(entries) > 0 && strings.HasPrefix(entries[len(entries)-1].Name(), stamp); entries = entries[:len(entries)-1] {
				dir := filepath.Join(root, repository, entries[len(entries)-1].Name())
				stub := Stub{Dir: dir, Signed: exists(dir, runEnvelope), Carries: exists(dir, CarriedFile)}
				if !hidden(dir) && readJSON(dir, RecordFile, &stub.Record) == nil && stub.Format == Format {
					stubs = append(stubs, stub)
				}
			}
			slices.SortFunc(stubs, func(a, b Stub) int { return b.Started.Compare(a.Started) })
			for _, stub := range stubs {
				if !yield(stub) {
					return
				}
			}
		}
	}
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// A folder that is still being put together has a name that starts with a dot.
func hidden(dir string) bool { return strings.HasPrefix(filepath.Base(dir), ".") }
