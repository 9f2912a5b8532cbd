package runs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
		if isRun(dir) {
			dirs = append(dirs, filepath.Clean(dir))
			return fs.SkipDir
		}
		return nil
	})
	return dirs, err
}

func isRun(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	if has(RecordFile) || has(IndexFile) {
		return true
	}
	// A repository can be named attest too; its folder holds runs.
	entries, err := os.ReadDir(filepath.Join(dir, AttestFolder))
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return has(filepath.Join(AttestFolder, entry.Name(), RecordFile))
	})
}
