package harness

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/packet"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/prove"
	"github.com/fleetproof/fleetproof/runs"
)

// earlier returns the records whose attempts this run goes on from, or nil. We will sign what we take, so they must be trusted.
func (r *run) earlier() *runs.Run {
	for _, name := range slices.Compact([]string{r.request.Latest, r.request.Previous}) {
		if name == "" {
			continue
		}
		if run := runs.Examine(filepath.Join(filepath.Dir(r.env.Dir()), name)); run.Pruned == nil && r.trusted.Verify(run).Trust == runs.Trusted {
			return run.Tested()
		}
	}
	return nil
}

// catchUp goes on with the attempts that a carried run deferred. A quiet night names only that
// run, so it holds all attempts since then, with the drafts that follow from them.
func (r *run) catchUp(ctx context.Context, source *runs.Run, lookup runs.Lookup) error {
	if !slices.ContainsFunc(source.Packages, hasDeferred) {
		return nil
	}
	env := r.env
	if env.Earlier == nil || env.Earlier.Record.RunID != source.Record.RunID {
		env.Earlier = runs.Examine(source.Dir)
	}
	env.Run = &runs.Run{Record: r.record, Worklist: source.Worklist, Lookup: source.Lookup, Packages: env.Earlier.Packages}
	for _, p := range env.Run.Packages {
		if p.Proofs != nil {
			p.Proofs.CaughtUp = nil
		}
	}
	if hasBudget := env.ProofBudget == nil || *env.ProofBudget > 0; hasBudget && lookup.Status == runs.Pass && slices.ContainsFunc(env.Run.Packages, hasDeferred) {
		if err := r.attemptDeferred(ctx, source); err != nil {
			return err
		}
	}
	for i, p := range env.Run.Packages {
		if !sameRecord(p.Proofs, source.Packages[i].Proofs) {
			if err := errors.Join(env.JSON(p.Path(runs.ProofsFile), p.Proofs), packet.WriteVEX(env, p)); err != nil {
				return err
			}
		}
	}
	return nil
}

func hasDeferred(p *runs.Package) bool { return p.Proofs != nil && len(p.Proofs.Deferred) > 0 }

// attemptDeferred runs code, so the self-check comes first. It asks no model.
func (r *run) attemptDeferred(ctx context.Context, source *runs.Run) error {
	env := r.env
	env.Model = nil
	inTime, err := env.Within(ctx, env.Clock, func(ctx context.Context) error {
		if err := r.selfcheck(ctx, env); err != nil {
			return err
		}
		// Intake chooses the toolchains. It is replayed aside, since the carried run has its records.
		aside := *env
		aside.Writer, aside.Run, aside.Replayed = runs.Reopen(filepath.Join(r.work, "intake")), &runs.Run{}, source
		err := r.intake(ctx, &aside)
		env.Project = aside.Project
		return err
	})
	if err != nil || !inTime {
		return err
	}
	return prove.CatchUp(ctx, env)
}
