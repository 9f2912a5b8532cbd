package gotool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/sealed"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

func moduleCache(workspace adapter.Workspace) string {
	return filepath.Join(workspace.Cache, "go", "modules")
}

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
	err = folder.Link(filepath.Join(moduleCache(w.workspace), metadata), filepath.Join(w.moduleView(), metadata), func(name string) bool {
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
	if w.spawn != "" {
		return nil
	}
	standard := w.toolchainCache("standard")
	err := folder.Once(ctx, standard, func(staged string) error {
		w.workspace.Progress("compiling Go's standard library, once for this toolchain")
		return w.buildOwn(ctx, staged, nil, "build", "std")
	})
	if err != nil {
		return fmt.Errorf("warming the build cache: %v", err) //nolint:errorlint // not to be taken for the repository's build error
	}
	err = folder.Once(ctx, w.buildCache(), func(staged string) error {
		// Files at the top are bookkeeping that the go command rewrites in place.
		return folder.Link(standard, staged, func(name string) bool { return strings.Contains(name, "/") })
	})
	if err != nil {
		return err
	}
	source := slices.SortedFunc(maps.Values(sealed.Files("", sealed.Spawn)), bytes.Compare)
	spawn := w.toolchainCache("spawn-" + strings.TrimPrefix(runs.Digest(slices.Concat(source...)), "sha256:")[:16])
	err = folder.Once(ctx, spawn, func(staged string) error {
		return w.buildOwn(ctx, w.buildCache(), []sandbox.Mount{{Host: staged, Inside: binInside, Writable: true}},
			"build", "-o", binInside+"/spawn", "main.go", "watch.go")
	})
	if err != nil {
		return fmt.Errorf("building the sandbox's runner: %v", err) //nolint:errorlint // as above
	}
	w.spawn = spawn
	return nil
}

// buildOwn runs a go command that sees no repository, in a folder with the spawn program's source.
func (w *Workshop) buildOwn(ctx context.Context, cache string, mounts []sandbox.Mount, args ...string) error {
	scratch, err := w.NewScratch()
	if err != nil {
		return err
	}
	for file, content := range sealed.Files("", sealed.Spawn) {
		if err := os.WriteFile(filepath.Join(scratch, path.Base(file)), content, 0o644); err != nil {
			return err
		}
	}
	_, err = w.sealedGo(ctx, sandbox.Spec{
		Command: args, Scratch: scratch, Env: []string{"CGO_ENABLED=0", "GOTOOLCHAIN=local"},
		Mounts: append(mounts, sandbox.Mount{Host: cache, Inside: cacheInside, Writable: true}),
	})
	return err
}

// OpenExport opens export data that a sealed build reported at a path in its cache.
func (w *Workshop) OpenExport(inside string) (*os.File, error) {
	return os.OpenInRoot(w.buildCache(), strings.TrimPrefix(inside, cacheInside+"/"))
}
