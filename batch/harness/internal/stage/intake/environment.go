package intake

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// Of the time that is left, preparing the environment of one commit may take this much.
const environmentShare = 0.2

// prepareEnvironments records the head's. The base's only tells whether a failing test passed there.
func prepareEnvironments(ctx context.Context, env *stage.Env, inventory adapter.Inventory, lookup runs.Lookup) error {
	tested := func(item runs.Item) bool { return item.Change == runs.ChangeFirstParty && item.Folder != "" }
	if !slices.ContainsFunc(inventory.Items, tested) && len(env.Environment.Args.Setup) == 0 {
		return nil
	}
	err := env.Both(ctx, func(ctx context.Context) error {
		return prepare(ctx, env, env.Environment, inventory.Items, lookup)
	}, func(ctx context.Context) error {
		if base := env.Base; base != nil && base.Project != nil {
			return prepare(ctx, env, base.Environment, base.Items, *lookup.Base)
		}
		return nil
	})
	if err != nil {
		return err
	}
	record := env.Environment.Record(inventory.Mended...)
	if record == nil {
		return nil
	}
	record.Gaps = env.RedactGaps(record.Gaps)
	if _, err := env.WriteSandboxRecord("intake"); err != nil {
		return err
	}
	return env.JSON(runs.EnvironmentFile, record)
}

func prepare(ctx context.Context, env *stage.Env, e *environment.Environment, items []runs.Item, lookup runs.Lookup) error {
	if len(e.Args.Setup) > 0 {
		if len(malicious(items, lookup)) > 0 { // a command could start it, whatever its language
			e.Abandon("no setup command was run, because a dependency is reported as malicious")
			return nil
		}
		env.Progress("running the setup")
	}
	inTime, err := env.InTime(ctx, env.Clock.Share(environmentShare), &runs.Package{}, "preparing the environment", e.Prepare)
	if !inTime {
		e.Abandon("the tests ran without its servers, since there was no time to make them ready")
	}
	return err
}
