package gotool

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/sandbox"
)

// A Binary is a package's compiled tests.
type Binary struct {
	folder  string // on the host
	dir     string // the package's folder in the repository
	release func() error
}

// Close frees its room on the disk.
func (b Binary) Close() error {
	if b.release == nil {
		return nil
	}
	return b.release()
}

// overlays holds the files that builds lay over the repository, by their content. Most are in many builds.
func (w *Workshop) overlays() string { return filepath.Join(w.workspace.Scratch, "go-overlays") }

// storeOverlay returns what the go command's -overlay takes.
func (w *Workshop) storeOverlay(overlay map[string][]byte) (map[string]string, error) {
	replace := map[string]string{}
	for file, content := range overlay {
		if replace[SourceDir(file)] = ""; content == nil {
			continue
		}
		name := fmt.Sprintf("%.12x-%s", sha256.Sum256(content), path.Base(file))
		replace[SourceDir(file)] = path.Join(overlaysInside, name)
		if stored := filepath.Join(w.overlays(), name); !exists(stored) {
			staged, err := os.CreateTemp(w.overlays(), "")
			if err != nil {
				return nil, err
			}
			_, err = staged.Write(content)
			if err := errors.Join(err, staged.Chmod(0o644), staged.Close()); err != nil {
				return nil, err
			}
			if err := os.Rename(staged.Name(), stored); err != nil {
				return nil, err
			}
		}
	}
	return replace, nil
}

// BuildTests compiles the tests of the package in dir. overlay adds or replaces
// files by their path in the repository; nil content removes one.
func (w *Workshop) BuildTests(
	ctx context.Context, m Module, dir string, overlay map[string][]byte, flags ...string,
) (Binary, error) {
	replace, err := w.storeOverlay(overlay)
	if err != nil {
		return Binary{}, err
	}
	scratch, err := w.NewScratch()
	if err != nil {
		return Binary{}, err
	}
	binary := Binary{folder: scratch, dir: dir, release: func() error { return folder.Remove(scratch) }}
	args := slices.Concat([]string{
		"test", "-c", "-vet=off", "-ldflags=-s -w",
		"-overlay", sandbox.ScratchDir + "/overlay.json", "-o", sandbox.ScratchDir + "/tests",
	}, flags, []string{SourceDir(dir)})
	if err = WriteJSON(filepath.Join(scratch, "overlay.json"), struct{ Replace map[string]string }{replace}); err == nil {
		_, err = w.Go(ctx, m, scratch, args...)
	}
	if err != nil {
		_ = binary.Close() // what stays goes with the workspace
		return Binary{}, err
	}
	return binary, nil
}

// At about 10 MB each.
const mostSpareBinaries = 16

// sharedBinaries are the spare links of binaries that will be asked for once more, oldest first.
type sharedBinaries struct {
	mu    sync.Mutex
	spare []spareBinary
}

type spareBinary struct {
	Binary
	key string
}

// BuildTestsTwice is BuildTests for a binary that two callers need. The second gets the first one's.
func (w *Workshop) BuildTestsTwice(ctx context.Context, m Module, dir string, overlay map[string][]byte) (Binary, error) {
	replace, err := w.storeOverlay(overlay)
	if err != nil {
		return Binary{}, err
	}
	key := fmt.Sprint(dir, replace)
	if binary, found := w.shared.take(key); found {
		return binary, nil
	}
	binary, err := w.BuildTests(ctx, m, dir, overlay)
	if err != nil {
		return Binary{}, err
	}
	linked, err := w.NewScratch()
	if err != nil {
		return Binary{}, err
	}
	// Where the kernel refuses a link to the sandbox's file, the second caller builds its own.
	if os.Link(filepath.Join(binary.folder, "tests"), filepath.Join(linked, "tests")) == nil {
		err = w.shared.put(key, Binary{folder: linked, dir: dir, release: func() error { return folder.Remove(linked) }})
	}
	return binary, err
}

func (s *sharedBinaries) take(key string) (Binary, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.spare, func(spare spareBinary) bool { return spare.key == key })
	if i < 0 {
		return Binary{}, false
	}
	binary := s.spare[i].Binary
	s.spare = slices.Delete(s.spare, i, i+1)
	return binary, true
}

func (s *sharedBinaries) put(key string, binary Binary) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spare = append(s.spare, spareBinary{binary, key}); len(s.spare) <= mostSpareBinaries {
		return nil
	}
	oldest := s.spare[0]
	s.spare = s.spare[1:]
	return oldest.Close()
}
