package triage

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestMutantsThatNoGeneratedTestFacedCountAsUnnoticedToo(t *testing.T) {
	found := unnoticed(&runs.Package{Mutation: &runs.Mutation{
		Mutants: []runs.Mutant{{Status: runs.Survived, BaselineStatus: runs.Survived}},
		Others:  []runs.Mutant{{Status: runs.NotTried, BaselineStatus: runs.Survived}, {Status: runs.NotTried}},
	}})
	if len(found) != 1 || !strings.Contains(found[0].Summary, "notices 2 edits") {
		t.Errorf("%+v", found)
	}
}

func TestEveryBehaviourHasOneStateAndTheCountsAddUp(t *testing.T) {
	seedtest.Check(t, func(t *rapid.T) {
		p := &runs.Package{API: &runs.API{}, Manifest: &runs.Manifest{}, Results: &runs.Results{}, Triage: &runs.Triage{}, Mutation: &runs.Mutation{PerTest: map[string]runs.Kills{}}}
		obstacles := rapid.SampledFrom([]runs.Obstacle{{}, {}, {Reason: runs.ReasonNeedsNetwork}, {Reason: runs.ReasonUnsupported}})
		validated := 0
		for i := range rapid.IntRange(0, 12).Draw(t, "behaviours") {
			symbol := fmt.Sprint("F", i)
			p.API.Behaviours = append(p.API.Behaviours, runs.Behaviour{Symbol: symbol, Obstacle: obstacles.Draw(t, "obstacle")})
			if rapid.Bool().Draw(t, "untested") {
				continue
			}
			result := runs.TestResult{Name: "Test" + symbol, Symbol: symbol, Verdict: rapid.SampledFrom([]string{runs.VerdictCandidate, runs.VerdictFlaky, runs.VerdictFails, runs.VerdictDidNotCompile}).Draw(t, "verdict")}
			if rapid.Bool().Draw(t, "kills") {
				p.Mutation.Mutants = append(p.Mutation.Mutants, runs.Mutant{Function: symbol, KilledBy: []string{result.Name}})
				if p.Mutation.PerTest[result.Name] = (runs.Kills{Killed: []string{"m"}, Exercised: []string{symbol}}); result.Verdict == runs.VerdictCandidate {
					validated++
				}
			}
			p.Results.Tests, p.Triage.Tests = append(p.Results.Tests, result), append(p.Triage.Tests, Decide(result, p.Mutation, runs.KeepGain))
		}
		counts, reasons := account(p).Counts, 0
		for _, n := range counts.ByReason {
			reasons += n
		}
		if counts.Units != len(p.API.Behaviours) || counts.Validated != validated || counts.Validated+counts.ForYourEnvironment+counts.StatedGap != counts.Units ||
			reasons != counts.StatedGap || counts.ByReason[""] > 0 {
			t.Fatalf("%+v, with %d of %d validated", counts, validated, len(p.API.Behaviours))
		}
	})
}
