package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/model"
	"github.com/fleetproof/fleetproof/batch/harness/internal/proof"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// prove makes an attempt on each advisory of each dependency in scope.
func prove(ctx context.Context, env *stage.Env) error {
	for _, p := range env.Run.Packages {
		if p.Exposures == nil || len(p.Exposures.Advisories) == 0 || p.Package == runs.StandardLibrary {
			continue
		}
		var proofs runs.Proofs
		var work *model.Work
		if env.Model != nil {
			work = env.Model.For(p)
		}
		for _, exposure := range p.Exposures.Advisories {
			request, direction := requestFor(p, exposure)
			attempt, err := attemptOn(ctx, env, p, request, work)
			reason, fatal := adapter.Fault(err)
			if fatal != nil {
				return fmt.Errorf("%s: %w", exposure.ID, fatal)
			} else if reason != "" {
				attempt.Advisory, attempt.Vulnerable, attempt.Outcome, attempt.Tests = exposure.ID, request.Vulnerable, runs.NotProved, nil
				attempt.Basis = "The attempt stopped: " + strings.TrimSuffix(env.Redact(reason), ".") + "."
			}
			proofs.Attempts = append(proofs.Attempts, proof.Facing(attempt, direction))
		}
		err := env.JSON(p.Path(runs.ProofsFile), proofs)
		if work != nil && len(work.Tasks)+work.Unasked > 0 {
			err = errors.Join(err, work.Save())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// requestFor takes the roles from the advisory, and not from the order of the commits.
func requestFor(p *runs.Package, exposure runs.Exposure) (proof.Request, string) {
	request := proof.Request{Advisory: exposure.Advisory, Ecosystem: p.Ecosystem, Vulnerable: exposure.Version}
	switch {
	case exposure.Left && p.Change == runs.ChangeBumped:
		request.Upgraded = p.Version
		return request, runs.DirectionUpgrade
	case p.Change == runs.ChangeDowngraded && !exposure.Left && !slices.Contains(p.OldAdvisories, exposure.ID):
		return request, runs.DirectionDowngrade
	}
	return request, runs.DirectionCandidate
}

func attemptOn(ctx context.Context, env *stage.Env, p *runs.Package, request proof.Request, work *model.Work) (runs.Attempt, error) {
	library, err := env.Library(p)
	switch {
	case err != nil:
		return runs.Attempt{}, err
	case request.Advisory.Malicious:
		return runs.Attempt{}, &adapter.BuildError{Output: "a release that is reported as malicious is not run"}
	case library == nil:
		return runs.Attempt{}, &adapter.BuildError{Output: "this run cannot run the package's code"}
	case request.Vulnerable != p.Version && request.Upgraded == "":
		return runs.Attempt{}, &adapter.BuildError{Output: "the head has a version from before the flaw, and no fix to prove"}
	}
	fixes, original := env.Fixes, replayedAttempt(env, p, request.Advisory.ID)
	if env.Replayed != nil && original.Patch == "" {
		fixes = proof.Fixes{}
	}
	if request.Patch, err = fixes.Patch(ctx, request.Advisory); err != nil {
		return runs.Attempt{}, err
	}
	prover := proof.Prover{Library: library, Seed: env.Seed, Progress: func(step string) { env.Progress(request.Advisory.ID + ", " + step) }}
	perform := func() (runs.Attempt, error) {
		attempt, err := prover.Prove(ctx, request)
		attempt.RunID, attempt.At, attempt.Sandbox = env.Run.Record.RunID, stage.Now(), env.Sandbox.Take()
		return attempt, err
	}
	var attempt runs.Attempt
	if env.Replayed == nil {
		attempt, err = env.Proofs.Once(ctx, request, library.Toolchain(), perform)
	} else {
		// A replay does the work again, with the seed of the run that first did it.
		if s, err := seed.Parse(original.Seed); err == nil {
			prover.Seed = s
		}
		attempt, err = perform()
	}
	if err != nil || work == nil || attempt.Outcome == runs.Proved {
		return attempt, err
	}
	// What a model adds is not cached, since its transcript belongs to this run.
	attempt, file, err := prover.ProveWritten(ctx, request, attempt, work)
	if _, err = adapter.Fault(err); err == nil && len(file.Tests) > 0 {
		err = env.File(path.Join(p.Path(runs.TestsFolder), file.Path), file.Content)
	}
	if record := env.Sandbox.Take(); record != nil {
		attempt.Sandbox = cmp.Or(attempt.Sandbox, record)
		err = errors.Join(err, env.JSON(path.Join(runs.ProofsFile.Stage, p.Folder, "model", fmt.Sprint(len(work.Tasks)), runs.SandboxName), record))
	}
	return attempt, err
}

// replayedAttempt is empty outside a replay.
func replayedAttempt(env *stage.Env, p *runs.Package, advisory string) runs.Attempt {
	for _, original := range cmp.Or(env.Replayed, &runs.Run{}).Packages {
		if a := original.Attempt(advisory); a != nil && original.Folder == p.Folder {
			return *a
		}
	}
	return runs.Attempt{}
}
