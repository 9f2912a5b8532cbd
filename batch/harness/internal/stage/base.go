package stage

import (
	"context"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A Base is the commit that a run compares its head with.
type Base struct {
	Project adapter.Project // nil if nothing in it can be read
	Items   []runs.Item     // once intake has resolved it
}

// BaseOf returns what stood in a first-party package's folder at the base. It is empty in a rescan, and for a new package.
func (e *Env) BaseOf(ctx context.Context, p *runs.Package) (adapter.Component, error) {
	if e.Base == nil {
		return adapter.Component{}, nil
	}
	ecosystem, _, _ := strings.Cut(p.PURL, "/")
	i := slices.IndexFunc(e.Base.Items, func(item runs.Item) bool {
		return item.Change == runs.ChangeFirstParty && item.Dir == p.Dir && strings.HasPrefix(item.PURL, ecosystem+"/")
	})
	if i < 0 {
		return adapter.Component{}, nil
	}
	return e.Base.Project.Component(ctx, e.Base.Items[i])
}

// Counterpart returns the unit of a component that has the same name, or nil.
func Counterpart(component adapter.Component, unit adapter.Unit) adapter.Unit {
	if i := slices.IndexFunc(component.Units, func(other adapter.Unit) bool { return other.Name() == unit.Name() }); i >= 0 {
		return component.Units[i]
	}
	return nil
}
