// Package forge lists repositories on GitHub and GitLab, and opens and reads their pull requests. It has no way to merge one.
package forge

import (
	"context"
	"strings"
	"time"
)

// A Repository is one that a forge lists.
type Repository struct {
	Path           string // within the organisation or group
	URL, SSHURL    string
	Archived, Fork bool
}

const (
	pageSize    = 100
	requestTime = time.Minute
	// GitHub's hourly limit can take that long to lift.
	listingTime = 70 * time.Minute
)

// The kinds of forge.
const (
	KindGitHub = "github"
	KindGitLab = "gitlab"
)

// A Request is a pull or merge request from a branch of the project itself.
type Request struct {
	Number       int
	URL, Branch  string
	Open, Merged bool
	Commit       string // on the base, if it is merged
	Ended        time.Time
}

// A Project is one repository's requests.
type Project interface {
	// OpenRequests leaves out those from forks, whose branches anyone can name.
	OpenRequests(ctx context.Context) ([]Request, error)
	Request(ctx context.Context, number int) (Request, error)
	Create(ctx context.Context, branch, base, title, body string) (Request, error)
	Update(ctx context.Context, number int, title, body string) error
	thread
}

// NewProject takes a path such as shop/cart. An empty api means the public forge.
func NewProject(kind, api, token, path string) (Project, error) {
	if kind == KindGitLab {
		client, err := gitLabClient(api, token)
		return gitLabProject{client, path}, err
	}
	client, err := gitHubClient(api, token)
	owner, name, _ := strings.Cut(path, "/")
	return gitHubProject{client, owner, name}, err
}
