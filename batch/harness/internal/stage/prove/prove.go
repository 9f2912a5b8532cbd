// Package prove ends stage 4: attempts at proofs, within a budget of their own, and going on from earlier nights.
package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/proof"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// Run gives each advisory that needs it an attempt or a deferral.
func Run(ctx context.Context, env *stage.Env) error {
	var jobs []*job
	for _, p := range env.Run.Packages {
		for _, exposure := range cmp.Or(p.Exposures, &runs.Exposures{}).Advisories {
			j := newJob(env, p, exposure)
			if !p.NeedsAttempt(exposure) && j.replayed == nil {
				continue
			}
			if err := j.prepare(); err != nil {
				return fmt.Errorf("%s: %w", exposure.ID, err)
			}
			jobs = append(jobs, j)
		}
	}
	clock := budgetClock(env)
	if err := work(ctx, env, clock, jobs); err != nil {
		return err
	}
	if err := consultModel(ctx, env, clock, jobs); err != nil {
		return err
	}
	for _, p := range env.Run.Packages {
		var proofs runs.Proofs
		if record(&proofs, p, jobs); len(proofs.Attempts)+len(proofs.Deferred) == 0 {
			continue
		}
		if proofs.Attempts == nil {
			proofs.Attempts = []runs.Attempt{}
		}
		if err := env.JSON(p.Path(runs.ProofsFile), proofs); err != nil {
			return err
		}
	}
	return nil
}

// CatchUp goes on with the deferred attempts of a run that a quiet night carries, and changes its packages' Proofs.
func CatchUp(ctx context.Context, env *stage.Env) error {
	var jobs []*job
	for _, p := range env.Run.Packages {
		for _, exposure := range cmp.Or(p.Exposures, &runs.Exposures{}).Advisories {
			if p.Deferral(exposure.ID) == nil {
				continue
			}
			j := newJob(env, p, exposure)
			if err := j.prepare(); err != nil {
				return fmt.Errorf("%s: %w", exposure.ID, err)
			}
			// Its code could be run on the night that deferred it, so what keeps it from that now may pass.
			if j.library == nil {
				j.attempt, j.deferral.Reason = nil, "The package's code could not be run on this night."
			}
			jobs = append(jobs, j)
		}
	}
	if err := work(ctx, env, budgetClock(env), jobs); err != nil {
		return err
	}
	for _, p := range env.Run.Packages {
		if p.Proofs != nil {
			before := len(p.Proofs.Attempts)
			p.Proofs.Deferred = nil
			record(p.Proofs, p, jobs)
			for _, attempt := range p.Proofs.Attempts[before:] {
				p.Proofs.CaughtUp = append(p.Proofs.CaughtUp, attempt.Advisory)
			}
		}
	}
	return nil
}

func budgetClock(env *stage.Env) stage.Clock {
	if env.ProofBudget == nil {
		return env.Clock
	}
	return env.Clock.AtMost(*env.ProofBudget)
}

// work makes attempts until the clock ends. Each may take all the time that is left.
func work(ctx context.Context, env *stage.Env, clock stage.Clock, jobs []*job) error {
	queue := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return !j.due() })
	// One that has overrun waits for all others, or it would keep them waiting for ever. Last come those that are only made again.
	slices.SortStableFunc(queue, func(a, b *job) int {
		return cmp.Or(a.attempts()-b.attempts(), a.deferral.Overruns-b.deferral.Overruns, a.rank()-b.rank())
	})
	began := time.Now()
	for _, j := range queue {
		var attempt runs.Attempt
		var started time.Time
		inTime, err := env.Within(ctx, clock, func(ctx context.Context) (err error) {
			started = time.Now()
			attempt, err = j.perform(ctx)
			return err
		})
		if unknown, isUnknown := errors.AsType[lookupError](err); isUnknown {
			j.deferral.Reason, j.deferral.Sandbox = env.Redact(unknown.Error()), attempt.Sandbox
			continue
		}
		if reason, _ := adapter.Fault(err); reason != "" && fault.IsPassing(err) {
			j.deferral.Reason, j.deferral.Sandbox = "A download failed: "+env.Redact(reason), attempt.Sandbox
			continue
		}
		if inTime {
			err = j.settle(attempt, err)
		} else if !started.IsZero() {
			j.interrupt(attempt, time.Since(started) > started.Sub(began))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", j.exposure.ID, err)
		} else if !inTime {
			return nil
		}
	}
	return nil
}

// record adds what became of a package's jobs.
func record(proofs *runs.Proofs, p *runs.Package, jobs []*job) {
	for _, j := range jobs {
		switch {
		case j.pkg != p:
		case j.attempt != nil:
			proofs.Attempts = append(proofs.Attempts, proof.Facing(*j.attempt, j.direction))
		default:
			proofs.Deferred = append(proofs.Deferred, j.deferral)
		}
	}
}
