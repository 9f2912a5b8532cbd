package proof

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

func flips(o runs.ProofOutcomes) bool { return o.Vulnerable == runs.Fail && o.Fixed == runs.Pass }

func passesBoth(o runs.ProofOutcomes) bool { return o.Vulnerable == runs.Pass && o.Fixed == runs.Pass }

// needsNewCode holds for a test that can be run only on the fixed version, with and without the fix.
func needsNewCode(o runs.ProofOutcomes) bool {
	return o.Vulnerable == runs.DidNotCompile && o.Fixed == runs.Pass
}

// survivesRevert also asks the last vulnerable release, where a test of an earlier change passes.
func survivesRevert(o runs.ProofOutcomes) bool {
	return o.Reverted == runs.Fail && (o.LastVulnerable == "" || o.LastVulnerable == runs.Fail || needsNewCode(o) && o.LastVulnerable == runs.DidNotCompile)
}

// Verdict gives each combination of outcomes one fixed meaning.
func Verdict(t runs.ProofTest) string {
	switch o := t.Outcomes; {
	case needsNewCode(o) && o.Reverted == runs.Fail && t.Tie != "":
		return confirmed(t, o.RevertedAgain, runs.TestExposure.Because("only with the fix taken out of the fixed version"))
	case o.Vulnerable == runs.DidNotCompile || o.Fixed == runs.DidNotCompile:
		return runs.VerdictDidNotCompile
	case passesBoth(o):
		return runs.VerdictNotPinning
	case o.Vulnerable == runs.Fail && o.Fixed == runs.Fail:
		return runs.VerdictBlocked
	case o.Vulnerable == runs.Pass && o.Fixed == runs.Fail:
		return runs.VerdictFails + " the fixed version"
	case !flips(o):
		return runs.VerdictInconclusive + ": it was skipped or did not start"
	case t.Tie == "":
		return runs.VerdictChanged
	}
	return confirmed(t, t.Outcomes.VulnerableAgain, runs.VerdictExposure)
}

// confirmed returns a tied test's verdict, unless a later check speaks against it. again is its second outcome without the fix.
func confirmed(t runs.ProofTest, again runs.Outcome, verdict string) string {
	switch o := t.Outcomes; {
	case again != runs.Fail || o.FixedAgain != runs.Pass:
		return runs.VerdictFlaky
	case o.Upgraded != "" && o.Upgraded != runs.Pass:
		return runs.VerdictInconclusive + ": it does not pass on the upgraded version"
	case t.Rival != "":
		return runs.LikelySign
	}
	return verdict
}

// judge holds a test that is not the library's to the checks for one that cites nothing. on gives its outcome on a build.
func (a *attempt) judge(ctx context.Context, test *runs.ProofTest, on func(which string, again bool) runs.Outcome) error {
	o := &test.Outcomes
	if o.Vulnerable, o.Fixed = on(onVulnerable, false), on(onFixed, false); flips(*o) {
		if o.Reverted = on(onReverted, false); a.narrow != a.whole {
			o.LastVulnerable = on(onLastVulnerable, false)
		}
	}
	// Its words are not the library's, so they show nothing.
	if grounds := a.grounds("", test.Failure); flips(*o) && survivesRevert(*o) && grounds != "" {
		test.Tie = a.failsAgain() + ", and " + grounds
		if o.VulnerableAgain, o.FixedAgain = on(onVulnerable, true), on(onFixed, true); a.record.Upgraded != "" {
			o.Upgraded = on(onUpgraded, false)
		}
	}
	return a.contest(ctx, contender{result: test, claim: func(ties) claim { return silent }, on: func(which string) runs.Outcome { return on(which, false) }})
}

// Facing returns an attempt as it bears on one repository. Only an upgrade can confirm a fix.
func Facing(a runs.Attempt, direction string) runs.Attempt {
	a.Direction, a.Tests = direction, slices.Clone(a.Tests)
	for i, test := range a.Tests {
		if runs.StateOf(test.Verdict) == runs.TestExposure && direction == runs.DirectionUpgrade {
			a.Tests[i].Verdict = runs.VerdictFixPinned + strings.TrimPrefix(test.Verdict, runs.VerdictExposure)
		}
	}
	return a
}

func (a *attempt) describe(t runs.ProofTest) string {
	r := a.record
	what := cmp.Or(map[string]string{generatedCall: "A generated call of ", runs.KindModelTest: "The model's "}[t.Kind], "The library's own ") + t.Name
	passesOn := strings.TrimSuffix(r.Fixed+" and "+r.Upgraded, " and ")
	if needsNewCode(t.Outcomes) {
		return fmt.Sprintf("%s does not compile on %s, so it was not run there. It passes on %s, and fails by %s on %s when %s is put back as it was in %s; %s.",
			what, r.Vulnerable, passesOn, t.RevertedFailure, r.Fixed, a.pointer, a.lastVulnerable(), t.Tie)
	}
	return fmt.Sprintf("%s fails on %s by %s, and passes on %s; %s.", what, r.Vulnerable, t.Failure, passesOn, t.Tie)
}

// conclude puts the result in words. aimed is how many inputs the generator tried.
func (a *attempt) conclude(aimed int) {
	r := &a.record
	if i := slices.IndexFunc(r.Tests, runs.ProofTest.Cited); i >= 0 {
		r.Outcome, r.Basis = runs.Proved, a.describe(r.Tests[i])
		for _, other := range r.Tests[i+1:] {
			if other.Cited() {
				r.Basis += " " + other.Name + " is a proof in the same way."
			}
		}
		return
	}
	if i := slices.IndexFunc(r.Tests, func(t runs.ProofTest) bool { return t.Verdict == runs.LikelySign }); i >= 0 {
		r.Outcome, r.Basis = runs.LikelySign, a.describe(r.Tests[i])+" That is no proof: it could as well be about "+r.Tests[i].Rival+"."
		return
	}
	counts := map[string]int{}
	for _, test := range r.Tests {
		counts[test.Verdict]++
	}
	if r.Unchanged > 0 {
		counts[runs.VerdictNotPinning] = r.Unchanged
	}
	var tally []string
	for _, verdict := range slices.Sorted(maps.Keys(counts)) {
		tally = append(tally, fmt.Sprintf("%s (%d)", verdict, counts[verdict]))
	}
	said := []string{fmt.Sprintf("No test that %s added or changed is a proof: %s.", r.Fixed, strings.Join(tally, "; "))}
	if len(tally) == 0 {
		said[0] = r.Fixed + " ships no new or changed test near the flaw."
	}
	if len(a.suspects) == 0 {
		said = append(said, "Neither the advisory, a comment nor a fix commit points to code that it changed.")
	}
	if i := slices.IndexFunc(r.Tests, func(t runs.ProofTest) bool {
		return t.Tie == "" && t.Outcomes.Fixed == runs.Pass && survivesRevert(t.Outcomes)
	}); i >= 0 {
		said = append(said, r.Tests[i].Name+" fails when "+a.pointer+" is reverted, but nothing shows that it is about this flaw and not another change.")
	}
	if aimed > 0 {
		said = append(said, fmt.Sprintf("None of %s crashes only the vulnerable code.", report.Count(aimed, "generated input")))
	}
	r.Basis = strings.Join(said, " ")
}
