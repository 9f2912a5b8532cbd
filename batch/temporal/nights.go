package temporal

import (
	"context"
	"path/filepath"

	"github.com/fleetproof/fleetproof/batch/temporal/internal/depot"
	"github.com/fleetproof/fleetproof/runs"
)

// FetchNight copies a repository's newest run that did real work from a store into a folder of runs, if it has one.
// It needs no Temporal server, and verifies nothing.
func FetchNight(ctx context.Context, store, repository, root string) error {
	d, err := depot.Open(ctx, store)
	if err != nil {
		return err
	}
	defer d.Close()
	name, err := d.Newest(ctx, repository)
	for range 2 { // a quiet night names the run that it carries
		if name == "" || err != nil {
			break
		}
		dir := filepath.Join(root, repository, filepath.Base(name))
		err, name = d.Get(ctx, dir, func(string) error { return nil }), ""
		if carried := runs.Examine(dir).Carried; carried != nil {
			name = carried.Folder
		}
	}
	return err
}
