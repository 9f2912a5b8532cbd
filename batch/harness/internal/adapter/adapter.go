// Package adapter is the boundary between the stages, which know no language,
// and the code for one ecosystem.
package adapter

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

// An Adapter is one ecosystem.
type Adapter interface {
	// Ecosystem is the name in records; Database is the name that OSV uses.
	Ecosystem() string
	Database() string
	// Check names the versions of all toolchains that are installed or listed, or says what to install.
	// A change in its answer ends a repository's quiet nights.
	Check(ctx context.Context, listed []string) (string, error)
	// Register returns the ecosystem's own entries of the failure register.
	Register() []RegisterEntry
	// Open returns nil if the source has nothing in this ecosystem.
	Open(ctx context.Context, workspace Workspace) (Project, error)
}

// A RegisterEntry is one way in which a harness can mislead. Its check feeds a
// bad case to the real detector, and reports whether that caught it.
type RegisterEntry struct {
	ID, Title string
	Caught    func() bool
}

// A Workspace is where an adapter works on one commit.
type Workspace struct {
	Name     string // of the repository
	Source   string // a private copy of the commit
	Dir      string // the folder of Source that the run is about; "." for all
	Scratch  string // removed when the run ends
	Cache    string // shared by all runs
	CacheKey string // names the part of Cache that only this repository may write
	Tags     []string
	// Toolchains are the fleet file's: programs of any language, or folders that have them in bin.
	Toolchains []string
	Resolved   []runs.Item // in a replay, the dependencies to resolve to
	Sandbox    sandbox.Sandbox
	Progress   func(string)
}

// A Project is a repository's code in one ecosystem.
type Project interface {
	Tools() map[string]string
	// Resolve downloads dependencies. It is the one step with a network, and runs none of their code.
	Resolve(ctx context.Context) (Inventory, error)
	// Component returns a first-party package of the inventory.
	Component(ctx context.Context, item runs.Item) (Component, error)
	// Usage says what the production code takes from one version of a dependency.
	Usage(ctx context.Context, dependency runs.Item) (Usage, error)
	// Library is nil for a dependency whose releases no adapter can run.
	Library(dependency runs.Item) (Library, error)
}

// Usage is what production code takes from a dependency.
type Usage struct {
	Imported map[string]bool // directly or through other packages
	Unread   bool            // no adapter reads this language
	Complete bool            // false if Imported may be missing some
	Scope    string          // the builds that Imported describes
	// CallSites are direct uses, by import path.
	CallSites map[string][]runs.CallSite
	// Trace, if set, looks for calls from an entry point to one of a package's symbols, or to any of its functions if
	// none is given. For an empty importPath it only says why Imported may be missing some.
	Trace func(importPath string, symbols []string) Reach
}

// A Component is a first-party package: one patch, and one set of records.
type Component struct {
	API   runs.API
	Units []Unit
}

// Counterpart returns the unit that has the same name as another component's, or nil.
func (c Component) Counterpart(unit Unit) Unit {
	if i := slices.IndexFunc(c.Units, func(other Unit) bool { return other.Name() == unit.Name() }); i >= 0 {
		return c.Units[i]
	}
	return nil
}

// UnitWith returns the unit that has a source file, or nil.
func (c Component) UnitWith(file string) Unit {
	for _, unit := range c.Units {
		if _, has := unit.Brief(file); has {
			return unit
		}
	}
	return nil
}

// Unbuilt is a component of which nothing can be listed.
func Unbuilt(name string, cause error) Component {
	return Component{API: runs.API{Behaviours: []runs.Behaviour{}, Gaps: []runs.Gap{fault.Gap(name, cause)}}}
}

// A Unit is code that is built and tested together, such as a Go package.
// Its methods return a *BuildError when the fault lies in the code.
type Unit interface {
	Name() string
	Targets() []Target
	// HasOwnTests is false where the repository is known to have no test for the unit.
	HasOwnTests() bool
	// Merged names the repository's tests that came from an earlier patch.
	Merged() []string
	Mutants() (Mutants, error)
	Caller(ctx context.Context) (search.Caller, error)
	// Print returns native test files that need nothing of fleetproof.
	Print(tests []Test) ([]File, error)
	// Call writes a call in the language, as a reproducer.
	Call(symbol string, args []value.Value) string
	// Identify is equal for calls that are the same in two versions of the code, whatever their parameters are named.
	Identify(symbol string, args []value.Value) string
	// Like returns the unit with the inputs of another version's targets, where inputs are inferred and the signatures agree.
	Like(other []Target) Unit
	// Results writes what a call gave in the language, by name. Equal results give equal text.
	Results(symbol string, results []value.Value) map[string]string
	// Brief is false if a source file is not the unit's.
	Brief(file string) (Brief, bool)
	// Screen makes a test file of those tests of a draft that keep selects, or of all for nil. The file will run in a
	// team's CI, so a draft is refused if it could do more than call the code and look at the results.
	Screen(ctx context.Context, draft runs.Draft, keep []string) (Screened, error)
	// Build compiles the unchanged code with the given tests, for coverage.
	Build(ctx context.Context, tests Selection) (Suite, error)
	// Instrument compiles all mutants with the given tests into one build.
	Instrument(ctx context.Context, tests Selection) (Mutated, error)
}

// A BuildError holds a compiler's words.
type BuildError struct {
	Output string
	Whole  []byte // all of them, where Output is only the start
	Cause  error  // of a download that failed
}

func (e *BuildError) Unwrap() error { return e.Cause }

// FailedDownload makes a download's error the code's fault, which keeps its type. A full disk is never that.
func FailedDownload(err error) error {
	if fault.IsNoRoom(err) {
		return err
	}
	return &BuildError{Output: err.Error(), Cause: err}
}

func (e *BuildError) Error() string { return e.Output }

// Fault splits an adapter's error: what the code is to blame for is a gap's
// reason, and costs no other unit its result; anything else ends the run.
func Fault(err error) (reason string, fatal error) {
	if build, ok := errors.AsType[*BuildError](err); ok {
		return build.Output, nil
	}
	return "", err
}

// A Target is a behaviour that the generator can call.
type Target struct {
	search.Function
	Test string // the name for its test, unique in the component
	// MayCrash reports whether a crash is no defect: its documentation speaks of one, or the inputs may be outside its contract.
	MayCrash func(args []value.Value) bool
	// Rejects, if set, reports whether a case's results are an error.
	Rejects func(results []value.Value) bool
	// Origin is the adapter's own, for Unit.Like.
	Origin any
}

// A Test is the cases of one behaviour.
type Test struct {
	Name     string        `json:"name"`
	Unit     string        `json:"unit"`
	Symbol   string        `json:"symbol"`
	Category string        `json:"category"`
	Negative int           `json:"negative_cases"` // how many expect an error
	Cases    []search.Case `json:"cases"`
}

// A File is a printed test file, by its path in the repository.
type File struct {
	Path    string
	Content []byte
	Tests   []string
}

// A Selection is the tests that go into a build.
type Selection struct {
	Generated []File
	Own       bool // the repository's
	// These two are for Build. With Patience, a run is stopped once no test has begun or ended for that long.
	Patience time.Duration
	Without  []string // tests that are not run
}
