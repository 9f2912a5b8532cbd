package harness_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

const fares = goMod + `-- m.go --
package m

func Fare(km, age int) int {
	fare := km*3 + 2
	fare = fare*2 - km + 7
	if age > 64 {
		fare = fare/2 + 1
	}
	return fare
}

func Double(n int) int { return n * 2 }
`

func TestRetirementIsProposedOnlyWithEvidence(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	run := runOn(t, newHarness(t), gittest.New(t, fares+`-- m_test.go --
package m

import "testing"

func TestAdult(t *testing.T) {
	if Fare(10, 30) != 61 {
		t.Fail()
	}
}

func TestBoth(t *testing.T) {
	if Fare(10, 30) != 61 || Fare(10, 70) != 31 {
		t.Fail()
	}
}

// It runs the same code as TestAdult, and alone notices the boundary.
func TestAtTheLimit(t *testing.T) {
	if Fare(10, 64) != 61 {
		t.Fail()
	}
}

func TestChecksNothing(t *testing.T) { Fare(1, 1) }

func TestTooSmallToJudge(t *testing.T) { Double(1) }
-- m_fleetproof_test.go --
package m

import "testing"

func TestDouble(t *testing.T) {
	if Double(2) != 6 {
		t.Fail()
	}
}
`), seedtest.Seed(t), runs.Args{Target: runs.TargetCode})
	own := run.Packages[0]
	var got []string
	for _, proposal := range own.Relevance.Proposals {
		got = append(got, proposal.Test+" "+proposal.Reason)
		if !slices.ContainsFunc(own.Triage.Findings, func(f runs.Finding) bool { return f.Subject == proposal.Test && f.Escalated }) {
			t.Errorf("%s is not put to a person", proposal.Test)
		}
	}
	slices.Sort(got)
	if want := []string{"TestAdult redundant", "TestChecksNothing obsolete", "TestDouble obsolete"}; !slices.Equal(got, want) {
		t.Errorf("proposed %+v, want %q", own.Relevance.Proposals, want)
	}
	if bytes.Contains(own.Patch, []byte("deleted file")) || own.Mutation.TimedOut > 0 {
		t.Errorf("%d false time-outs in a quick suite, and the patch is\n%s", own.Mutation.TimedOut, own.Patch)
	}
}

func TestANewSeedKeepsThePreviousCases(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	h, dir, args := newHarness(t), gittest.New(t, fares), runs.Args{Target: runs.TargetCode}
	first := runOn(t, h, dir, seedtest.Seed(t), args)
	other := seedtest.Seed(t)
	other[15]++
	second, err := h.Run(t.Context(), harness.Request{Location: dir, Seed: other, Args: args, Previous: filepath.Base(first.Dir)})
	must(t, err)
	replayed, err := h.Replay(t.Context(), second, dir, t.TempDir(), nil)
	must(t, err)
	before, err := stage.TestsIn(first.Dir, first.Packages[0])
	must(t, err)
	after, err := stage.TestsIn(second.Dir, second.Packages[0])
	must(t, err)
	for i, test := range after {
		if !slices.ContainsFunc(test.Cases, func(c search.Case) bool { return c.Shape == "kept-case" }) || len(test.Cases) > len(before[i].Cases)+1 {
			t.Errorf("%s had %+v, and now has %+v", test.Name, before[i].Cases, test.Cases)
		}
	}
	if len(after) != 2 || !bytes.Equal(replayed.Packages[0].Patch, second.Packages[0].Patch) {
		t.Errorf("%d tests, and a replay gives\n%s\nfor\n%s", len(after), replayed.Packages[0].Patch, second.Packages[0].Patch)
	}
}

func TestAVendoredModuleNeedsNoProxy(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	t.Setenv("GOPROXY", "off")
	run := runOn(t, newHarness(t), gittest.New(t, goMod+`require example.com/rate v1.2.0
-- m.go --
package m

import "example.com/rate"

func Cost(n int) int { return n * rate.Each }
-- vendor/modules.txt --
# example.com/rate v1.2.0
## explicit; go 1.20
example.com/rate
-- vendor/example.com/rate/rate.go --
package rate

var Each = 3
`), seedtest.Seed(t), runs.Args{})
	listed := slices.ContainsFunc(run.Worklist.Items, func(item runs.Item) bool { return strings.HasSuffix(item.PURL, "example.com/rate@v1.2.0") })
	if run.Status() != runs.Finished || !listed || !slices.Equal(run.Packages[0].Accepted(), []string{"TestCost"}) {
		t.Errorf("%s %q, with %+v", run.Status(), run.Record.Error, run.Worklist)
	}
}
