package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
)

// An Entry is what is trimmed as one.
type Entry struct {
	Path string
	With []string // files elsewhere that go with it
	top  string   // for one of Files, the folder that it was found in
}

// Named returns the entry that a file is, or lies beside.
func Named(file string) Entry {
	for _, ending := range []string{markerEnding, lockEnding, sumEnding, stagedEnding} {
		if path, found := strings.CutSuffix(file, ending); found {
			return Entry{Path: path}
		}
	}
	return Entry{Path: file}
}

// Matching returns the entries under root that fit a pattern.
func Matching(root, pattern string) (entries []Entry) {
	names, _ := fs.Glob(os.DirFS(root), pattern+"*") // the patterns are ours
	for _, name := range names {
		entries = append(entries, Named(filepath.Join(root, name)))
	}
	return entries
}

// Files returns an entry for each file under top. Their readers take no lease, and do without one that is gone.
func Files(top string) (entries []Entry) {
	_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error { // it may not exist
		if err == nil && !entry.IsDir() {
			entries = append(entries, Entry{Path: name, top: top})
		}
		return nil
	})
	return entries
}

func (e Entry) paths() []string {
	if e.top != "" {
		return []string{e.Path}
	}
	return append([]string{e.Path, e.Path + stagedEnding, e.Path + sumEnding}, e.With...)
}

// Remove reports whether the entry is gone. One that is in use stays.
func (e Entry) Remove() bool {
	if e.top != "" {
		err := os.Remove(e.Path)
		for dir := filepath.Dir(e.Path); dir != e.top && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
		return err == nil
	}
	marker, err := lockMarker(e.Path, syscall.LOCK_EX)
	if err != nil {
		return false
	}
	defer marker.Close()
	// It is moved first, so that a kill cannot leave a part of it under its name.
	if err = folder.Remove(e.Path + stagedEnding); err == nil {
		_ = os.Rename(e.Path, e.Path+stagedEnding) // there may be only the files beside it
	}
	for _, path := range append(e.paths(), e.Path+lockEnding, marker.Name()) {
		err = errors.Join(err, folder.Remove(path))
	}
	return err == nil
}

type measured struct {
	Entry
	size int64
	used time.Time
}

// measure puts the entry that was used longest ago first. Hard links share their file's size.
func measure(entries []Entry) (all []measured, total int64) {
	seen := map[string]bool{}
	for _, e := range entries {
		if seen[e.Path] {
			continue
		}
		seen[e.Path] = true
		m := measured{Entry: e}
		for _, path := range []string{e.Path, e.Path + markerEnding} {
			if info, err := os.Lstat(path); err == nil && info.ModTime().After(m.used) {
				m.used = info.ModTime()
			}
		}
		for _, path := range e.paths() {
			_ = filepath.WalkDir(path, func(name string, _ fs.DirEntry, _ error) error { // what vanishes takes no room
				var stat syscall.Stat_t
				if syscall.Lstat(name, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFDIR {
					m.size += stat.Blocks * 512
				} else if stat.Nlink > 0 {
					m.size += stat.Blocks * 512 / int64(stat.Nlink)
				}
				return nil
			})
		}
		all, total = append(all, m), total+m.size
	}
	slices.SortStableFunc(all, func(a, b measured) int { return a.used.Compare(b.used) })
	return all, total
}

// Size is the room that entries take on disk.
func Size(entries []Entry) int64 {
	_, total := measure(entries)
	return total
}

// Trim removes entries, starting with the one that was used longest ago, until the rest fits or is in use.
func Trim(entries []Entry, limit int64) {
	// Removing one link to a file frees nothing, so it measures again.
	for freed := true; freed; {
		all, total := measure(entries)
		freed = false
		for _, m := range all {
			if total > limit && m.Remove() {
				total, freed = total-m.size, freed || m.size > 0
			}
		}
	}
}
