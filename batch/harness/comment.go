package harness

import (
	"context"
	"errors"

	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/review"
	"github.com/fleetproof/fleetproof/batch/internal/forge"
	"github.com/fleetproof/fleetproof/runs"
)

// ErrNoRequest is matched by the error for a comment on a commit that is the head of no open pull request.
var ErrNoRequest = forge.ErrNoRequest

// A Comment is a check's text for the pull request whose head is Commit. A repository's Name has one comment on each request.
type Comment struct {
	Location string // a URL, or a checkout that has one as its origin
	Forges   []Forge
	Commit   string
	Name     string
	Text     string
}

// Post creates the comment or replaces it, and returns the request's number.
func (c Comment) Post(ctx context.Context) (int, error) {
	address, err := checkout.Address(ctx, c.Location)
	if err != nil {
		return 0, err
	}
	project, err := review.ProjectAt(address, c.Forges)
	if err != nil {
		return 0, err
	} else if project == nil {
		return 0, errors.New("the repository's origin is on no forge that fleetproof knows; name its kind with --forge")
	}
	return forge.Comment(ctx, project, c.Commit, "fleetproof check "+runs.Digest([]byte(c.Name))[7:19], c.Text)
}
