package harness

import (
	"context"
	"io/fs"
	"os"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/runs"
)

// WithSource calls use with the files of a run's commit, taken from the repository at location. It needs no sandbox.
func WithSource(ctx context.Context, config Config, location string, record runs.Record, use func(fs.FS) error) error {
	config, err := config.withDefaults()
	if err != nil {
		return err
	}
	ctx, lease := cache.Hold(ctx)
	defer lease.Release()
	repository, err := checkout.Open(ctx, location, config.Cache, record.Args.Head)
	if err != nil {
		return err
	}
	commit, err := repository.Resolve(ctx, record.Head)
	if err != nil {
		return err
	}
	dir, remove, err := (&Harness{config: config}).Scratch()
	if err != nil {
		return err
	}
	defer remove()
	if _, err := repository.Export(ctx, commit, dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir) // so that no link leads out of the commit
	if err != nil {
		return err
	}
	defer root.Close()
	return use(root.FS())
}
