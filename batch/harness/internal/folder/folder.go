// Package folder fills the folders that sandboxes are shown.
package folder

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/fleetproof/fleetproof/sandbox"
)

// Link copies by hard links the files that keep selects by their relative path.
func Link(from, to string, keep func(string) bool) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch target := filepath.Join(to, name); {
		case err != nil:
			return err
		case entry.IsDir():
			return errors.Join(os.MkdirAll(target, 0o755), sandbox.Grant(target))
		case keep(name):
			if err := os.Link(filepath.Join(from, name), target); !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
		return nil
	})
}

// Copy is for a sandbox that may write the files, and so must not get links to them.
func Copy(from, to string) error {
	return errors.Join(os.CopyFS(to, os.DirFS(from)), filepath.WalkDir(to, func(name string, _ fs.DirEntry, err error) error {
		return errors.Join(err, sandbox.Grant(name))
	}))
}

// Existing mounts those of some paths that the host has, each at the same place.
func Existing(paths ...string) (mounts []sandbox.Mount) {
	for _, name := range paths {
		if host, err := filepath.EvalSymlinks(name); err == nil {
			mounts = append(mounts, sandbox.Mount{Host: host, Inside: name})
		}
	}
	return mounts
}

// Remove is os.RemoveAll, also for folders that even their owner may not empty, as a repository's tests or the go command leave them.
func Remove(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error { // RemoveAll reports what stays
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// New makes a folder within parent that a sandbox can be shown.
func New(parent string) (string, error) {
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}

// Edited returns a new folder within parent that has the files of from, with edits.
func Edited(from, parent string, edits map[string][]byte) (string, error) {
	dir, err := New(parent)
	if err == nil {
		err = Link(from, dir, func(string) bool { return true })
	}
	if err != nil {
		return "", err
	}
	return dir, Edit(dir, edits)
}

// Edit replaces files, and removes those whose content is nil. It writes to no file that exists, since that may be a link.
func Edit(dir string, edits map[string][]byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		if removeErr := root.RemoveAll(name); edits[name] != nil {
			err = errors.Join(err, removeErr, root.MkdirAll(filepath.Dir(name), 0o755), root.WriteFile(name, edits[name], 0o644))
		}
	}
	return err
}
