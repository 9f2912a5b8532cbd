package report

import (
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

func evidenceIsDifferential(j *judge) string {
	for _, p := range j.packages() {
		var proofs []runs.TestResult
		if isTested(j.run, p) && j.need(p.Path(runs.ResultsFile), p.Results != nil) {
			proofs = differentialProofs(j, p.Results)
		}
		proved := provedFixes(j, p)
		if p.VEX == nil && p.Packet != nil && p.Packet.VEX == "" || !j.need(p.Path(runs.VEXFile), p.VEX != nil) {
			continue
		}
		for _, statement := range p.VEX.Statements {
			proves := func(test runs.TestResult) bool {
				return len(test.Advisories) == 0 || slices.ContainsFunc(test.Advisories, func(id string) bool { return isAbout(statement, id) })
			}
			if statement.Status == runs.VEXFixed && !slices.Contains(proved, statement.Vulnerability.Name) && !slices.ContainsFunc(proofs, proves) && (p.Results != nil || !isTested(j.run, p)) {
				j.fail("The VEX draft calls %s fixed, and no test proves it.", statement.Vulnerability.Name)
			}
		}
	}
	return j.either("No test is cited as evidence for an advisory.",
		"Each of %s cited as evidence fails on the vulnerable version and passes on the fixed one.", Count(j.judged, "test"))
}

// differentialProofs judges the tests cited as evidence, and returns those that hold.
func differentialProofs(j *judge, results *runs.Results) []runs.TestResult {
	var proofs []runs.TestResult
	for _, test := range results.Tests {
		if !strings.HasPrefix(test.Verdict, runs.VerdictFixPinned) && !strings.HasPrefix(test.Verdict, runs.VerdictExposure) {
			continue
		}
		j.judged++
		vulnerable, fixed := test.Versions.Old, test.Versions.New
		if direction := results.Counts.Roles.Direction; direction == runs.DirectionCandidate || direction == runs.DirectionDowngrade {
			vulnerable, fixed = fixed, vulnerable
		}
		if vulnerable != runs.Fail || fixed != runs.Pass {
			j.fail("%s is cited as evidence, and its outcome is %q on the vulnerable version and %q on the fixed one.", test.Name, vulnerable, fixed)
			continue
		}
		proofs = append(proofs, test)
	}
	return proofs
}

// provedFixes judges the tests that attempts cite, and returns the advisories that they show an upgrade to fix.
func provedFixes(j *judge, p *runs.Package) (fixed []string) {
	if file := p.Path(runs.ProofsFile); !j.run.Has(file) && p.Proofs == nil || !j.need(file, p.Proofs != nil) {
		return nil
	}
	for _, attempt := range p.Proofs.Attempts {
		for _, test := range attempt.Tests {
			if !test.Cited() {
				continue
			}
			j.judged++
			if o := test.Outcomes; o.Vulnerable != runs.Fail || o.Fixed != runs.Pass {
				j.fail("%s is cited as evidence, and its outcome is %q on the vulnerable version and %q on the fixed one.", test.Name, o.Vulnerable, o.Fixed)
			} else if attempt.Direction == runs.DirectionUpgrade {
				fixed = append(fixed, attempt.Advisory)
			}
		}
	}
	return fixed
}

func isAbout(statement runs.VEXStatement, id string) bool {
	return statement.Vulnerability.Name == id || slices.Contains(statement.Vulnerability.Aliases, id)
}

func advisoriesAttempted(j *judge) string {
	if record := j.run.Record; record.Format == runs.Format && record.Args.Target != runs.TargetCode && j.need(runs.LookupFile, j.run.Lookup != nil) {
		if j.run.Lookup.Status != runs.Pass {
			j.unknown("The advisory lookup failed: %s", j.run.Lookup.Error)
		} else if exposureOf(j.run).Partial {
			j.unknown("Part of the dependency graph was not looked up, so its advisories are unknown.")
		}
	}
	var unattempted, undrafted []string
	for _, p := range j.packages() {
		if !j.need(p.Path(runs.FactsFile), p.Facts != nil) || len(p.Facts.Vulns.IDs) == 0 || !j.need(p.Path(runs.VEXFile), p.VEX != nil) {
			continue
		}
		for _, id := range p.Facts.Vulns.IDs {
			j.judged++
			if !slices.ContainsFunc(p.VEX.Statements, func(s runs.VEXStatement) bool { return isAbout(s, id) }) {
				undrafted = append(undrafted, id)
			}
			if p.Attempt(id) == nil && p.Package != runs.StandardLibrary {
				unattempted = append(unattempted, id)
			}
		}
	}
	if len(unattempted) > 0 {
		j.fail("No attempt at a proof is recorded for %s.", some(unattempted, ", "))
	}
	if len(undrafted) > 0 {
		j.fail("There is no draft VEX statement for %s.", some(undrafted, ", "))
	}
	return j.either("No package in scope has an advisory.",
		"Each of %s has a draft VEX statement and, outside the standard library, an attempt at a proof.", Count(j.judged, "advisory"))
}
