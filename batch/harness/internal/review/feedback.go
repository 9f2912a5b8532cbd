package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/attest"
	"github.com/fleetproof/fleetproof/batch/internal/forge"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// Collect records what became of an offer, once its request has ended.
func (d Desk) Collect(ctx context.Context, review runs.Review, location string) (Outcome, error) {
	offer := review.Offer
	outcome := Outcome{Destination: review.Destination, Status: "still open", Branch: offer.Branch, PullRequest: offer.PullRequest}
	if review.Acceptance == nil {
		run := runs.Examine(review.Dir)
		if err := d.vouchFor(run); err != nil {
			return outcome, err
		}
		var err error
		if review.Acceptance, err = d.read(ctx, offer, location); err != nil || review.Acceptance == nil {
			return outcome, err
		}
		sealed, err := attest.Reviewed(run.Record, review)
		if err == nil {
			err = d.Signer.SignAddendum(run, runs.AcceptanceFile.In(review.Destination), review.Acceptance, sealed)
		}
		if err != nil {
			return outcome, err
		}
		outcome.Recorded = run.Dir
	}
	outcome.Status, outcome.Detail = review.Acceptance.Outcome, report.Decided(review.Acceptance.Counts)
	return outcome, nil
}

// Latest returns, for each offer of a run, the review that now stands for its branch.
func Latest(run *runs.Run) (reviews []runs.Review) {
	history := History(run)
	for _, own := range run.Reviews {
		reviews = append(reviews, latestOn(append([]runs.Review{own}, history...), own.Destination, own.Offer.Branch))
	}
	return reviews
}

// read returns nil while the request is open.
func (d Desk) read(ctx context.Context, offer runs.Offer, location string) (*runs.Acceptance, error) {
	at, err := d.open(ctx, location)
	if err != nil {
		return nil, err
	}
	request, err := at.ending(ctx, offer)
	if err != nil || request.Open {
		return nil, err
	}
	acceptance := &runs.Acceptance{Outcome: runs.Closed, Decided: cmp.Or(request.Ended, stage.Now()).UTC()}
	if request.Merged {
		// A commit that cannot be read must not pass for one without the tests.
		if acceptance.Commit, err = at.Resolve(ctx, request.Commit); err != nil || request.Commit == "" {
			return nil, fmt.Errorf("the request is merged, and its commit %q cannot be read", request.Commit)
		}
		acceptance.Outcome = runs.Merged
	}
	for _, test := range offer.Tests {
		decision := runs.Rejected
		if request.Merged {
			decision = at.decisionOn(ctx, test, acceptance.Commit)
		}
		acceptance.Decisions = append(acceptance.Decisions, runs.Decision{OfferedTest: test, Decision: decision})
		acceptance.Counts.Add(decision)
	}
	return acceptance, nil
}

// ending goes by content where there is no forge to ask: an offer is merged once the base has one of its tests, and closed if its branch went first.
func (at place) ending(ctx context.Context, offer runs.Offer) (forge.Request, error) {
	base := at.branches[offer.Base]
	switch {
	case offer.Number > 0 && at.project == nil:
		return forge.Request{}, errors.New("the request was opened on a forge that is not configured now; name it under forges, or with --forge")
	case offer.Number > 0:
		return at.project.Request(ctx, offer.Number)
	case base == "":
		return forge.Request{}, fmt.Errorf("the remote has no branch %s", offer.Base)
	}
	merged := slices.ContainsFunc(offer.Tests, func(test runs.OfferedTest) bool { return at.decisionOn(ctx, test, base) != runs.Rejected })
	return forge.Request{Open: !merged && at.branches[offer.Branch] != "", Merged: merged, Commit: base}, nil
}

// decisionOn looks in the test's own file, and then wherever its name occurs.
func (at place) decisionOn(ctx context.Context, test runs.OfferedTest, commit string) string {
	name, decision := nativeName(test.Name), runs.Rejected
	for _, file := range append([]string{test.File}, at.FilesWith(ctx, commit, name)...) {
		text, _ := at.File(ctx, commit, file)
		declared := declarations(text)
		switch renamed := slices.Contains(slices.Collect(maps.Values(declared)), test.Digest); {
		case declared[name] == test.Digest:
			return runs.Accepted
		// In another file, the same name may well be another test's.
		case file == test.File && (renamed || declared[name] != ""):
			decision = runs.Edited
		}
	}
	return decision
}
