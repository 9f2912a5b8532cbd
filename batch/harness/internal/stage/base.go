package stage

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

// A Base is the commit that a run compares its head with.
type Base struct {
	Project     adapter.Project       // nil if nothing in it can be read
	Items       []runs.Item           // once intake has resolved it
	Changed     map[string][]int      // the head's lines that differ, by file
	Files       []string              // all that differ, the removed ones too
	Manifests   []runs.DependencyFile // once intake has resolved it
	Tree        *unit.Tree
	Environment *environment.Environment
}

// BaseOf returns what stood in a first-party package's folder at the base, or a dependency's version there. It is empty in a rescan, and for a new package.
func (e *Env) BaseOf(ctx context.Context, p *runs.Package) (adapter.Component, error) {
	if e.Base == nil {
		return adapter.Component{}, nil
	}
	if !p.FirstParty() {
		return e.Release(ctx, p, p.OldVersion)
	}
	i := slices.IndexFunc(e.Base.Items, func(item runs.Item) bool {
		return item.Change == runs.ChangeFirstParty && item.Dir == p.Dir && item.Type() == p.Type()
	})
	if i < 0 {
		return adapter.Component{}, nil
	}
	return e.Base.Project.Component(ctx, e.Base.Items[i])
}
