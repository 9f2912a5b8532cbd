package keeper

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
)

// mirror makes a folder like another. It copies only the files whose size or time differs, which after a test are few.
func mirror(from, to string) error {
	wanted, err := os.ReadDir(from)
	if err = errors.Join(err, os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	present, err := os.ReadDir(to)
	if err != nil {
		return err
	}
	stale := map[string]fs.DirEntry{}
	for _, entry := range present {
		stale[entry.Name()] = entry
	}
	for _, entry := range wanted {
		source, target, old := path.Join(from, entry.Name()), path.Join(to, entry.Name()), stale[entry.Name()]
		if delete(stale, entry.Name()); entry.IsDir() {
			err = errors.Join(err, mirror(source, target))
		} else if entry.Type().IsRegular() {
			err = errors.Join(err, mirrorFile(entry, old, source, target))
		}
	}
	for name := range stale {
		err = errors.Join(err, os.RemoveAll(path.Join(to, name)))
	}
	return err
}

func mirrorFile(entry, old fs.DirEntry, from, to string) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	if old != nil {
		if was, err := old.Info(); err == nil && was.Size() == info.Size() && was.ModTime().Equal(info.ModTime()) {
			return nil
		}
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	os.Remove(to) // a file that is cut short and written again is flushed to the disk on some file systems
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
