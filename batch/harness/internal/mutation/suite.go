package mutation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A test that hangs is traced for this long, to learn what it runs before it does.
const hungTraceTime = 2 * time.Second

// Why a suite says nothing of the mutants that it does not kill.
const (
	doubtUnbuilt  = "tests that could run them do not compile"
	doubtUnloaded = "tests that could run them did not load"
	doubtUnended  = "tests that could run them did not run to their end"
	doubtFailing  = "half or more of the tests that could run them fail without any mutant"
	doubtWhole    = "a suite that could run them fails as a whole"
	doubtMutants  = "tests that could run them do not work with mutants compiled in"
	doubtSetAside = "tests that run them fail, hang or are flaky"
	doubtFixed    = "they cannot be switched on at run time"
	// DoubtElsewhere is for code that is tested from outside its component.
	DoubtElsewhere = "tests of another module or project can run them, and those were not tried"
	// DoubtLate is for a suite that did not finish in its share of the deadline.
	DoubtLate = "the deadline left no time for tests that could run them"
)

// A SuiteResult is all that one suite of the repository's own tests showed.
type SuiteResult struct {
	First WholeRun
	Again WholeRun `json:",omitzero"` // on the unchanged code, if First has failures
	// Doubt, if set, makes every mutant in its reach unknown, unless a test kills it. Fault has the details.
	Doubt, Fault string `json:",omitempty"`
	Tests        int    // how many faced the mutants
	SetAside     map[string]runs.SetAside
	Covered      Coverage
	// Reached are the mutants that passing tests execute, and Doubted those that tests which were set aside do.
	Reached, Doubted []string
	Entered          []string            // the functions that any of its tests runs
	Verdicts         map[string]Verdict  // on those of Reached that it was asked about
	Killers          map[string][]string // the functions that each killing test runs
	Relevance        runs.Relevance
	Reads            []string `json:"-"`
}

// A Verdict is what a suite does under one mutant. It has no status if the tests could not be trusted.
type Verdict struct {
	Status string `json:"s"`
	By     string `json:"by,omitempty"`
}

// A Suite is the repository's own tests, built with mutants and ready for trials.
type Suite struct {
	Result SuiteResult
	own    adapter.OwnSuite
	sites  *Sites
	build  *mutantBuild // nil if no test can face a mutant
	// every has also the tests that pass only after others. needsAll has the switches that must face all of those.
	every    []*test
	needsAll map[int]bool
	// unrepeated has, for a site, the tests that failed under it once and not again.
	unrepeated map[*Site][]*test
	closer     adapter.Tests
}

// Open runs a suite with no mutant on, sets aside the tests that do not pass, and learns what the others execute.
// The caller must close the suite, also after an error.
func Open(ctx context.Context, own adapter.OwnSuite, sites *Sites) (*Suite, error) {
	s := &Suite{own: own, sites: sites, needsAll: map[int]bool{}, unrepeated: map[*Site][]*test{}}
	s.Result = SuiteResult{
		SetAside: map[string]runs.SetAside{}, Verdicts: map[string]Verdict{}, Killers: map[string][]string{},
	}
	r := &s.Result
	build, err := own.Instrument(ctx)
	if err == nil {
		s.closer = build
		r.First, err = RunWhole(ctx, own.Name(), build, nil)
	}
	if err != nil {
		if err = s.giveUp(err); err == nil {
			r.First, r.Reads, err = RunPlain(ctx, own, nil, nil)
		}
	}
	if r.Again = r.First; err == nil && len(r.First.Failures) > 0 && r.First.Unbuilt == "" && r.First.GivenUp == "" {
		r.Again, r.Reads, err = RunPlain(ctx, own, nil, r.First.Hung)
	}
	if len(r.First.Failures) == 0 {
		r.Again = WholeRun{}
	}
	if s.noteRun(); err != nil || r.Fault != "" || r.First.FailsWhole || r.First.GivenUp != "" && len(r.First.Hung) == 0 {
		return s, err
	}
	return s, s.giveUp(s.trace(ctx, build))
}

// giveUp ends the trials of a suite for a fault that lies in its code. It returns any other error.
func (s *Suite) giveUp(err error) error {
	reason, fatal := adapter.Fault(err)
	if r := &s.Result; reason != "" {
		s.build, r.Doubt, r.Fault, r.Tests, r.Reached = nil, doubtMutants, reason, 0, nil
		clear(r.Verdicts)
	}
	return fatal
}

// noteRun sets aside what did not pass, and says whether the rest can speak for the suite.
func (s *Suite) noteRun() {
	r, doubt, ran := &s.Result, "", 0
	for name, outcome := range r.First.Outcomes {
		_, failedAgain := r.Again.Failures[name]
		switch ran++; {
		case slices.Contains(r.First.Hung, name):
			r.SetAside[name] = runs.AsideHangs
		case outcome == runs.Skipped:
			r.SetAside[name], ran = runs.AsideSkipped, ran-1
		case outcome != runs.Pass && (failedAgain || r.Again.Outcomes[name] != runs.Pass):
			r.SetAside[name] = runs.AsideFails
		case outcome != runs.Pass, failedAgain:
			r.SetAside[name] = runs.AsideFlaky
		}
	}
	for name := range r.First.Failures {
		if _, isTest := r.First.Outcomes[name]; !isTest {
			r.SetAside[name], doubt = runs.AsideNotLoaded, doubtUnloaded
		}
	}
	switch failing := len(r.First.Failed()); {
	case r.First.Unbuilt != "":
		doubt = doubtUnbuilt
	case r.First.FailsWhole:
		r.SetAside[s.own.Name()], doubt = runs.AsideFails, doubtWhole
	case doubt == "" && !r.First.Ended:
		doubt = doubtUnended
	case doubt == "" && failing > 0 && 2*failing >= ran:
		doubt = doubtFailing
	}
	r.Doubt, r.Covered = cmp.Or(doubt, r.Doubt), s.sites.Coverage(r.First.covered)
}

// Close frees the suite's build, and completes its result.
func (s *Suite) Close() error {
	r := &s.Result
	r.Doubted, r.Entered = sortedSet(r.Doubted), sortedSet(r.Entered)
	if s.closer == nil {
		return nil
	}
	r.Reads = sortedSet(slices.Concat(r.Reads, s.closer.Reads()))
	return s.closer.Close()
}

// Aside lists the tests that were set aside, by name.
func (r *SuiteResult) Aside() (tests []runs.SetAsideTest) {
	for _, name := range slices.SortedFunc(maps.Keys(r.SetAside), strings.Compare) {
		tests = append(tests, runs.SetAsideTest{Name: name, Why: r.SetAside[name]})
	}
	return tests
}
