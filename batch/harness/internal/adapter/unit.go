package adapter

import (
	"context"
	"io"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/carve"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// A Component is a first-party package: one patch, and one set of records.
// Its units and suites are used from several goroutines at once.
type Component struct {
	API    runs.API
	Units  []Unit
	Suites []OwnSuite // none where the repository has no test
	// Joint, if set, stands in for a suite where there is none, so that generated tests which share a process are run together.
	Joint OwnSuite
	// TestedElsewhere names the units whose code the tests of another component can run. Those face no mutant of theirs.
	TestedElsewhere []string
	// LeftOut are files of tests that the run's settings exclude, as a build tag does.
	LeftOut []string
}

// Counterpart returns the unit that has the same name as another component's, or nil.
func (c Component) Counterpart(unit Unit) Unit {
	if i := slices.IndexFunc(c.Units, func(other Unit) bool { return other.Name() == unit.Name() }); i >= 0 {
		return c.Units[i]
	}
	return nil
}

// Suite returns the suite that has a name, or nil.
func (c Component) Suite(name string) OwnSuite {
	if i := slices.IndexFunc(c.Suites, func(suite OwnSuite) bool { return suite.Name() == name }); i >= 0 {
		return c.Suites[i]
	}
	return nil
}

// Unbuilt is a component of which nothing can be listed.
func Unbuilt(name string, cause error) Component {
	return Component{API: runs.API{Behaviours: []runs.Behaviour{}, Gaps: []runs.Gap{fault.Gap(name, cause)}}}
}

// A Unit is code that gets its generated tests together, such as a Go package or a Python module.
// Its methods return a *BuildError when the fault lies in the code.
// It may also be a Carver, a Comparer, a Screener, a LateBinder and a Service.
type Unit interface {
	Name() string
	// Inputs are all that its mutants, its targets and the builds below depend on.
	Inputs() Inputs
	Mutants() (Mutants, error)
	Targets() []Target
	// Caller's result is closed after use if it is an io.Closer, and may have the method Reads of Tests.
	Caller(ctx context.Context) (search.Caller, error)
	// Call writes a call in the language, as a reproducer.
	Call(symbol string, args []value.Value) string
	// Print returns native test files that need nothing of fleetproof.
	Print(tests []Test) ([]File, error)
	// Build compiles the unchanged code with generated tests. Only those are run.
	Build(ctx context.Context, generated []File) (Tests, error)
	// Instrument is Build with the unit's mutants compiled in.
	Instrument(ctx context.Context, generated []File) (Mutated, error)
}

// CloseCaller only frees room in a folder that is removed when the run ends, so it cannot fail the run.
func CloseCaller(caller search.Caller) {
	if closer, closes := caller.(io.Closer); closes {
		_ = closer.Close()
	}
}

// A Carver is a unit that can watch the repository's tests and examples call its targets.
type Carver interface {
	// Carve gives the calls that were carve.Calls.Steady. It is inexact if the clock stopped the tests.
	Carve(ctx context.Context) (calls carve.Calls, inexact bool, err error)
}

// A Comparer is a unit whose calls can be compared with those of another version.
type Comparer interface {
	// Like returns the unit with the inputs of another version's, where inputs are inferred and the signatures agree.
	Like(newer Unit) Unit
	// Identify is equal for calls that are the same in two versions of the code, whatever their parameters are named.
	Identify(symbol string, args []value.Value) string
	// Results writes what a call gave in the language, by name. Equal results give equal text.
	Results(symbol string, results []value.Value) map[string]string
}

// Inputs are what a result depends on. It is reused for as long as they stay the same, so none may be missing.
type Inputs struct {
	// Paths are from the top of the repository. A file stands for its content or its absence,
	// a folder for the names in it, and a folder with "/..." after it for all that lies below.
	Paths []string
	// Facts are all else, such as the versions of the toolchain and of what is imported. They name no folder of the machine.
	Facts []string
}

// A Target is a function that the generator can call.
type Target struct {
	search.Function
	Test string // the name for its test, unique in the component
	// Private means that it is no behaviour. Its test may kill mutants, but its crashes and changes are nobody's concern.
	Private bool
	// Obstacle, if set, is what its source shows that some calls do. It is the reason if no call is kept.
	Obstacle runs.Obstacle
	// MayCrash reports whether a crash is no defect: its documentation speaks of one, or the inputs may be outside its contract.
	MayCrash func(args []value.Value) bool
	// Reach is the outermost place that its arguments can come from, as runs.Crash has it, or nothing.
	Reach string
	// Unfair, if set, says why no caller would give the input of a crash, or nothing.
	Unfair func(search.Crash) string
	// Raises means that its language has exceptions, and a crash's message is one's name and place.
	Raises bool
	// Rejects, if set, reports whether a case's results are an error.
	Rejects func(results []value.Value) bool
}

// A Test is the cases of one behaviour.
type Test struct {
	Name     string        `json:"name"`
	Unit     string        `json:"unit"`
	Symbol   string        `json:"symbol"`
	Category string        `json:"category"`
	Negative int           `json:"negative_cases"` // how many expect an error
	Cases    []search.Case `json:"cases"`
	// A service's test has scenarios in place of cases. Claims are the ids of the mutants that they killed in the search.
	Launch    *scenario.Launch    `json:"launch,omitempty"`
	Scenarios []scenario.Scenario `json:"scenarios,omitempty"`
	Claims    []string            `json:"claims,omitempty"`
}

// Size is the number of its cases or requests.
func (t Test) Size() int {
	n := len(t.Cases)
	for _, s := range t.Scenarios {
		n += len(s.Steps)
	}
	return n
}

// A File is a printed test file, by its path in the repository.
type File struct {
	Path    string
	Content []byte
	Tests   []string
}
