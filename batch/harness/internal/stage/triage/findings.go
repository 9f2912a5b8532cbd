package triage

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	toTeam     = "the repository's team"
	toSecurity = "security"
)

func finding(class, subject string, confidence float64, route, evidence, summary string) runs.Finding {
	f := runs.Finding{Class: class, Subject: subject, Confidence: confidence, Summary: summary, Routing: route, Evidence: evidence}
	if confidence < threshold {
		f.Escalated, f.Routing = true, route+", for a person to decide"
	}
	return f
}

// splitPlace reads FILE:LINE, as crashes and gaps record it. Any other text is no place.
func splitPlace(place string) (file string, line int) {
	at := strings.LastIndex(place, ":")
	if line, err := strconv.Atoi(place[at+1:]); err == nil && at > 0 && line > 0 {
		return place[:at], line
	}
	return "", 0
}

func findings(p *runs.Package) []runs.Finding {
	found := append(append([]runs.Finding{}, advisoryFindings(p)...), breakages(p)...)
	if p.Manifest != nil {
		found = append(found, changes(p)...)
	}
	if !p.FirstParty() { // the rest would be for the library's maintainers
		return found
	}
	if p.Results != nil { // unless there was no time to analyse it
		found = append(found, slices.Concat(failingTests(p), defects(p), unnoticed(p), unreached(p))...)
	}
	if p.Relevance != nil {
		for _, proposal := range p.Relevance.Proposals {
			// Mutants cannot show all that a test is for, so a person decides.
			found = append(found, finding(proposal.Reason, proposal.Test, 0.5, toTeam, p.Path(runs.RelevanceFile), proposal.Text))
		}
	}
	return found
}

func changes(p *runs.Package) []runs.Finding {
	if p.Manifest.Comparison == nil {
		return nil
	}
	var found []runs.Finding
	for _, d := range p.Manifest.Comparison.Differences {
		f := finding(runs.ClassBehaviour, d.Symbol, 0.9, toTeam, p.Path(runs.ManifestFile), fmt.Sprintf("%s gives %s, where %s gave %s.", d.Symbol, d.New, cmp.Or(p.OldVersion, "the base"), d.Old))
		if d.Verdict == runs.VerdictOpened {
			f.Routing = toTeam + " and " + toSecurity
			f.Summary = fmt.Sprintf("%s no longer refuses a caller: it gives %s, where the base gave %s.", d.Symbol, d.New, d.Old)
		}
		f.Reproducers = []string{d.Reproducer}
		found = append(found, f)
	}
	for _, symbol := range p.API.Changes.Removed {
		// It may have moved, and still be reached under the old name.
		found = append(found, finding(runs.ClassBehaviour, symbol, 0.6, toTeam, p.Path(runs.APIFile), symbol+" is no longer defined there, which may break its callers."))
	}
	return found
}

func failingTests(p *runs.Package) []runs.Finding {
	var found []runs.Finding
	for _, test := range p.Results.Failing {
		summary := "The repository's own test " + test.Name + " fails"
		if test.Unloaded {
			summary = "The repository's own tests in " + test.Name + " do not compile or start"
		}
		// Without a base on which it passed, something that the sandbox lacks may still be the cause.
		confidence, ending := 0.6, " in the sandbox, which has no network or services."
		if test.PassedAtBase {
			confidence, ending = 0.95, " at this commit, after passing at the base."
		}
		f := finding(runs.ClassFailingTest, test.Name, confidence, toTeam, test.Log, summary+ending)
		f.PassedAtBase = test.PassedAtBase
		if file, _, _ := strings.Cut(test.Name, "::"); path.Ext(file) == ".py" { // other names do not tell their file
			f.File = file
		}
		found = append(found, f)
	}
	return found
}

// unnoticed is one finding for all the mutants that every test let through.
func unnoticed(p *runs.Package) []runs.Finding {
	count := map[string]int{}
	var functions []string
	total := 0
	for _, mutant := range slices.Concat(p.Mutation.Mutants, p.Mutation.Others) {
		if (mutant.Status == runs.Survived || mutant.Status == runs.NotTried) && mutant.BaselineStatus == runs.Survived {
			if total++; count[mutant.Function] == 0 && mutant.Function != "" {
				functions = append(functions, mutant.Function)
			}
			count[mutant.Function]++
		}
	}
	if total == 0 {
		return nil
	}
	summary := fmt.Sprintf("No test, generated or existing, notices %s. Some may change nothing.", report.Count(total, "edit"))
	if len(functions) > 0 {
		slices.SortStableFunc(functions, func(a, b string) int { return count[b] - count[a] })
		summary += " Look first at " + strings.Join(functions[:min(len(functions), 3)], ", ") + "."
	}
	return []runs.Finding{finding(runs.ClassCoverageGap, p.Package, 0.5, toTeam, p.Path(runs.MutationFile), summary)}
}

func unreached(p *runs.Package) []runs.Finding {
	var found []runs.Finding
	for _, file := range slices.Sorted(maps.Keys(p.Results.Unreached)) {
		lines := p.Results.Unreached[file]
		summary := fmt.Sprintf("The repository's tests do not run %s of %s, from line %d. Add a test that does.", report.Count(len(lines), "changed line"), file, lines[0])
		// Tests that need a network may run them.
		f := finding(runs.ClassPipeline, file, 0.7, toTeam, p.Path(runs.ResultsFile), summary)
		f.File, f.Line = file, lines[0]
		found = append(found, f)
	}
	return found
}

func pipelineFindings(pipeline *runs.Pipeline) []runs.Finding {
	found := []runs.Finding{}
	for _, gap := range pipeline.Gaps {
		confidence, route := 0.9, toTeam
		switch gap.Kind {
		case runs.PipelineUntrusted: // conditions and approvals, which are not read, may keep strangers out
			confidence, route = 0.6, toSecurity
		case runs.PipelineAbsent: // it may be defined elsewhere
			confidence = 0.6
		}
		f := finding(runs.ClassPipeline, gap.Subject, confidence, route, runs.PipelineFile, gap.Reason+" "+gap.Fix)
		f.File, f.Line = splitPlace(gap.Subject)
		found = append(found, f)
	}
	return found
}
