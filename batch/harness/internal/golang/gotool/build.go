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

	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/sandbox"
)

// A Binary is a package's compiled tests.
type Binary struct {
	folder string // on the host
	dir    string // the package's folder in the repository
	Gets   Provision
}

// A Provision is how much of the run's environment some tests get.
type Provision int

// A generated test needs nothing, or a service's the servers. The repository's own tests also get the variables.
const (
	Nothing Provision = iota
	Servers
	Everything
)

// Close frees its room on the disk.
func (b Binary) Close() error {
	return folder.Remove(b.folder)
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
	binary := Binary{folder: scratch, dir: dir}
	linkFlags := "-ldflags=-s -w"
	if m.Cgo {
		linkFlags += " -linkmode=external -extldflags=-static" // tests see none of the host's libraries
	}
	args := slices.Concat([]string{
		"test", "-c", "-vet=off", linkFlags,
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
