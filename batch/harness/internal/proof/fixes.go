package proof

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"regexp"

	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/runs"
)

// Fixes finds the patch that fixes an advisory.
type Fixes struct {
	Dir string // holds patches named after an advisory's id or alias
	// Cache, if set, lets the commits that an advisory refers to be fetched, and keeps them.
	Cache string
}

// Only well-known forges are asked, since an advisory could name any address.
var fixCommit = regexp.MustCompile(`^(https://(?:github\.com/[\w.-]+/[\w.-]+|gitlab\.com/[\w./-]+?|go\.googlesource\.com/[\w.-]+))/(?:(?:-/)?commit|pull/\d+/commits|\+)/([0-9a-f]{40})$`)

// Patch returns nil if no fix is known.
func (f Fixes) Patch(ctx context.Context, a runs.Advisory) (patch []byte, err error) {
	for _, id := range append([]string{a.ID}, a.Aliases...) {
		if f.Dir != "" {
			if patch, err = fs.ReadFile(os.DirFS(f.Dir), id+".patch"); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrInvalid) {
				return patch, err
			}
		}
	}
	for _, address := range a.FixReferences {
		if commit := fixCommit.FindStringSubmatch(address); commit != nil && f.Cache != "" {
			// A commit that cannot be fetched only leaves the other ties.
			if one, err := checkout.Patch(ctx, commit[1], commit[2], f.Cache); err == nil {
				patch = append(patch, one...)
			}
		}
	}
	return patch, ctx.Err()
}
