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

func openedRoutes(p *runs.Package) int {
	if p.Manifest == nil || p.Manifest.Comparison == nil {
		return 0
	}
	return figures.CountIf(p.Manifest.Comparison.Differences, func(d runs.Difference) bool { return d.Verdict == runs.VerdictOpened })
}

// workForTheTeam asks about changes of behaviour only while they are news.
func workForTheTeam(run *runs.Run, isNews bool) []Line {
	var malicious, failing, opened, steps, fixes, patches []Line
	if run.Pipeline != nil {
		untrusted := func(gap runs.PipelineGap) bool { return gap.Kind == runs.PipelineUntrusted }
		if n := figures.CountIf(run.Pipeline.Gaps, untrusted); n > 0 {
			steps = append(steps, line("Correct ", link(words.Count(n, "place"), runs.PipelineFile),
				" where CI may run a stranger's code with the repository's rights."))
		}
	}
	for _, p := range run.Packages {
		affected := figures.CountIf(p.Drafts(), func(x runs.Exposure) bool { return x.Status == runs.VEXAffected })
		unanalysed := figures.CountIf(p.Drafts(), func(x runs.Exposure) bool { return x.Unanalysed })
		if len(figures.FindingsOf(p, runs.ClassSuspicious)) > 0 && !figures.IsOwn(run, p) {
			malicious = append(malicious, line(Span{Text: "Malicious.", Tone: Bad}, " See ",
				link("the report", p.Path(runs.TriageFile)), " on ", code(p.Package), "."))
		} else if affected > 0 {
			steps = append(steps, line("Move off ", code(p.Package+" "+p.Version), ": the code uses symbols named in ",
				link(words.Count(affected, "advisory"), p.Path(runs.ExposuresFile)), "."))
		} else if unanalysed > 0 && p.Reachable != runs.NotReachable {
			steps = append(steps, line("Move off ", code(p.Package+" "+p.Version), ": the code could not be analysed, so ",
				link(words.Count(unanalysed, "advisory"), p.Path(runs.ExposuresFile)), " may affect it."))
		}
		if tests := figures.FindingsOf(p, runs.ClassFailingTest); len(tests) > 0 {
			failing = append(failing, line("Look at ", link(words.Count(len(tests), "failing test"), p.Path(runs.TriageFile)),
				" of ", code(p.Package), "."))
		}
		if n := openedRoutes(p); n > 0 && isNews {
			opened = append(opened, line(Span{Text: "A check of who may call is gone.", Tone: Bad}, " Callers whom the base refused now reach ",
				link(words.Count(n, "route"), p.Path(runs.TriageFile)), " of ", code(p.Package), "."))
		}
		if changed := figures.FindingsOf(p, runs.ClassBehaviour); len(changed) > 0 && run.Record.Base != "" && isNews {
			fixes = append(fixes, line("Confirm ", link(words.Count(len(changed), "change"), p.Path(runs.TriageFile)),
				" of behaviour in ", code(p.Package), "."))
		}
		if defects := figures.FindingsOf(p, runs.ClassDefect); len(defects) > 0 {
			fixes = append(fixes, line("Look at ",
				link(words.Count(len(defects), "possible defect"), p.Path(runs.TriageFile)), " in ", code(p.Package), "."))
		}
		if slices.ContainsFunc(run.Reviews, func(r runs.Review) bool {
			return r.Acceptance != nil && (r.Destination == runs.ToRepository) == p.FirstParty()
		}) {
			continue // a person has decided
		}
		if patch := p.Path(runs.PatchFile); len(p.Accepted()) > 0 && run.Has(patch) {
			patches = append(patches, line("Review the patch of ", link(words.Count(len(p.Accepted()), "test"), patch),
				" for ", code(p.Package), gainClause(p), "."))
		} else if len(p.Accepted()) > 0 && p.Packet != nil {
			patches = append(patches, line("Ask for the patch of ", words.Count(len(p.Accepted()), "accepted test"), " for ",
				code(p.Package), ": it is absent from this folder."))
		}
	}
	steps = slices.Concat(malicious, failing, opened, upgradeStep(run), steps, fixes, patches)
	if gaps := figures.GapsOf(run); len(gaps) > 0 {
		steps = append(steps, line("See why the run left out ", link(words.Count(len(gaps), "part"), gaps[0].File),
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
