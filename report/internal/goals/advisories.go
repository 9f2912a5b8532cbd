package goals

import (
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

func evidenceIsDifferential(j *judge) string {
	takenOut := 0
	for _, p := range j.packages() {
		var proofs []runs.TestResult
		if figures.IsTested(j.run, p) && j.need(p.Path(runs.ResultsFile), p.Results != nil) {
			proofs = differentialProofs(j, p.Results)
		}
		proved, n := provedFixes(j, p)
		takenOut += n
		if p.VEX == nil && p.Packet != nil && p.Packet.VEX == "" || !j.need(p.Path(runs.VEXFile), p.VEX != nil) {
			continue
		}
		for _, statement := range p.VEX.Statements {
			proves := func(test runs.TestResult) bool {
				return len(test.Advisories) == 0 || slices.ContainsFunc(test.Advisories, func(id string) bool {
					return isAbout(statement, id)
				})
			}
			if statement.Status == runs.VEXFixed && !slices.Contains(proved, statement.Vulnerability.Name) &&
				!slices.ContainsFunc(proofs, proves) && (p.Results != nil || !figures.IsTested(j.run, p)) {
				j.fail("The VEX draft calls %s fixed, and no test proves it.", statement.Vulnerability.Name)
			}
		}
	}
	if takenOut > 0 {
		return fmt.Sprintf("Each of %s cited as evidence fails without the fix and passes on the fixed version. "+
			"%d of them did not compile on the vulnerable version, and failed on the fixed one with the fix taken out.",
			words.Count(j.judged, "test"), takenOut)
	}
	return j.either("No test is cited as evidence for an advisory.",
		"Each of %s cited as evidence fails on the vulnerable version and passes on the fixed one.",
		words.Count(j.judged, "test"))
}

// differentialProofs judges the tests cited as evidence, and returns those that hold.
func differentialProofs(j *judge, results *runs.Results) []runs.TestResult {
	var proofs []runs.TestResult
	for _, test := range results.Tests {
		if !test.State().IsEvidence() {
			continue
		}
		j.judged++
		vulnerable, fixed := test.Versions.Old, test.Versions.New
		if direction := results.Counts.Roles.Direction; direction == runs.DirectionCandidate ||
			direction == runs.DirectionDowngrade {
			vulnerable, fixed = fixed, vulnerable
		}
		if vulnerable != runs.Fail || fixed != runs.Pass {
			j.fail("%s is cited as evidence, and its outcome is %q on the vulnerable version and %q on the fixed one.",
				test.Name, vulnerable, fixed)
			continue
		}
		proofs = append(proofs, test)
	}
	return proofs
}

// provedFixes judges the tests that attempts cite, and returns the advisories that they show an upgrade to fix.
// takenOut counts the tests that could only be run on the fixed version, with the fix and with it taken out.
func provedFixes(j *judge, p *runs.Package) (fixed []string, takenOut int) {
	if file := p.Path(runs.ProofsFile); !j.run.Has(file) && p.Proofs == nil || !j.need(file, p.Proofs != nil) {
		return nil, 0
	}
	for _, attempt := range p.Proofs.Attempts {
		for _, test := range attempt.Tests {
			if !test.Cited() {
				continue
			}
			j.judged++
			o, withoutFix := test.Outcomes, test.Outcomes.Vulnerable
			if withoutFix == runs.DidNotCompile && o.Reverted == runs.Fail {
				withoutFix, takenOut = o.Reverted, takenOut+1
			}
			if withoutFix != runs.Fail || o.Fixed != runs.Pass {
				j.fail("%s is cited as evidence, and its outcome is %q on the vulnerable version and %q on the fixed one.",
					test.Name, o.Vulnerable, o.Fixed)
			} else if attempt.Direction == runs.DirectionUpgrade {
				fixed = append(fixed, attempt.Advisory)
			}
		}
	}
	return fixed, takenOut
}

func isAbout(statement runs.VEXStatement, id string) bool {
	return statement.Vulnerability.Name == id || slices.Contains(statement.Vulnerability.Aliases, id)
}

// lookupDoubt says why a run's advisories may not be all, or nothing if they are.
func lookupDoubt(run *runs.Run) string {
	switch worklist := run.Tested().Worklist; {
	case run.Lookup == nil:
		return runs.LookupFile + " is absent, or cannot be read."
	case run.Lookup.Status != runs.Pass:
		return "The advisory lookup failed: " + run.Lookup.Error
	case len(run.Lookup.Gaps) > 0 || worklist != nil && len(worklist.Gaps) > 0:
		return "Part of the dependency graph was not looked up, so its advisories are unknown."
	}
	return ""
}

func advisoriesAttempted(j *judge) string {
	var unattempted, waiting, undrafted []string
	exempt, impossible := 0, 0
	for _, p := range j.packages() {
		if !j.need(p.Path(runs.FactsFile), p.Facts != nil) || len(p.Facts.Vulns.IDs) == 0 ||
			!j.need(p.Path(runs.VEXFile), p.VEX != nil) {
			continue
		}
		if file := p.Path(runs.ProofsFile); (p.Proofs != nil || j.run.Has(file)) && !j.need(file, p.Proofs != nil) {
			continue
		}
		for _, id := range p.Facts.Vulns.IDs {
			j.judged++
			var draft runs.Exposure
			if i := slices.IndexFunc(p.VEX.Statements, func(s runs.VEXStatement) bool { return isAbout(s, id) }); i >= 0 {
				draft.Status = p.VEX.Statements[i].Status
			} else {
				undrafted = append(undrafted, id)
			}
			switch attempt := p.Attempt(id); {
			case !p.NeedsAttempt(draft):
				exempt++
			case p.Deferral(id) != nil:
				waiting = append(waiting, id)
			case attempt == nil:
				unattempted = append(unattempted, id)
			case attempt.Sandbox == nil && len(attempt.Tests) == 0:
				impossible++
			}
		}
	}
	if len(unattempted) > 0 {
		j.fail("No attempt at a proof is recorded for %s.", words.Some(unattempted, ", "))
	}
	if len(waiting) > 0 {
		j.fail("The attempt at a proof is deferred to a later night for %s.", words.Some(waiting, ", "))
	}
	if len(undrafted) > 0 {
		j.fail("There is no draft VEX statement for %s.", words.Some(undrafted, ", "))
	}
	if j.run.Record.Format == runs.Format && j.need(runs.LookupFile, j.run.Lookup != nil) {
		if doubt := lookupDoubt(j.run); doubt != "" {
			j.failures, j.missing = nil, slices.Concat([]string{doubt}, j.failures, j.missing)
		}
	}
	sentence := j.either("No package in scope has an advisory.",
		"Each of %s has a draft VEX statement. An attempt at a proof is recorded for %d", words.Count(j.judged, "advisory"),
		j.judged-exempt)
	if j.judged == 0 {
		return sentence
	}
	if impossible > 0 {
		sentence += fmt.Sprintf(", of which %d had nothing that could be run", impossible)
	}
	if exempt > 0 {
		sentence += "; the rest are cleared, not imported or the standard library's"
	}
	return sentence + "."
}
