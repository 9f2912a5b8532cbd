package generate

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// startingCases returns the stored failing cases of a function that its parameters still admit, and records them.
func (g *generation) startingCases(target adapter.Target) []value.Value {
	var cases []value.Value
	for _, stored := range g.env.Starting {
		var args value.Value
		if stored.Package == g.pkg.Package && stored.Symbol == target.Symbol && json.Unmarshal(stored.Args, &args.Items) == nil && target.Admits(args.Items) {
			cases, g.manifest.Starting = append(cases, args), append(g.manifest.Starting, stored)
		}
	}
	return cases
}

// takeOver serves a replay that this generator cannot repeat, by printing the stored cases of the replayed run.
func (g *generation) takeOver(component adapter.Component) (taken bool, err error) {
	original := g.env.Replayed
	if original == nil {
		return false, nil
	}
	i := slices.IndexFunc(original.Packages, func(p *runs.Package) bool { return p.Folder == g.pkg.Folder && p.Manifest != nil })
	if i < 0 {
		return false, nil
	}
	was, is := original.Packages[i].Manifest, g.manifest.Generator
	if was.Generator.Version == is.Version && was.Generator.Derivation == is.Derivation && maps.Equal(was.Generator.Shapes, is.Shapes) {
		return false, nil
	}
	g.manifest.Generator, g.manifest.Discarded, g.manifest.Crashes, g.manifest.TakenFrom = was.Generator, was.Discarded, was.Crashes, original.Record.RunID
	g.tests, err = stage.TestsIn(original.Dir, g.pkg)
	for _, unit := range component.Units {
		err = errors.Join(err, g.print(unit, nil))
	}
	return true, err
}

// readKept takes the inputs of the previous run's tests, and records them for a replay. A run whose cases cannot be read has none to give.
func (g *generation) readKept() error {
	if g.env.Replayed != nil {
		_ = stage.ReadJSON(g.env.Replayed.Dir, g.pkg.Path(runs.KeptFile), &g.kept) // absent if it started from nothing
	} else if g.env.Previous != "" {
		tests, _ := stage.TestsIn(g.env.Previous, g.pkg)
		g.kept = map[string][][]value.Value{}
		for _, test := range tests {
			for _, c := range test.Cases {
				g.kept[test.Symbol] = append(g.kept[test.Symbol], c.Args)
			}
		}
	}
	if len(g.kept) == 0 {
		return nil
	}
	return g.env.JSON(g.pkg.Path(runs.KeptFile), g.kept)
}

func (g *generation) keptCases(target adapter.Target) []value.Value {
	var cases []value.Value
	for _, items := range g.kept[target.Symbol] {
		if target.Admits(items) {
			cases = append(cases, value.Value{Items: items})
		}
	}
	return cases
}
