package python

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// runners say which runner takes which tests. They mirror testing/plan.py.
type runners struct {
	Pytest   bool     `json:"pytest"`
	Django   string   `json:"django"`
	Unittest []string `json:"unittest"`
	Alone    []string `json:"alone"`
}

func (r runners) haveTests() bool {
	return r.Pytest || r.Django != "" || len(r.Unittest)+len(r.Alone) > 0
}

// lackPytest reports whether the team may not have it.
func (r runners) lackPytest() bool { return !r.Pytest && (r.Django != "" || len(r.Unittest) > 0) }

var importsPytest = regexp.MustCompile(`(?m)^import pytest$`)

// with adds a generated file to the runner that would take it. Django's finds it by itself.
func (r runners) with(file string, content []byte) runners {
	if !r.lackPytest() || importsPytest.Match(content) {
		r.Alone = append(slices.Clip(r.Alone), file)
	} else if r.Django == "" {
		r.Unittest = append(slices.Clip(r.Unittest), file)
	}
	return r
}

// An ownSuite is all tests of a project. They have pytest's names, from the project's folder, under any runner.
type ownSuite struct {
	*ownPackage
	units   []string
	service []string // the name of the project's, if it has one
}

func (s ownSuite) Name() string      { return s.name }
func (s ownSuite) Reaches() []string { return s.units }
func (s ownSuite) Hosts() []string   { return slices.Concat(s.units, s.service) }

var printedFile = regexp.MustCompile(`_fleetproof\d*\.py$`)

func (s ownSuite) Merged() []string {
	var tests []string
	for _, file := range slices.Sorted(maps.Keys(s.described.TestClasses)) {
		for _, class := range s.described.TestClasses[file] {
			if printedFile.MatchString(file) && class != "ServiceTestCase" {
				tests = append(tests, within(s.dir, file)+"::"+class)
			}
		}
	}
	return tests
}

func (s ownSuite) Build(_ context.Context, generated []adapter.File) (adapter.Tests, error) {
	return s.newBuild(s.start(false), generated, "")
}

func (s ownSuite) Instrument(context.Context) (adapter.Mutated, error) {
	return s.newBuild(s.start(true), nil, "")
}

func (s ownSuite) start(instrumented bool) start {
	ask, answer := s.workspace.Environment.Pipes()
	return start{
		Runners: s.described.Runners, Writable: true, Instrumented: instrumented, Ask: ask, Answer: answer, ownSuite: true,
		CheapHashes: instrumented && len(s.service) > 0,
	}
}

// A joint runs the generated tests of a project that has none of its own, in the order in which a runner would find them.
type joint struct {
	ownSuite
	served *served // nil without a service
}

func (j joint) Build(_ context.Context, generated []adapter.File) (adapter.Tests, error) {
	generated = slices.SortedFunc(slices.Values(generated), func(a, b adapter.File) int { return strings.Compare(a.Path, b.Path) })
	if j.served != nil {
		return j.served.build(generated, false)
	}
	return j.newBuild(start{}, generated, "")
}
