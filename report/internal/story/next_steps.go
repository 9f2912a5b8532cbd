package story

import (
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

func nextSteps(run *runs.Run, verification runs.Verification) []Line {
	var steps []Line
	if verification.Trust == runs.Broken {
		problem := verification.Problems[0]
		steps = append(steps, line(Span{Text: "Do not rely on this run.", Tone: Bad}, " ", code(problem.File), " ",
			problem.Detail, "."))
	}
	if run.Pruned != nil {
		return steps
	}
	return append(steps, fromSource(run, Block{List: workForTheTeam(run.Tested(), run.Carried == nil)})[0].List...)
}

// cite links to a record, and on a page to the section that tells what the record holds.
func cite(text, file, section string) Span { return Span{Text: text, File: file, Section: section} }

func packageSection(i int) string { return fmt.Sprintf("package-%d", i+1) }

// applyPatch is the command that takes a patch which was saved at the root of the repository.
var applyPatch = "git apply " + runs.PatchFile.Name

// workForTheTeam asks about changes of behaviour only while they are news.
func workForTheTeam(run *runs.Run, isNews bool) []Line {
	var malicious, failing, opened, steps, fixes, patches []Line
	if run.Pipeline != nil {
		untrusted := func(gap runs.PipelineGap) bool { return gap.Kind == runs.PipelineUntrusted }
		if n := figures.CountIf(run.Pipeline.Gaps, untrusted); n > 0 {
			steps = append(steps, line("Correct ", cite(words.Count(n, "place"), runs.PipelineFile, "pipeline"),
				" where CI may run a stranger's code with the repository's rights."))
		}
	}
	for i, p := range run.Packages {
		finding := func(n int, noun string) Span {
			return cite(words.Count(n, noun), p.Path(runs.TriageFile), packageSection(i))
		}
		affected := figures.CountIf(p.Drafts(), func(x runs.Exposure) bool { return x.Status == runs.VEXAffected })
		unanalysed := figures.CountIf(p.Drafts(), func(x runs.Exposure) bool { return x.Unanalysed })
		if len(figures.FindingsOf(p, runs.ClassSuspicious)) > 0 && !figures.IsOwn(run, p) {
			malicious = append(malicious, line(Span{Text: "Malicious.", Tone: Bad}, " See ",
				cite("the report", p.Path(runs.TriageFile), "advisories"), " on ", code(p.Package), "."))
		} else if affected > 0 {
			steps = append(steps, line("Move off ", code(p.Package+" "+p.Version), ": the code uses symbols named in ",
				cite(words.Count(affected, "advisory"), p.Path(runs.ExposuresFile), "advisories"), "."))
		} else if unanalysed > 0 && p.Reachable != runs.NotReachable {
			steps = append(steps, line("Move off ", code(p.Package+" "+p.Version), ": the code could not be analysed, so ",
				cite(words.Count(unanalysed, "advisory"), p.Path(runs.ExposuresFile), "advisories"), " may affect it."))
		}
		if tests := figures.FindingsOf(p, runs.ClassFailingTest); len(tests) > 0 {
			failing = append(failing, line("Look at ", finding(len(tests), "failing test"),
				" of ", code(p.Package), "."))
		}
		if n := len(figures.OpenedRoutes(p)); n > 0 && isNews {
			opened = append(opened, line(Span{Text: "A check of who may call is gone.", Tone: Bad}, " Callers whom the base refused now reach ",
				finding(n, "route"), " of ", code(p.Package), "."))
		}
		if changed := figures.FindingsOf(p, runs.ClassBehaviour); len(changed) > 0 && run.Record.Base != "" && isNews {
			fixes = append(fixes, line("Confirm ", finding(len(changed), "change"),
				" of behaviour in ", code(p.Package), "."))
		}
		if defects := figures.FindingsOf(p, runs.ClassDefect); len(defects) > 0 {
			fixes = append(fixes, line("Look at ",
				finding(len(defects), "possible defect"), " in ", code(p.Package), "."))
		}
		if slices.ContainsFunc(run.Reviews, func(r runs.Review) bool {
			return r.Acceptance != nil && (r.Destination == runs.ToRepository) == p.FirstParty()
		}) {
			continue // a person has decided
		}
		if patch := p.Path(runs.PatchFile); len(p.Accepted()) > 0 && run.Has(patch) {
			step := line("Review the patch of ", cite(words.Count(len(p.Accepted()), "test"), patch, packageSection(i)),
				" for ", code(p.Package), gainClause(p), ".")
			if figures.IsOwn(run, p) && isNews { // a quiet night leads to the run that has the file
				step = line(step, " To take it, save ", link("the patch", patch), " in the repository's root and run ", code(applyPatch), ".")
			}
			patches = append(patches, step)
		} else if len(p.Accepted()) > 0 && p.Packet != nil {
			patches = append(patches, line("Ask for the patch of ", words.Count(len(p.Accepted()), "accepted test"), " for ",
				code(p.Package), ": it is absent from this folder."))
		}
	}
	steps = slices.Concat(malicious, failing, opened, upgradeStep(run), steps, fixes, patches)
	if gaps := figures.GapsOf(run); len(gaps) > 0 {
		steps = append(steps, line("See why the run left out ", cite(words.Count(len(gaps), "part"), gaps[0].File, "gaps"),
			" of the repository."))
	}
	return steps
}

func gainClause(p *runs.Package) string {
	gain := figures.StrengthOf(p).Gain
	if figures.IsMeasured(p) {
		gain = figures.PatchGain(p)
	}
	if gain > 0 {
		return fmt.Sprintf(": it catches %s that the existing suite misses", words.Count(gain, "mutant"))
	}
	return ""
}
