package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/internal/forge"
	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// Statuses of a proposal. Under the last, nothing was pushed.
const (
	opened    = "opened"
	updated   = "updated"
	pushed    = "pushed"
	leftAlone = "left alone"
)

// A Proposal is a run's tests, and where they should go.
type Proposal struct {
	Run                   *runs.Run
	Destination, Location string
	Rejected              []runs.Rejection
	DryRun                bool
}

// Propose opens a request, or updates the one that is open if the run kills something that it does not.
func (d Desk) Propose(ctx context.Context, p Proposal) (Outcome, error) {
	outcome := Outcome{Destination: p.Destination, Status: leftAlone}
	if err := d.vouchFor(p.Run); err != nil {
		return outcome, err
	}
	history := History(p.Run)
	if outcome.Detail = whyNotFrom(p, history); outcome.Detail != "" {
		return outcome, nil
	}
	at, err := d.open(ctx, p.Location)
	if err != nil {
		return outcome, err
	}
	base, parent, err := at.baseFor(ctx, p)
	if err != nil {
		return outcome, err
	}
	b, err := bundleOf(p.Run, p.Destination, func(file string) bool { _, has := at.File(ctx, at.branches[base], file); return has })
	if err != nil {
		return outcome, err
	}
	prefix := "fleetproof/" + unfitForRefs.ReplaceAllString(p.Run.Record.Repository, "-") + map[string]string{runs.ToOverlay: ".dependencies"}[p.Destination] + "/"
	open, err := at.openRequest(ctx, prefix, p.Destination, history)
	if err != nil {
		return outcome, err
	}
	b.Base, b.Branch = base, cmp.Or(open.Branch, prefix+p.Run.Record.RunID)
	if b.Sequence = 1; len(history) > 0 {
		b.Sequence += history[len(history)-1].Offer.Sequence
	}
	outcome.Branch, outcome.PullRequest = open.Branch, open.URL
	if outcome.Detail = at.whyNot(ctx, p, b, latestOn(history, p.Destination, b.Branch).Offer); outcome.Detail != "" {
		return outcome, nil
	}
	if b.Status = pushed; open.Branch != "" {
		b.Status = updated
	} else if at.project != nil {
		b.Status = opened
	}
	outcome.Status, outcome.Branch, outcome.Files, outcome.Detail = b.Status, b.Branch, b.Files, report.Count(len(b.Tests), "test")
	if p.DryRun {
		outcome.Status = "would be " + b.Status
		return outcome, nil
	}
	if err := at.publish(ctx, p.Run, &b, parent, open); err != nil {
		return outcome, err
	}
	outcome.PullRequest, outcome.Recorded = b.PullRequest, p.Run.Dir
	return outcome, d.Signer.SignAddendum(p.Run, runs.ProposalFile.In(p.Destination), b.Offer, nil)
}

var unfitForRefs = regexp.MustCompile(`\.\.+|\.lock$|[^\pL\pN._-]`)

func whyNotFrom(p Proposal, history []runs.Review) string {
	for _, review := range history {
		if review.Destination != p.Destination {
			continue
		} else if filepath.Base(review.Dir) == runs.FolderName(p.Run.Record) {
			return "this run has been proposed"
		} else if supersedes(runs.Examine(review.Dir).Record, p.Run.Record) {
			return "a later run has been proposed"
		}
	}
	return ""
}

// supersedes is false for a run that is dated in the future, or is of another branch.
func supersedes(later, r runs.Record) bool {
	sameBranch := later.Branch == r.Branch || later.Branch == "" || r.Branch == ""
	return sameBranch && later.Started.After(r.Started) && !wallclock.Ahead(later.Started)
}

// baseFor returns the branch to ask for a merge into, and the commit that the tests go on.
func (at place) baseFor(ctx context.Context, p Proposal) (base, parent string, err error) {
	base = strings.TrimPrefix(strings.TrimPrefix(p.Run.Record.Args.Head, "refs/heads/"), "origin/")
	if r := p.Run.Record; base == "" && r.Batch != "" { // the HEAD of a checkout may be on any branch
		base = r.Branch
	}
	if at.branches[base] == "" || p.Destination == runs.ToOverlay {
		if base, err = at.DefaultBranch(ctx); err != nil {
			return "", "", err
		}
	}
	if p.Destination == runs.ToOverlay {
		return base, at.branches[base], nil
	}
	// Otherwise the branch would publish commits that are not ours to.
	if !at.Contains(ctx, at.branches[base], p.Run.Record.Head) {
		return "", "", fmt.Errorf("the run's commit %s is not on the remote's branch %s; push it, or run on that branch", report.ShortCommit(p.Run.Record.Head), base)
	}
	return base, p.Run.Record.Head, nil
}

// openRequest asks the forge, so it holds even if the folder of runs was lost. Without one, a branch is open until it has an answer.
func (at place) openRequest(ctx context.Context, prefix, destination string, history []runs.Review) (forge.Request, error) {
	var requests []forge.Request
	var err error
	if at.project != nil {
		requests, err = at.project.OpenRequests(ctx)
	} else {
		for _, branch := range slices.Sorted(maps.Keys(at.branches)) {
			if latestOn(history, destination, branch).Acceptance == nil {
				requests = append(requests, forge.Request{Branch: branch})
			}
		}
	}
	if i := slices.IndexFunc(requests, func(r forge.Request) bool { return strings.HasPrefix(r.Branch, prefix) }); i >= 0 {
		return requests[i], err
	}
	return forge.Request{}, err
}

func (at place) whyNot(ctx context.Context, p Proposal, b bundle, last runs.Offer) string {
	switch tip := at.branches[b.Branch]; {
	case len(b.Tests) == 0:
		return "the branch " + b.Base + " has the files already"
	case slices.ContainsFunc(b.Tests, func(test runs.OfferedTest) bool { return slices.Contains(p.Rejected, test.Rejection) }):
		return "some of its tests have been rejected since; the next run will leave those out"
	case tip != "" && !at.Untouched(ctx, tip):
		return "a person has committed to the branch"
	case last.Branch != "" && !slices.ContainsFunc(b.Kills, func(kill string) bool { return !slices.Contains(last.Kills, kill) }):
		return "the run kills nothing that the open request does not"
	}
	return ""
}

func (at place) publish(ctx context.Context, run *runs.Run, b *bundle, parent string, request forge.Request) (err error) {
	text := report.PullRequest(run, b.packages...)
	_, body, _ := strings.Cut(string(text.Markdown("")), "\n\n")
	if b.Commit, err = at.Commit(ctx, parent, text.Title+"\n\nFrom fleetproof run "+run.Record.RunID+".", b.files); err != nil {
		return err
	}
	if err := at.Push(ctx, b.Commit, b.Branch, at.branches[b.Branch]); err != nil {
		return err
	}
	if request.Number > 0 {
		err = at.project.Update(ctx, request.Number, text.Title, body)
	} else if at.project != nil {
		request, err = at.project.Create(ctx, b.Branch, b.Base, text.Title, body)
	}
	if b.Number, b.PullRequest, b.At = request.Number, checkout.WithoutCredentials(request.URL), stage.Now(); err != nil {
		return fmt.Errorf("the branch %s is pushed, and its request could not be written: %w", b.Branch, err)
	}
	return nil
}
