package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/model"
	"github.com/fleetproof/fleetproof/batch/harness/internal/proof"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// prover also completes the request with its fix. A replay has the seed of the run that first did the work.
func (j *job) prover(ctx context.Context) (_ proof.Prover, err error) {
	env := j.env
	prover := proof.Prover{Library: j.library, Catalogue: catalogue{j}, Seed: env.Seed, Progress: func(step string) { env.Progress(j.exposure.ID + ", " + step) }}
	if j.replayed != nil {
		if s, err := seed.Parse(j.replayed.Seed); err == nil {
			prover.Seed = s
		}
	}
	if j.replayed == nil || j.replayed.Patch != "" {
		j.request.Patch, err = env.Fixes.Patch(ctx, j.request.Advisory)
	}
	return prover, err
}

func (j *job) perform(ctx context.Context) (runs.Attempt, error) {
	prove := func() (attempt runs.Attempt, err error) {
		prover, err := j.prover(ctx)
		if err == nil {
			attempt, err = prover.Prove(ctx, j.request)
		}
		attempt.Key, attempt.RunID, attempt.Sandbox = j.key, j.env.Run.Record.RunID, j.env.Sandbox.Take()
		// One that was stopped stays undated, and so is made again by the next real run.
		if err = cmp.Or(ctx.Err(), err); err == nil {
			attempt.At = stage.Now()
		}
		return attempt, err
	}
	if j.replayed != nil {
		return prove()
	}
	return j.env.Proofs.Once(ctx, j.key, prove)
}

// A catalogue asks the run's source of advisories.
type catalogue struct{ *job }

// A lookupError defers an attempt, since without the library's other advisories no test can be cited.
type lookupError struct{ cause string }

func (e lookupError) Error() string {
	return "The library's other advisories could not be looked up: " + e.cause
}

func (c catalogue) Advisories(ctx context.Context, versions ...string) ([]runs.Advisory, error) {
	if c.replayed != nil && c.replayed.Key != "" { // attempts without one did not record their rivals
		return c.replayed.Rivals, nil
	}
	var items []runs.Item
	for _, version := range versions {
		items = append(items, runs.Item{Package: c.pkg.Package, Version: version, Ecosystem: c.pkg.Ecosystem})
	}
	switch lookup := c.env.LookUp(ctx, items); {
	case lookup.Status != runs.Pass:
		return nil, lookupError{lookup.Error}
	case len(lookup.Gaps) > 0:
		return nil, lookupError{lookup.Gaps[0].Reason}
	default:
		return lookup.Advisories, nil
	}
}

func (c catalogue) Patch(ctx context.Context, a runs.Advisory) ([]byte, error) {
	return c.env.Fixes.Patch(ctx, a)
}

// consultModel spends what is left of the time on the attempts that found no proof.
func consultModel(ctx context.Context, env *stage.Env, clock stage.Clock, jobs []*job) (err error) {
	if env.Model == nil {
		return nil
	}
	queue := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool {
		return j.library == nil || j.attempt == nil || j.attempt.At.IsZero() || j.attempt.Outcome != runs.NotProved
	})
	slices.SortStableFunc(queue, func(a, b *job) int { return a.rank() - b.rank() })
	works := map[*runs.Package]*model.Work{}
	for _, j := range queue {
		if works[j.pkg] == nil {
			works[j.pkg] = env.Model.For(j.pkg)
		}
		if err := j.consultModel(ctx, clock, works[j.pkg]); err != nil {
			return fmt.Errorf("%s: %w", j.exposure.ID, err)
		}
	}
	for _, work := range works {
		if len(work.Tasks)+work.Unasked > 0 {
			err = errors.Join(err, work.Save())
		}
	}
	return err
}

// consultModel leaves the attempt as it was unless the model's tests were all judged. What they add is not cached, since the transcript belongs to this run.
func (j *job) consultModel(ctx context.Context, clock stage.Clock, work *model.Work) error {
	var attempt runs.Attempt
	var file adapter.File
	inTime, err := j.env.Within(ctx, clock, func(ctx context.Context) error {
		prover, err := j.prover(ctx)
		if err == nil {
			attempt, file, err = prover.ProveWritten(ctx, j.request, *j.attempt, work)
		}
		return err
	})
	if inTime && err == nil && len(file.Tests) > 0 {
		j.attempt, err = &attempt, j.env.File(path.Join(j.pkg.Path(runs.TestsFolder), file.Path), file.Content)
	}
	if _, err = adapter.Fault(err); errors.As(err, new(lookupError)) {
		err = nil
	}
	if record := j.env.Sandbox.Take(); record != nil {
		j.attempt.Sandbox = cmp.Or(j.attempt.Sandbox, record)
		err = errors.Join(err, j.env.JSON(path.Join(runs.ProofsFile.Stage, j.pkg.Folder, "model", fmt.Sprint(len(work.Tasks)), runs.SandboxName), record))
	}
	return err
}
