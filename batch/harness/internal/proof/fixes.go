package proof

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"regexp"

	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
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
var fixCommit = regexp.MustCompile(`^(https://(?:github\.com/[\w.-]+/[\w.-]+|gitlab\.com/[\w./-]+?|go\.googlesource\.com/[\w.-]+))/(?:(?:-/)?commits?|pull/\d+/commits|\+)/([0-9a-f]{40})/?(?:[#?].*)?$`)

var commitID = regexp.MustCompile(`/([0-9a-f]{7})[0-9a-f]*/?(?:[#?].*)?$`)

// fixesOf names an advisory's fixes. All addresses of one commit give one name.
func fixesOf(a runs.Advisory) (names []string) {
	for _, address := range a.FixReferences {
		if id := commitID.FindStringSubmatch(address); id != nil {
			address = id[1]
		}
		names = append(names, address)
	}
	return names
}

// supplied returns nil if the folder has no patch for an advisory.
func (f Fixes) supplied(a runs.Advisory) ([]byte, error) {
	for _, id := range advisory.IDs(a) {
		if f.Dir != "" {
			if patch, err := fs.ReadFile(os.DirFS(f.Dir), id+".patch"); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrInvalid) {
				return patch, err
			}
		}
	}
	return nil, nil
}

// Patch returns nil if no fix is known.
func (f Fixes) Patch(ctx context.Context, a runs.Advisory) ([]byte, error) {
	patch, err := f.supplied(a)
	if patch != nil || err != nil {
		return patch, err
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
