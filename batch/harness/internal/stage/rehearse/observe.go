package rehearse

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// An observation is what builds in one copy, and how its tests go.
type observation struct {
	built   int
	unbuilt map[string]string // why, by the part of the code
	groups  map[group]mutation.WholeRun
}

// A group is tests that start together: a suite of the repository, or the generated tests of a unit.
type group struct {
	dir, name string
	generated bool
}

// survey builds a copy's own code of one type of package, and returns how to run each group of its tests.
func (r *rehearser) survey(ctx context.Context, c *Copy, packageType string) (observation, map[group]*runner, error) {
	seen, runners := observation{unbuilt: map[string]string{}, groups: map[group]mutation.WholeRun{}}, map[group]*runner{}
	if err := c.Environment.Prepare(ctx); err != nil {
		return seen, nil, err
	}
	gaps := slices.Concat(c.inventory.Untested, cmp.Or(c.Environment.Record(), &runs.Environment{}).Gaps)
	for _, item := range c.inventory.Items {
		if item.Change != runs.ChangeFirstParty || item.Dir == "" || item.Type() != packageType {
			continue
		}
		component, err := c.Project.Component(ctx, item)
		if err != nil {
			return seen, nil, err
		}
		seen.built, gaps = seen.built+len(component.API.Built), append(gaps, component.API.Gaps...)
		for _, suite := range component.Suites {
			g := group{item.Dir, suite.Name(), false}
			runners[g] = &runner{group: g, copy: c, tests: suite, inputs: sync.OnceValue(suite.Inputs)}
		}
		for _, unit := range component.Units {
			if g := (group{item.Dir, unit.Name(), true}); len(r.generated[g]) > 0 {
				runners[g] = &runner{group: g, copy: c, tests: unit, inputs: sync.OnceValue(unit.Inputs), files: r.generated[g]}
			}
		}
	}
	for _, gap := range gaps {
		seen.unbuilt[gap.Subject] = cmp.Or(seen.unbuilt[gap.Subject], gap.Reason)
	}
	return seen, runners, nil
}

func inOrder[V any](groups map[group]V) []group {
	return slices.SortedFunc(maps.Keys(groups), func(a, b group) int {
		return cmp.Or(cmp.Compare(a.dir, b.dir), cmp.Compare(a.name, b.name), cmp.Compare(a.kind(), b.kind()))
	})
}

func (g group) kind() string {
	return map[bool]string{true: "generated", false: "own"}[g.generated] + " tests"
}

// printGenerated prints those of the run's generated tests that have passed, whether or not they are on offer.
func (r *rehearser) printGenerated(ctx context.Context) error {
	r.generated = map[group][]adapter.File{}
	for _, p := range r.env.Run.Packages {
		if !p.FirstParty() || p.Results == nil || len(p.Results.Tests) == 0 {
			continue
		}
		tests, err := r.env.Tests(p)
		if err != nil {
			return err
		}
		tests = slices.DeleteFunc(tests, func(test adapter.Test) bool {
			result := p.Result(test.Name)
			return result == nil || result.State() != runs.TestCandidate
		})
		component, err := r.env.Project.Component(ctx, p.Item)
		if err != nil {
			return err
		}
		for _, unit := range component.Units {
			if !slices.ContainsFunc(tests, func(test adapter.Test) bool { return test.Unit == unit.Name() }) {
				continue
			}
			if r.generated[group{p.Dir, unit.Name(), true}], err = stage.Print(unit, tests); err != nil {
				return err
			}
		}
	}
	return nil
}
