package gotool

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/sync/errgroup"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

func moduleCache(workspace adapter.Workspace) string { return string(storeIn(workspace.Cache)) }

// moduleView is the part of the module cache that this repository depends on.
// Sandboxes see only that, and no other repository's private modules.
func (w *Workshop) moduleView() string { return filepath.Join(w.workspace.Scratch, "go-modules") }

func (w *Workshop) toolchainCache(parts ...string) string {
	return filepath.Join(w.workspace.Cache, "go", w.Toolchain.Version+"-"+w.Toolchain.Arch, filepath.Join(parts...))
}

func (w *Workshop) buildCache() string { return w.toolchainCache("repositories", w.workspace.CacheKey) }

// Share adds a downloaded module to what sandboxes see. dir is empty if only its go.mod was needed.
func (w *Workshop) Share(modulePath, dir string) error {
	escaped, err := module.EscapePath(modulePath)
	if err != nil {
		return err
	}
	metadata := filepath.Join("cache", "download", escaped, "@v")
	err = folder.Link(filepath.Join(moduleCache(w.workspace), metadata), filepath.Join(w.moduleView(), metadata),
		func(name string) bool {
			return slices.Contains([]string{".mod", ".info", ".ziphash"}, filepath.Ext(name))
		})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	within, found := strings.CutPrefix(dir, moduleCache(w.workspace))
	if !found {
		return nil
	}
	return folder.Link(dir, filepath.Join(w.moduleView(), within), func(string) bool { return true })
}

// prepareCaches gives the repository a build cache of its own, started from a
// warm one of the standard library, and builds the spawn program.
func (w *Workshop) prepareCaches(ctx context.Context) error {
	w.preparing.Lock()
	defer w.preparing.Unlock()
	if w.spawn != "" {
		return nil
	}
	if err := cache.Mend(ctx, w.buildCache(), func() error { return w.mendBuildCache(ctx) }); err != nil {
		return err
	}
	source := slices.SortedFunc(maps.Values(spawnSource()), bytes.Compare)
	spawn := w.toolchainCache("spawn-" + strings.TrimPrefix(runs.Digest(slices.Concat(source...)), "sha256:")[:16])
	err := cache.Once(ctx, spawn, func(staged string) error {
		return w.buildOwn(ctx, w.buildCache(), []sandbox.Mount{{Host: staged, Inside: binInside, Writable: true}},
			"build", "-ldflags=-s -w", "-o", binInside+"/spawn", sealed.ImportPath(spawnModule, sealed.Spawn))
	})
	if err != nil {
		return ownFailure("building the sandbox's runner", err)
	}
	w.spawn = spawn
	return nil
}

func (w *Workshop) mendBuildCache(ctx context.Context) error {
	if exists(w.buildCache()) {
		return removeDamagedOutputs(w.buildCache())
	}
	standard := w.toolchainCache("standard")
	err := cache.Once(ctx, standard, func(staged string) error {
		w.workspace.Progress("compiling Go's standard library, once for this toolchain")
		return w.buildOwn(ctx, staged, nil, "build", "std")
	})
	if err != nil {
		return ownFailure("warming the build cache", err)
	}
	return cache.Fill(w.buildCache(), func(staged string) error {
		// Files at the top are bookkeeping that the go command rewrites in place.
		return folder.Link(standard, staged, func(name string) bool { return strings.Contains(name, "/") })
	})
}

// ownFailure keeps an error from being taken for the repository's build error.
func ownFailure(step string, err error) error {
	if reason, _ := adapter.Fault(err); reason != "" {
		return errors.New(step + ": " + reason)
	}
	return fmt.Errorf("%s: %w", step, err)
}

// removeDamagedOutputs finds those of the right size and the wrong content, which the go command would trust.
// It makes any other again by itself, and one that it is still writing is too short.
func removeDamagedOutputs(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	actions, _ := fs.Glob(root.FS(), "*/*-a") // the pattern is valid
	var checking errgroup.Group
	checking.SetLimit(workers())
	for _, action := range actions {
		checking.Go(func() error {
			removeIfDamaged(root, action)
			return nil
		})
	}
	return checking.Wait()
}

func removeIfDamaged(root *os.Root, action string) {
	var actionID, outputID []byte
	var size int64
	line, _ := root.ReadFile(action) // the go command passes over one that does not parse
	if _, err := fmt.Sscanf(string(line), "v1 %x %x %d", &actionID, &outputID, &size); err != nil || size == 0 {
		return
	}
	name := fmt.Sprintf("%.1x/%x-d", outputID, outputID)
	if file, err := root.Open(name); err == nil {
		sum := sha256.New()
		read, _ := io.Copy(sum, file)
		if file.Close(); read == size && !bytes.Equal(sum.Sum(nil), outputID) {
			_ = root.Remove(name) // another run may have been quicker
		}
	}
}

const spawnModule = "sealed"

func spawnSource() map[string][]byte {
	files := sealed.Files(spawnModule, sealed.Spawn)
	maps.Copy(files, sealed.Files(spawnModule, sealed.Plan))
	files["go.mod"] = []byte("module " + spawnModule + "\n\ngo 1.21\n")
	return files
}

// buildOwn runs a go command that sees no repository, in a folder with the spawn program's source.
func (w *Workshop) buildOwn(ctx context.Context, buildCache string, mounts []sandbox.Mount, args ...string) error {
	scratch, err := w.NewScratch()
	if err != nil {
		return err
	}
	if err := folder.Edit(scratch, spawnSource()); err != nil {
		return err
	}
	_, err = w.sealedGo(ctx, sandbox.Spec{
		Command: args, Dir: sourceInside, Scratch: scratch, Env: []string{"CGO_ENABLED=0", "GOTOOLCHAIN=local"},
		Mounts: append(mounts, sandbox.Mount{Host: scratch, Inside: sourceInside},
			sandbox.Mount{Host: buildCache, Inside: cacheInside, Writable: true}),
	})
	return err
}

// OpenExport opens export data that a sealed build reported at a path in its cache.
func (w *Workshop) OpenExport(inside string) (*os.File, error) {
	return os.OpenInRoot(w.buildCache(), strings.TrimPrefix(inside, cacheInside+"/"))
}
