// Package unit holds the results that a run stores for later ones: those of each unit's generated tests, and of each
// suite of the repository's own. A result is reused for as long as the digest of all that it depends on is the same.
//
// The digest covers the harness's version, so no release ever reads another's results.
package unit

import (
	"maps"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/carve"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// A Store is the units.json of one package, or of the rehearsals of upgrades. Its maps are by the name of a unit or a suite.
type Store struct {
	Units  map[string]*Result
	Suites map[string]*Suite
	Merged map[string]*Merged
	// Unstarted has the services that did not start, and why. A night tries each again, and a check does not.
	Unstarted []runs.Gap `json:",omitempty"`
	Sample    *Sample    `json:",omitempty"`
	Traces    *Traces    `json:",omitempty"` // all that a dependency has
	// Rehearsed is all that the rehearsals have. Its names also say which upgrade.
	Rehearsed map[string]*Rehearsed `json:",omitempty"`
}

// NewStore has no result.
func NewStore() Store {
	return Store{Units: map[string]*Result{}, Suites: map[string]*Suite{}, Merged: map[string]*Merged{}, Rehearsed: map[string]*Rehearsed{}}
}

// A Key says what a result depends on, and where it came from. One without a digest is never reused.
type Key struct {
	Digest string
	Reads  []string `json:",omitempty"` // what was read at run time, beyond the adapter's inputs
	Origin runs.Origin
}

// Holds reports whether the result is that of the same inputs and facts in a commit.
func (k Key) Holds(tree *Tree, inputs adapter.Inputs, facts ...string) bool {
	return k.Digest != "" && k.Digest == tree.Digest(inputs, k.Reads, facts...)
}

// A Result is the generated tests of one unit.
type Result struct {
	Key
	Generated Generated
	Executed  Executed
	// Against is the digest that the unit had at the base, which Comparison and Executed.Base are about.
	Against    string           `json:",omitempty"`
	Comparison *runs.Comparison `json:",omitempty"`
}

// Generated is what the search found in a unit, and what it started from.
type Generated struct {
	Tests     []adapter.Test
	Cuts      map[string]runs.Cut `json:",omitempty"`
	Discarded []runs.Discard      `json:",omitempty"`
	Crashes   []runs.Crash        `json:",omitempty"`
	Inexact   []string            `json:",omitempty"`
	Routes    []runs.SeenRoute    `json:",omitempty"`
	Gaps      []runs.Gap          `json:",omitempty"` // as for a service that does not start
	Tried     int
	Kills     []int                      `json:",omitempty"` // the switches that its functions' tests are expected to kill
	Starting  []runs.FailingCase         `json:",omitempty"`
	Kept      map[string][][]value.Value `json:",omitempty"`
	Real      carve.Calls                `json:",omitempty"`
	Sandbox   *runs.SandboxRecord
	Faulty    bool `json:"-"` // the unit did not build or lacked time, which may be for a passing reason
}

// Executed is how a unit's generated tests went.
type Executed struct {
	Head, Again, Base Pass       `json:",omitzero"`
	Gaps              []runs.Gap `json:",omitempty"`
	Score             mutation.Score
	ScoreFault        string `json:",omitempty"` // why there is no score
	ScoreSandbox      *runs.SandboxRecord
}

// A Pass is one run of some tests.
type Pass struct {
	Outcomes map[string]runs.Outcome
	Covered  mutation.Coverage `json:",omitempty"`
	Log      string            `json:",omitempty"`
	Sandbox  *runs.SandboxRecord
}

// A Suite is the result of some of the repository's own tests.
type Suite struct {
	Key
	mutation.SuiteResult `json:"Result"`
	Log                  string
	Sandbox              *runs.SandboxRecord
}

// Merged is a suite's run together with the generated tests that would become part of it.
type Merged struct {
	Key
	Pass
	Gaps []runs.Gap `json:",omitempty"`
}

// A Sample is the draw of mutants that the suites' verdicts are about.
// Its seed is that of its origin, and it depends on the run's settings alone.
type Sample struct {
	Key
	Chance float64
}

// Traces are what the call graph said of a dependency's vulnerable code, by the package and symbols asked for.
type Traces struct {
	Key
	Answers map[string]adapter.Reach
}

// Rehearsed is a run of some tests in which none failed, on a copy of the commit with an upgrade or with none.
type Rehearsed struct {
	Key
	Outcomes map[string]runs.Outcome
}

// Expire drops the results that were computed before some time.
func (s *Store) Expire(before time.Time) {
	maps.DeleteFunc(s.Units, func(_ string, r *Result) bool { return r.Origin.Started.Before(before) })
	maps.DeleteFunc(s.Suites, func(_ string, r *Suite) bool { return r.Origin.Started.Before(before) })
	maps.DeleteFunc(s.Merged, func(_ string, r *Merged) bool { return r.Origin.Started.Before(before) })
	maps.DeleteFunc(s.Rehearsed, func(_ string, r *Rehearsed) bool { return r.Origin.Started.Before(before) })
	if s.Sample != nil && s.Sample.Origin.Started.Before(before) {
		s.Sample = nil
	}
	if s.Traces != nil && s.Traces.Origin.Started.Before(before) {
		s.Traces = nil
	}
}

// Shorten keeps the start and the end of a log.
func Shorten(log string, most int) string {
	if len(log) <= most {
		return log
	}
	return log[:most/2] + "\n[the middle is left out]\n" + log[len(log)-most/2:]
}
