package gotool

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/sandbox"
)

// Shell lets a setup command use the go command. That runs the repository's code, so its build cache is a real copy
// of the standard library's, and is used for nothing else.
func (w *Workshop) Shell(ctx context.Context) (environment.Shell, error) {
	buildCache, err := w.NewScratch()
	if err = errors.Join(err, w.prepareCaches(ctx)); err != nil {
		return environment.Shell{}, err
	}
	// The cache may have been trimmed, which costs only time.
	if err := folder.Copy(w.toolchainCache("standard"), buildCache); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return environment.Shell{}, err
	}
	return environment.Shell{
		Mounts: append(w.Toolchain.mounts(), sandbox.Mount{Host: w.moduleView(), Inside: modulesInside},
			sandbox.Mount{Host: buildCache, Inside: cacheInside, Writable: true}),
		Path: []string{rootInside + "/bin"},
		Env: append(sealedEnv(), "GOTOOLCHAIN=local", "CGO_ENABLED=0",
			"GOFLAGS=-modcacherw -buildvcs=false -tags="+strings.Join(w.workspace.Tags, ",")),
	}, nil
}
