package harness

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/runs/lock"
)

const scratchLock = ".lock"

// Scratch returns a private folder, and the function that removes it. If this process is killed first, the next Open does.
func (h *Harness) Scratch() (dir string, remove func(), err error) {
	// The lock comes before the folder, so that a sweep never finds one unguarded.
	guard, err := os.CreateTemp(h.config.workFolder(), "*"+scratchLock)
	if err != nil {
		return "", nil, err
	}
	guard.Close()
	release, err := lock.Try(guard.Name())
	if err != nil {
		return "", nil, err
	}
	dir = strings.TrimSuffix(guard.Name(), scratchLock)
	remove = func() { removeScratch(dir, release) }
	if err := os.Mkdir(dir, 0o700); err != nil {
		remove()
		return "", nil, err
	}
	return dir, remove, nil
}

func removeScratch(dir string, release func()) {
	_ = folder.Remove(dir) // what stays is tried again by the next sweep
	os.Remove(dir + scratchLock)
	release()
}

func (c Config) workFolder() string { return filepath.Join(c.Cache, "work") }

// sweepScratch removes the folders of processes that have died.
func (c Config) sweepScratch() {
	entries, _ := os.ReadDir(c.workFolder()) // withDefaults has just made it
	for _, entry := range entries {
		if dir := filepath.Join(c.workFolder(), entry.Name()); entry.IsDir() {
			if release, err := lock.Try(dir + scratchLock); err == nil {
				removeScratch(dir, release)
			}
		}
	}
}
