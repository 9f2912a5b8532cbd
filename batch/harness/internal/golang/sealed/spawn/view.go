//go:build go1.21 && linux

package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/plan"
)

// A view notes what processes read in the repository's copy, and undoes what they write. Its names are from the top.
type view struct {
	plan.View
	events *events
	reads  map[string]bool
}

// openView fills a new copy. One that an earlier sandbox used is as the original.
func openView(folders plan.View) *view {
	v := &view{View: folders, events: newEvents(folders.Copy), reads: map[string]bool{}}
	if entries, _ := os.ReadDir(v.Copy); len(entries) == 0 {
		v.copy(".")
	}
	v.events.watch(".")
	v.events.take()
	return v
}

// reset comes after a process, with the absolute paths that its test log names.
func (v *view) reset(logged []string) {
	opened, changed, lost := v.events.take()
	for _, name := range logged {
		if within, found := strings.CutPrefix(name+"/", v.Copy+"/"); found {
			opened = append(opened, path.Clean(within))
		} else if isProgram(name) {
			v.reads[plan.Everything] = true // what another program looks for and does not find leaves no trace
		}
	}
	if lost {
		v.reads[plan.Everything], changed = true, []string{"."}
	}
	slices.Sort(changed)
	changed = slices.Compact(changed)
	for _, name := range opened {
		// What a test made may have any name. It may also have looked for it first, so its folder's names count.
		for !v.reads[name] && !v.inOriginal(name) && isAtOrBelow(name, changed) {
			name = path.Dir(name)
		}
		v.reads[name] = true
	}
	for _, name := range changed {
		if name == "." || !isAtOrBelow(path.Dir(name), changed) {
			v.restore(name)
		}
	}
	if len(changed) > 0 {
		v.events.take()
	}
	for _, dir := range v.Temporary {
		empty(dir)
	}
}

func isProgram(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func (v *view) inOriginal(name string) bool {
	_, err := os.Lstat(path.Join(v.Original, name))
	return err == nil
}

func isAtOrBelow(name string, sorted []string) bool {
	for ; ; name = path.Dir(name) {
		if _, found := slices.BinarySearch(sorted, name); found || name == "." {
			return found
		}
	}
}

func (v *view) restore(name string) {
	if name == "." {
		empty(v.Copy)
	} else {
		remove(path.Join(v.Copy, name))
	}
	if v.inOriginal(name) {
		v.copy(name)
		v.events.watch(name)
	}
}

func (v *view) copy(name string) {
	must(filepath.WalkDir(path.Join(v.Original, name), func(from string, entry fs.DirEntry, err error) error {
		switch to := v.Copy + strings.TrimPrefix(from, v.Original); {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(to, 0o755)
		case entry.Type()&fs.ModeSymlink != 0:
			target, err := os.Readlink(from)
			return errors.Join(err, os.Symlink(target, to))
		default:
			return copyFile(from, to)
		}
	}))
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

func empty(dir string) {
	_ = os.Chmod(dir, 0o755) // reading it says whether that was needed
	entries, err := os.ReadDir(dir)
	must(err)
	for _, entry := range entries {
		remove(path.Join(dir, entry.Name()))
	}
}

// remove also copes with folders that a test has made read-only.
func remove(name string) {
	if os.RemoveAll(name) != nil {
		empty(name)
		must(os.Remove(name))
	}
}
