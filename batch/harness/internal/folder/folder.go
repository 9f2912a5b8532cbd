// Package folder fills the folders that sandboxes are shown.
package folder

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fleetproof/fleetproof/runs/lock"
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

// Once makes dir with fill unless it exists. It appears whole or not at all, and other processes wait for it.
func Once(ctx context.Context, dir string, fill func(staged string) error) error {
	release, err := lock.Wait(ctx, dir+".lock")
	if err != nil {
		return err
	}
	defer release()
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	staged := dir + ".partial"
	if err := errors.Join(os.RemoveAll(staged), os.Mkdir(staged, 0o755)); err != nil {
		return err
	}
	if err := fill(staged); err != nil {
		return err
	}
	return os.Rename(staged, dir)
}
