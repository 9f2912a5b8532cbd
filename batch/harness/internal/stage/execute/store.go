package execute

import (
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

// store keeps the results of own code for later runs, and notes which of them came from earlier ones.
func (e *execution) store() error {
	if !e.pkg.FirstParty() {
		return nil
	}
	now, kept := e.work.Now, unit.NewStore()
	reuse := runs.Reuse{Units: len(e.units), Suites: len(e.component.Suites)}
	for _, u := range e.tested() {
		if kept.Unstarted = append(kept.Unstarted, u.Generated.Gaps...); e.env.Reused(u.Key) {
			reuse.Reused = append(reuse.Reused, runs.Reused{Unit: u.Name(), Digest: u.Digest, Origin: u.Origin})
		} else if !e.seal(u) {
			continue
		}
		kept.Units[u.Name()] = u.Result
	}
	for _, name := range slices.Sorted(maps.Keys(now.Suites)) {
		suite := now.Suites[name]
		if e.env.Reused(suite.Key) {
			reuse.Reused = append(reuse.Reused, runs.Reused{Suite: name, Digest: suite.Digest, Origin: suite.Origin})
		}
		if suite.Digest != "" {
			kept.Suites[name] = suite
		}
	}
	for _, h := range e.hosts {
		if h.Digest != "" {
			kept.Merged[h.suite.Name()] = h.Merged
		}
	}
	if kept.Sample = now.Sample; len(reuse.Reused) > 0 {
		e.results.Reuse = &reuse
	}
	return e.env.WriteStore(e.pkg, kept)
}

// seal gives a new result its key, unless something did not build. That may do so another night, and costs little to try.
func (e *execution) seal(u *testedUnit) bool {
	compared := u.Comparison == nil || len(u.Comparison.Gaps) == 0
	if u.Generated.Faulty || len(u.Executed.Gaps) > 0 || u.Executed.ScoreFault != "" || !compared {
		return false
	}
	facts, reads := e.env.UnitFacts(e.work, u.Unit), slices.Compact(slices.Sorted(slices.Values(u.Reads)))
	u.Key = e.env.Key(u.Inputs(), reads, facts...)
	if older := e.work.Base.Counterpart(u); older != nil {
		u.Against = e.env.Base.Tree.Digest(older.Inputs(), reads, facts...)
	}
	return true
}
