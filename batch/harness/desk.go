package harness

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/review"
	"github.com/fleetproof/fleetproof/runs"
)

// A Forge says which API serves a host's repositories.
type Forge = review.Forge

// An Outcome is what a Desk did about one destination.
type Outcome = review.Outcome

// A Desk proposes runs' tests and collects feedback on them. It needs no sandbox.
type Desk struct {
	desk   review.Desk
	redact func(location string) func(string) string
}

// Places are where one repository's tests go.
type Places struct {
	Repository, Overlay string
	// RejectedSince, if set, lets tests that were rejected before it be offered again.
	RejectedSince time.Time
}

func (p Places) of(destination string) string {
	return map[string]string{runs.ToRepository: p.Repository, runs.ToOverlay: p.Overlay}[destination]
}

// OpenDesk opens the configuration's keys.
func OpenDesk(config Config, forges []Forge) (*Desk, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	d := &Desk{desk: review.Desk{Cache: config.Cache, Forges: forges}, redact: func(location string) func(string) string {
		return (&Harness{config: config}).redactor(Request{Location: location, Runs: config.Runs}, "")
	}}
	d.desk.Signer, d.desk.Policy, err = config.openKeys()
	return d, err
}

// Propose offers a run's tests, or those of the run that it carries. It first collects the feedback that is due, so that nothing rejected is offered again.
func (d *Desk) Propose(ctx context.Context, run *runs.Run, places Places, dryRun bool) (outcomes []Outcome, err error) {
	ctx, lease := cache.Hold(ctx)
	defer lease.Release()
	run = run.Tested()
	if run.Pruned != nil {
		return nil, errors.New("the run was pruned, so its tests are gone")
	}
	if !dryRun {
		outcomes, err = d.collect(ctx, review.Waiting(review.History(run)), places)
		outcomes = slices.DeleteFunc(outcomes, func(o Outcome) bool { return o.Recorded == "" })
	}
	if err != nil {
		return outcomes, err
	}
	for _, to := range []string{runs.ToRepository, runs.ToOverlay} {
		if review.Offers(run, to) && places.of(to) == "" {
			outcomes = append(outcomes, Outcome{Destination: to, Status: "left alone", Detail: "none is configured"})
		} else if review.Offers(run, to) {
			err = errors.Join(err, d.finish(&outcomes, places.of(to))(d.desk.Propose(ctx, review.Proposal{
				Run: runs.Examine(run.Dir), Destination: to, Location: places.of(to), DryRun: dryRun, Rejected: runs.Rejections(review.History(run), places.RejectedSince),
			})))
		}
	}
	return outcomes, err
}

// Feedback reads what became of a run's offers. If a later run has updated a request, the record goes there.
func (d *Desk) Feedback(ctx context.Context, run *runs.Run, places Places) ([]Outcome, error) {
	reviews := review.Latest(run.Tested())
	if len(reviews) == 0 {
		return nil, errors.New("this run's tests have not been proposed; see `fleetproof propose`")
	}
	return d.collect(ctx, reviews, places)
}

// Waiting reports whether any of a repository's reviews has no answer yet.
func Waiting(history []runs.Review) bool { return len(review.Waiting(history)) > 0 }

// CollectAll is Feedback for all of a repository's reviews that have no answer yet.
func (d *Desk) CollectAll(ctx context.Context, history []runs.Review, places Places) ([]Outcome, error) {
	return d.collect(ctx, review.Waiting(history), places)
}

func (d *Desk) collect(ctx context.Context, reviews []runs.Review, places Places) (outcomes []Outcome, err error) {
	ctx, lease := cache.Hold(ctx)
	defer lease.Release()
	for _, r := range reviews {
		if location := places.of(r.Destination); location != "" {
			err = errors.Join(err, d.finish(&outcomes, location)(d.desk.Collect(ctx, r, location)))
		}
	}
	return outcomes, err
}

// finish notes an outcome, and brings the story of a run that has gained a record up to date.
func (d *Desk) finish(outcomes *[]Outcome, location string) func(Outcome, error) error {
	return func(outcome Outcome, err error) error {
		if err != nil {
			return errors.New(d.redact(location)(err.Error()))
		}
		if *outcomes = append(*outcomes, outcome); outcome.Recorded != "" {
			return Rederive(outcome.Recorded)
		}
		return nil
	}
}
