package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// Story tells what a run did and found. It works on a run at any stage.
// previous is the run before it, or nil. The digest has no Page yet.
func Story(run *runs.Run, verification runs.Verification, previous *Digest) (Document, Digest) {
	assessment := Assess(run, verification)
	digest := digestOf(run, verification, assessment)
	d := Document{Title: Title(run)}
	d.add("outcome", "Outcome", outcomeBlocks(run, digest.Summary, verification)...)
	if previous != nil && previous.Repository == digest.Repository && !previous.Started.After(digest.Started) && (previous.Batch != "" || digest.Batch == "") {
		d.add("changes", "Since the run of "+moment(previous.Started), Block{List: changes(*previous, digest)})
	}
	if run.Idle() {
		return quietStory(d, run, verification, assessment), digest
	}
	d.add("review", "Proposed for review", fromSource(run, reviewBlocks(run.Tested())...)...)
	d.add("about", "About this run", append([]Block{about(run)}, replayBlocks(run)...)...)
	if run.Carried == nil && run.Pruned == nil {
		addWork(&d, run)
	} else {
		d.add("base", "Against the base", baseBlocks(run)...)
		d.add("findings", "Findings", keptFindings(run)...)
		d.add("dependencies", "Dependencies", inventoryBlocks(run)...)
		d.add("advisories", "Advisories", advisoryBlocks(run)...)
	}
	d.add("goals", "Goals", goalTable(assessment, run.Recorded))
	d.add("evidence", "Evidence", evidenceBlocks(verification)...)
	d.add("files", "Files, by reader", append(catalogueBlocks(run), prunedFiles(run))...)
	return d, digest
}

// outcomeBlocks starts with the headline, unless something is more urgent.
func outcomeBlocks(run *runs.Run, s Summary, verification runs.Verification) []Block {
	headline, rest := catchBlocks(run), []Block{paragraph(byHand(run)), paragraph(provenance(run))}
	rest = append(rest, paragraph(findingsOutcome(run, s)))
	blocks := slices.Concat(headline, rest)
	if len(run.Damage) > 0 || s.Status != runs.Finished || s.Stopped || s.Exposure.Malicious+s.FailingTests > 0 {
		blocks = slices.Concat(rest, headline)
	}
	return append(blocks, paragraph(reuseOf(run).sentence()), Block{List: nextSteps(run, verification)})
}

// addWork adds the sections about what the stages did.
func addWork(d *Document, run *runs.Run) {
	d.add("base", "Against the base", baseBlocks(run)...)
	d.add("decisions", "Decisions", decisions(run))
	d.add("actions", "Actions", actions(run)...)
	leftOut := gapBlocks(gapsOf(run))
	if run.Worklist != nil {
		leftOut = append(leftOut, exclusions("Entries of the commit that were not read", run.Worklist.Omitted))
	}
	d.add("gaps", "What was left out", leftOut...)
	d.add("dependencies", "Dependencies", inventoryBlocks(run)...)
	d.add("advisories", "Advisories", advisoryBlocks(run)...)
	d.add("pipeline", "Pipeline", pipelineBlocks(run)...)
	for i, p := range run.Packages {
		title, lead := "Tests for "+p.Package, packageLead(p)
		if !isOwn(run, p) {
			title, lead = "The dependency "+p.Package, dependencyLead(p)
		}
		if packet := p.Path(runs.PacketTextFile); run.Has(packet) {
			lead = line(lead, " This part stands alone as ", link("the review packet", packet), ".")
		}
		var headline Line
		if len(ownCode(run)) > 1 { // otherwise it is the run's
			headline = packageHeadline(p)
		}
		if isOwn(run, p) || p.Proofs != nil || p.Usage != nil && p.Change != runs.ChangeNone {
			d.add(fmt.Sprintf("package-%d", i+1), title, append([]Block{paragraph(headline), paragraph(lead)}, packageBlocks(run, p)...)...)
		}
	}
	d.add("reuse", "Reused from earlier runs", reuseBlocks(reuseOf(run))...)
	d.add("stages", "Stage by stage", stageTable(run))
}

// Title names a run.
func Title(run *runs.Run) string {
	title := cmp.Or(run.Record.Repository, "Unnamed repository")
	if run.Record.Head != "" {
		title += " at " + ShortCommit(run.Record.Head)
	}
	return title
}

// Outcome is the run's result in a few sentences.
func Outcome(run *runs.Run) Line {
	s := Summarize(run)
	if s.Catch.Measured == 0 {
		return findingsOutcome(run, s)
	}
	return line(findingsOutcome(run, s), " ", s.Catch.headline(thisPatch))
}

// findingsOutcome is the outcome without the headline. A run that has none gives the score of its generated tests.
func findingsOutcome(run *runs.Run, s Summary) Line {
	var outcome Line
	switch {
	case len(run.Damage) > 0:
		outcome = line(Span{Text: "Damaged.", Tone: Bad}, " ", code(run.Damage[0].File), ": ", run.Damage[0].Detail, ". ")
	case s.Status == runs.Failed:
		outcome = line(Span{Text: "Failed.", Tone: Bad}, " ", strings.TrimSuffix(run.Record.Error, "."), ". ")
	case s.Status == runs.Incomplete:
		outcome = line(Span{Text: "Incomplete.", Tone: Unknown}, " The run was stopped, or is still going. ")
	}
	outcome = line(outcome, maliciousSentence(run), failingSentence(run.Carried == nil, run.Tested().Packages...), exposureSentence(run, s.Exposure), partialSentence(run))
	if s.Exposure.OldData != "" {
		outcome = line(outcome, " ", Span{Text: "The advisory data " + isOld(s.Exposure.OldData) + ".", Tone: Unknown}, " It is of ", s.Exposure.OldData, ".")
	}
	for p, draft := range leftBehind(run) {
		if draft.Status == runs.VEXFixed {
			outcome = line(outcome, " A test proves that the upgrade of ", code(p.Package), " fixes ", link(draft.ID, p.Path(runs.ProofsFile)), ".")
		}
	}
	if s.Deferred > 0 {
		outcome = line(outcome, " For ", Count(s.Deferred, "advisory"), " the attempt at a proof is deferred.")
	}
	if s.Catch.Measured > 0 {
		return outcome
	}
	if s.Strength.Valid > 0 && s.Carried {
		outcome = line(outcome, " In that run, ", strings.Replace(s.Strength.sentence(), "The", "the", 1))
	} else if s.Strength.Valid > 0 {
		outcome = append(outcome, line(" ", s.Strength.sentence())...)
	}
	return outcome
}

func exposureSentence(run *runs.Run, e Exposure) Line {
	switch {
	case lostSource(run) != "":
		return line("Advisories and tests are unknown, because ", lostSource(run), ". Restore that folder, or wait for the next batch.")
	case !e.Known && run.Lookup != nil && run.Lookup.Error != "":
		return line("Advisories are unknown, because ", link("the lookup", runs.LookupFile), " failed: ", run.Lookup.Error, ".")
	case !e.Known && foreignIntake(run).WithAdvisories != nil:
		intake := foreignIntake(run)
		return line("By the run's ", link("own index", runs.IndexFile), ", ", *intake.WithAdvisories, " of ", Count(intake.Rows, "package"), " have advisories.")
	case !e.Known:
		return line("Advisories are unknown: no lookup is recorded.")
	case e.Partial && e.Open == 0:
		return line("Advisories are unknown: the part of ", link("the dependency graph", run.Cite(runs.WorklistFile)), " that could be looked up has none that is open.")
	}
	sentence := line("The repository has ", link(e.String(), runs.LookupFile), ".")
	if e.Affected > 0 {
		sentence = line(sentence, " Its code uses symbols named in ", Count(e.Affected, "advisory"), ".")
	}
	if e.Proved > 0 {
		sentence = line(sentence, " Tests prove ", Count(e.Proved, "advisory"), " in a version that it uses.")
	}
	return sentence
}

func nextSteps(run *runs.Run, verification runs.Verification) []Line {
	var steps []Line
	if verification.Trust == runs.Broken {
		problem := verification.Problems[0]
		steps = append(steps, line(Span{Text: "Do not rely on this run.", Tone: Bad}, " ", code(problem.File), " ", problem.Detail, "."))
	}
	if run.Pruned != nil {
		return steps
	}
	return append(steps, fromSource(run, Block{List: workForTheTeam(run.Tested(), run.Carried == nil)})[0].List...)
}

// workForTheTeam asks about changes of behaviour only while they are news.
func workForTheTeam(run *runs.Run, isNews bool) []Line {
	var malicious, failing, steps, fixes, patches []Line
	if run.Pipeline != nil {
		if n := count(run.Pipeline.Gaps, func(gap runs.PipelineGap) bool { return gap.Kind == runs.PipelineUntrusted }); n > 0 {
			steps = append(steps, line("Correct ", link(Count(n, "place"), runs.PipelineFile), " where CI may run a stranger's code with the repository's rights."))
		}
	}
	for _, p := range run.Packages {
		if len(findingsOf(p, runs.ClassSuspicious)) > 0 && !isOwn(run, p) {
			malicious = append(malicious, line(Span{Text: "Malicious.", Tone: Bad}, " See ", link("the report", p.Path(runs.TriageFile)), " on ", code(p.Package), "."))
		} else if affected := count(p.Drafts(), func(x runs.Exposure) bool { return x.Status == runs.VEXAffected }); affected > 0 {
			steps = append(steps, line("Move off ", code(p.Package+" "+p.Version), ": the code uses symbols named in ",
				link(Count(affected, "advisory"), p.Path(runs.ExposuresFile)), "."))
		} else if unanalysed := count(p.Drafts(), func(x runs.Exposure) bool { return x.Unanalysed }); unanalysed > 0 && p.Reachable != runs.NotReachable {
			steps = append(steps, line("Move off ", code(p.Package+" "+p.Version), ": the code could not be analysed, so ",
				link(Count(unanalysed, "advisory"), p.Path(runs.ExposuresFile)), " may affect it."))
		}
		if tests := findingsOf(p, runs.ClassFailingTest); len(tests) > 0 {
			failing = append(failing, line("Look at ", link(Count(len(tests), "failing test"), p.Path(runs.TriageFile)), " of ", code(p.Package), "."))
		}
		if changed := findingsOf(p, runs.ClassBehaviour); len(changed) > 0 && run.Record.Base != "" && isNews {
			fixes = append(fixes, line("Confirm ", link(Count(len(changed), "change"), p.Path(runs.TriageFile)), " of behaviour in ", code(p.Package), "."))
		}
		if defects := findingsOf(p, runs.ClassDefect); len(defects) > 0 {
			fixes = append(fixes, line("Look at ", link(Count(len(defects), "possible defect"), p.Path(runs.TriageFile)), " in ", code(p.Package), "."))
		}
		if slices.ContainsFunc(run.Reviews, func(r runs.Review) bool {
			return r.Acceptance != nil && (r.Destination == runs.ToRepository) == p.FirstParty()
		}) {
			continue // a person has decided
		}
		if patch := p.Path(runs.PatchFile); len(p.Accepted()) > 0 && run.Has(patch) {
			patches = append(patches, line("Review the patch of ", link(Count(len(p.Accepted()), "test"), patch), " for ", code(p.Package), gainClause(p), "."))
		} else if len(p.Accepted()) > 0 && p.Packet != nil {
			patches = append(patches, line("Ask for the patch of ", Count(len(p.Accepted()), "accepted test"), " for ", code(p.Package), ": it is absent from this folder."))
		}
	}
	steps = slices.Concat(malicious, failing, steps, fixes, patches)
	if gaps := gapsOf(run); len(gaps) > 0 {
		steps = append(steps, line("See why the run left out ", link(Count(len(gaps), "part"), gaps[0].file), " of the repository."))
	}
	return steps
}

func gainClause(p *runs.Package) string {
	gain := strengthOf(p).Gain
	if isMeasured(p) {
		gain = patchGain(p)
	}
	if gain > 0 {
		return fmt.Sprintf(": it catches %s that the existing suite misses", Count(gain, "mutant"))
	}
	return ""
}

func gapBlocks(gaps []citedGap) []Block {
	var blocks []Block
	for _, gap := range gaps {
		blocks = append(blocks, paragraph(Span{Text: gap.Subject, Code: true, File: gap.file}), Block{Listing: &Listing{Text: gap.Reason}})
	}
	return blocks
}
