package harness

import (
	"context"
	"errors"
	"fmt"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Replayable returns the run that a replay of this one repeats, or says why there is none.
func Replayable(run *runs.Run) (*runs.Run, error) {
	tested := run.Tested()
	switch verification := evidence.Verify(run, nil); {
	case run.Record.Format != runs.Format:
		return nil, errors.New("only a run of fleetproof can be replayed")
	case len(verification.Problems) > 0:
		return nil, fmt.Errorf("the run does not verify: %s %s", verification.Problems[0].File, verification.Problems[0].Detail)
	case tested.Pruned != nil:
		return nil, errors.New("the run was pruned, so there is nothing to compare a replay with")
	case tested.Status() != runs.Finished || tested.Lookup == nil:
		return nil, fmt.Errorf("the run did not finish, so it cannot be replayed exactly: %s", tested.Record.Error)
	case len(tested.Record.Stopped) > 0:
		return nil, errors.New("the run was stopped at its deadline, so it cannot be replayed exactly")
	}
	return tested, nil
}

// Replay repeats a run from the repository at location, with its commit, seed, settings, advisories and
// starting cases. If another version made it, its stored tests are executed and not generated again.
func (h *Harness) Replay(ctx context.Context, original *runs.Run, location, root string, progress func(stage, detail string)) (*runs.Run, error) {
	// The replay is signed with our key, and takes its advisories from the original.
	if len(h.config.TrustedKeys)+len(h.config.Signers) > 0 && h.trusted.Verify(original).Untrusted {
		return nil, errors.New("the run does not verify: no trusted signer signed it")
	}
	s, err := seed.Parse(original.Record.Seed)
	if err != nil {
		return nil, err
	}
	request := Request{
		Location: location, Name: original.Record.Repository, Team: original.Record.Team, Seed: s, Args: original.Record.Args,
		Runs: root, Progress: progress, replayed: original,
	}
	request.Args.Head, request.Args.Base = original.Record.Head, original.Record.Base
	for _, p := range original.Packages {
		if p.Manifest != nil {
			request.Starting = append(request.Starting, p.Manifest.Starting...)
		}
	}
	if err := h.CheckSource(ctx, request); err != nil {
		return nil, err
	}
	return h.Run(ctx, request)
}
