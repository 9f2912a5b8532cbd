// Package review puts a run's tests before a person, and reads what they decided. It never merges.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/internal/forge"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// A Forge says which API serves the repositories of a host.
type Forge struct {
	Host     string `yaml:"host"`
	Kind     string `yaml:"kind"`
	API      string `yaml:"api,omitempty"`
	TokenEnv string `yaml:"token_env,omitempty"`
}

var publicForges = []Forge{{Host: "github.com", Kind: forge.KindGitHub, API: "https://api.github.com/"}, {Host: "gitlab.com", Kind: forge.KindGitLab}}

// A Desk proposes tests and collects feedback, under one signer.
type Desk struct {
	Signer *evidence.Signer
	Policy evidence.Policy
	Cache  string
	Forges []Forge // one with no Host is for any
}

// A place is a repository that takes offers. It has no project unless a known forge hosts it.
type place struct {
	*checkout.Remote
	project  forge.Project
	branches map[string]string
}

var scpForm = regexp.MustCompile(`^([^/:]+):/?([^/].*)`)

func (d Desk) open(ctx context.Context, location string) (p place, err error) {
	if p.Remote, err = checkout.OpenRemote(ctx, location, d.Cache); err != nil {
		return p, err
	}
	if p.branches, err = p.Branches(ctx); err != nil {
		return p, err
	}
	p.project, err = ProjectAt(p.Repository.Remote, d.Forges)
	return p, err
}

// ProjectAt is nil for a URL that no known forge hosts.
func ProjectAt(address string, forges []Forge) (forge.Project, error) {
	if !strings.Contains(address, "://") {
		address = scpForm.ReplaceAllString(address, "ssh://$1/$2")
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	// A token goes only to a host that the operator has named.
	for _, f := range slices.Concat(forges, publicForges) {
		if parsed.Host == "" || f.Host != "" && !strings.EqualFold(f.Host, parsed.Host) && !strings.EqualFold(f.Host, parsed.Hostname()) {
			continue
		}
		api := cmp.Or(f.API, "https://"+cmp.Or(f.Host, parsed.Hostname())+map[string]string{forge.KindGitHub: "/api/v3/", forge.KindGitLab: "/api/v4"}[f.Kind])
		// A forge may be served from a folder of its host.
		within, _, _ := strings.Cut(strings.Join(strings.SplitN(api, "/", 4)[3:], ""), "api/")
		project := strings.TrimPrefix(strings.TrimSuffix(strings.Trim(parsed.Path, "/"), ".git"), within)
		variable := cmp.Or(f.TokenEnv, strings.ToUpper(f.Kind)+"_TOKEN")
		return forge.NewProject(f.Kind, api, os.Getenv(variable), project)
	}
	return nil, nil
}

// vouchFor refuses a run on which our signature, or a push with our rights, should not rest.
func (d Desk) vouchFor(run *runs.Run) error {
	switch v := d.Policy.Verify(run); {
	case run.Record.Format != runs.Format || run.Status() != runs.Finished:
		return errors.New("it is not a finished run of fleetproof")
	case len(v.Problems) > 0:
		return fmt.Errorf("the run does not verify: %s %s", v.Problems[0].File, v.Problems[0].Detail)
	case v.Trust != runs.Trusted:
		return errors.New("the run is not signed by your own key or a trusted signer; name that with --key, or in the fleet file")
	}
	return nil
}

// An Outcome is what was done about one destination.
type Outcome struct {
	Destination string   `json:"destination"`
	Status      string   `json:"status"`
	Detail      string   `json:"detail,omitempty"`
	Branch      string   `json:"branch,omitempty"`
	PullRequest string   `json:"pull_request,omitempty"`
	Files       []string `json:"files,omitempty"`
	// Recorded is the folder of the run that has gained a record, if any.
	Recorded string `json:"recorded_in,omitempty"`
}

func (o Outcome) String() string {
	return strings.Join(slices.DeleteFunc([]string{o.Destination + ": " + o.Status, o.Detail, cmp.Or(o.PullRequest, o.Branch)}, func(s string) bool { return s == "" }), ", ")
}

// History returns the reviews of a run's repository.
func History(run *runs.Run) []runs.Review {
	return runs.Reviews(filepath.Join(run.Dir, ".."), ".")
}

// latestOn returns the last review of a branch, which stands for the earlier ones.
func latestOn(history []runs.Review, destination, branch string) (latest runs.Review) {
	for _, review := range history {
		if review.Destination == destination && review.Offer.Branch == branch {
			latest = review
		}
	}
	return latest
}

// Waiting returns the reviews that have no answer yet.
func Waiting(history []runs.Review) []runs.Review {
	return slices.DeleteFunc(slices.Clone(history), func(r runs.Review) bool {
		return r.Acceptance != nil || latestOn(history, r.Destination, r.Offer.Branch).Dir != r.Dir
	})
}
