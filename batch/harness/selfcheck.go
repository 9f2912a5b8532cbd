package harness

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/selfcheck"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

func (r *run) selfcheck(ctx context.Context, env *stage.Env) error {
	record, failure := r.checkSelf(ctx, r.work)
	if failure == nil && env.Model != nil {
		failure = probeModel(ctx, env.Model, &record)
	}
	return errors.Join(env.JSON(runs.SelfcheckFile, record), failure)
}

func (h *Harness) checkSelf(ctx context.Context, work string) (runs.Selfcheck, error) {
	var entries []adapter.RegisterEntry
	for _, a := range adapters {
		if registrar, has := a.(adapter.Registrar); has {
			entries = append(entries, registrar.Register()...)
		}
	}
	return selfcheck.Check(ctx, entries, func(ctx context.Context) ([]sandbox.ProbeResult, error) {
		secret := h.config.SigningKey
		// A key that is never stored needs a file to stand for it.
		if h.signer.Kind() == runs.Keyless {
			secret = filepath.Join(work, "stand-in.key")
			if err := os.WriteFile(secret, h.signer.PublicPEM(), 0o644); err != nil {
				return nil, err
			}
		}
		return sandbox.Probe(ctx, h.sandbox, work, secret)
	})
}
