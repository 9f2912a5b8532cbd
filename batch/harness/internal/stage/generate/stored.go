package generate

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// reusable returns a unit's stored result if nothing that it depends on has changed, and else nil.
func (g *generation) reusable(u adapter.Unit) *unit.Result {
	stored := g.work.Earlier.Units[u.Name()]
	if stored == nil {
		return nil
	}
	facts := g.env.UnitFacts(g.work, u)
	if !stored.Holds(g.env.Reuse.Head, u.Inputs(), facts...) || g.hasNewStartingCase(u, stored.Generated) {
		return nil
	}
	result := *stored
	if g.env.Base == nil {
		result.Against, result.Comparison, result.Executed.Base = "", nil, unit.Pass{}
		return &result
	}
	older := g.work.Base.Counterpart(u)
	if older == nil {
		return nil
	}
	// At a base with the same digest it is the same code, so its tests do there what they do here.
	if atBase := g.env.Base.Tree.Digest(older.Inputs(), stored.Reads, facts...); atBase == stored.Digest {
		result.Against, result.Comparison = atBase, &runs.Comparison{Unchanged: stage.SymbolsOf(u)}
		result.Executed.Base = unit.Pass{Outcomes: stored.Executed.Head.Outcomes}
	} else if atBase != stored.Against {
		return nil
	}
	return &result
}

// hasNewStartingCase reports whether the seed store has a failing case that a stored search neither tried nor found.
func (g *generation) hasNewStartingCase(u adapter.Unit, found unit.Generated) bool {
	known := map[[2]string]bool{}
	for _, c := range found.Starting {
		known[callOf(c.Symbol, c.Args)] = true
	}
	for _, crash := range found.Crashes {
		known[callOf(crash.Symbol, crash.Args)] = true
	}
	for _, target := range u.Targets() {
		if slices.ContainsFunc(g.admitted(target), func(c runs.FailingCase) bool { return !known[callOf(c.Symbol, c.Args)] }) {
			return true
		}
	}
	return false
}

func callOf(symbol string, args json.RawMessage) [2]string {
	return [2]string{symbol, argumentsOf(args).Key()}
}

// argumentsOf gives none for a case that cannot be read.
func argumentsOf(stored json.RawMessage) (args value.Value) {
	if json.Unmarshal(stored, &args.Items) != nil {
		return value.Value{}
	}
	return args
}

// admitted returns the stored failing cases of a function that its parameters still admit.
func (g *generation) admitted(target adapter.Target) []runs.FailingCase {
	return slices.DeleteFunc(slices.Clone(g.env.Starting), func(c runs.FailingCase) bool {
		return c.Package != g.pkg.Package || c.Symbol != target.Symbol || !target.Admits(argumentsOf(c.Args).Items)
	})
}

// startingCases also records them.
func (g *generation) startingCases(s *searched, target adapter.Target) (cases []value.Value) {
	for _, stored := range g.admitted(target) {
		cases, s.Generated.Starting = append(cases, argumentsOf(stored.Args)), append(s.Generated.Starting, stored)
	}
	return cases
}

// takeOver serves a replay that this generator cannot repeat, by taking the stored cases of the replayed run.
func (g *generation) takeOver() error {
	original := g.env.ReplayedPackage(g.pkg)
	if original == nil || original.Manifest == nil {
		return nil
	}
	was, m := original.Manifest, &g.manifest
	if is := m.Generator; was.Generator.Version == is.Version && was.Generator.Derivation == is.Derivation &&
		maps.Equal(was.Generator.Shapes, is.Shapes) {
		return nil
	}
	m.Generator, m.Discarded, m.Crashes, m.Routes = was.Generator, was.Discarded, was.Crashes, was.Routes
	m.TakenFrom, g.waiting = g.env.Replayed.Record.RunID, nil
	tests, err := stage.TestsIn(g.env.Replayed.Dir, g.pkg)
	for _, s := range g.units {
		s.Generated.Faulty = true // it is not this generator's work, so no later run may take it for that
		for _, test := range tests {
			// Units have had other bounds in earlier releases, but a function has kept its name.
			if slices.ContainsFunc(s.Targets(), func(target adapter.Target) bool { return target.Symbol == test.Symbol }) ||
				test.Launch != nil && test.Unit == s.Name() {
				test.Unit = s.Name()
				s.Generated.Tests = append(s.Generated.Tests, test)
			}
		}
	}
	return err
}

// readKept takes the inputs of the previous run's tests. A run whose cases cannot be read has none to give.
func (g *generation) readKept() {
	if g.kept = map[string][][]value.Value{}; g.env.Replayed != nil {
		_ = stage.ReadJSON(g.env.Replayed.Dir, g.pkg.Path(runs.KeptFile), &g.kept) // absent if it started from nothing
		_ = stage.ReadJSON(g.env.Replayed.Dir, g.pkg.Path(runs.RealCallsFile), &g.replayed)
	} else if g.env.Previous != "" && g.previousGenerator() == search.Version {
		tests, _ := stage.TestsIn(g.env.Previous, g.pkg)
		for _, test := range tests {
			for _, c := range test.Cases {
				g.kept[test.Symbol] = append(g.kept[test.Symbol], c.Args)
			}
		}
	}
}

// previousGenerator matters since an earlier one's cases would stay for ever, and a newer one writes better ones.
func (g *generation) previousGenerator() string {
	var manifest runs.Manifest
	_ = stage.ReadJSON(g.env.Previous, g.pkg.Path(runs.ManifestFile), &manifest) // absent for a new package
	return manifest.Generator.Version
}

// keptCases also records them.
func (g *generation) keptCases(s *searched, target adapter.Target) (cases []value.Value) {
	for _, items := range g.kept[target.Symbol] {
		if target.Admits(items) {
			cases = append(cases, value.Value{Items: items})
			s.Generated.Kept[target.Symbol] = append(s.Generated.Kept[target.Symbol], items)
		}
	}
	return cases
}
