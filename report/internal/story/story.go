// Package story tells one run: its story, its packets, its evidence and how a replay differs.
package story

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/fleet"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// Story tells what a run did and found. It works on a run at any stage.
// previous is the run before it, or nil. The digest has no Page yet.
func Story(run *runs.Run, verification runs.Verification, previous *fleet.Digest) (Document, fleet.Digest) {
	assessment := goals.Assess(run, verification)
	digest := fleet.DigestWith(run, verification, assessment)
	if run.Record.Args.Check {
		return checkStory(run, verification), digest
	}
	d := Document{Title: Title(run)}
	d.Add("outcome", "Outcome", outcomeBlocks(run, digest.Summary, verification)...)
	if previous != nil && previous.Repository == digest.Repository && !previous.Started.After(digest.Started) &&
		(previous.Batch != "" || digest.Batch == "") {
		d.Add("changes", "Since the run of "+words.Moment(previous.Started), Block{List: fleet.Changes(*previous, digest)})
	}
	if run.Idle() {
		return quietStory(d, run, verification, assessment), digest
	}
	d.Add("review", "Proposed for review", fromSource(run, reviewBlocks(run.Tested())...)...)
	d.Add("about", "About this run", append([]Block{about(run)}, replayBlocks(run)...)...)
	if run.Carried == nil && run.Pruned == nil {
		addWork(&d, run)
	} else {
		d.Add("base", "Against the base", baseBlocks(run)...)
		d.Add("findings", "Findings", keptFindings(run)...)
		d.Add("dependencies", "Dependencies", inventoryBlocks(run)...)
		d.Add("advisories", "Advisories", advisoryBlocks(run)...)
		d.Add("upgrades", "Upgrades", upgradeBlocks(run)...)
	}
	d.Add("goals", "Goals", goalTable(assessment, run.Recorded))
	d.Add("evidence", "Evidence", evidenceBlocks(verification)...)
	d.Add("files", "Files, by reader", append(catalogueBlocks(run), prunedFiles(run))...)
	return d, digest
}

// outcomeBlocks starts with the headline, unless something is more urgent.
// The reasons for the headline's doubts come after the next steps, so that those fit on a phone's first screen.
func outcomeBlocks(run *runs.Run, s figures.Summary, verification runs.Verification) []Block {
	catch := catchBlocks(run)
	headline, reasons := catch[:1], catch[1:]
	rest := []Block{paragraph(byHand(run)), paragraph(provenance(run)), paragraph(findingsOutcome(run, s))}
	blocks := slices.Concat(headline, rest)
	if len(run.Damage) > 0 || s.Status != runs.Finished || s.Stopped || s.Exposure.Malicious+s.FailingTests > 0 {
		blocks = slices.Concat(rest, headline)
	}
	if steps := nextSteps(run, verification); len(steps) > 0 {
		blocks = append(blocks, Block{Heading: "Next steps"}, Block{List: steps})
	}
	return append(append(blocks, reasons...), paragraph(figures.ReuseOf(run).Sentence()), paragraph(calendarNotice(run)))
}

// addWork adds the sections about what the stages did.
func addWork(d *Document, run *runs.Run) {
	d.Add("base", "Against the base", baseBlocks(run)...)
	d.Add("decisions", "Decisions", decisions(run))
	d.Add("actions", "Actions", actions(run)...)
	leftOut := gapBlocks(figures.GapsOf(run))
	if run.Worklist != nil {
		leftOut = append(leftOut, exclusions("Entries of the commit that were not read", run.Worklist.Omitted))
	}
	d.Add("gaps", "What was left out", leftOut...)
	d.Add("routes", "Routes", fleet.RouteBlocks(run)...)
	d.Add("environment", "Environment", environmentBlocks(run.Environment)...)
	d.Add("dependencies", "Dependencies", inventoryBlocks(run)...)
	d.Add("advisories", "Advisories", advisoryBlocks(run)...)
	d.Add("upgrades", "Upgrades", upgradeBlocks(run)...)
	d.Add("pipeline", "Pipeline", pipelineBlocks(run)...)
	for i, p := range run.Packages {
		title, lead := "Tests for "+p.Package, packageLead(p)
		if !figures.IsOwn(run, p) {
			title, lead = "The dependency "+p.Package, dependencyLead(p)
		}
		if packet := p.Path(runs.PacketTextFile); run.Has(packet) {
			lead = line(lead, " This part stands alone as ", link("the review packet", packet), ".")
		}
		var headline Line
		if len(figures.OwnCode(run)) > 1 { // otherwise it is the run's
			headline = packageHeadline(p)
		}
		if figures.IsOwn(run, p) || p.Proofs != nil || p.Usage != nil && p.Change != runs.ChangeNone {
			d.Add(packageSection(i), title,
				append([]Block{paragraph(headline), paragraph(lead)}, packageBlocks(run, p)...)...)
		}
	}
	d.Add("reuse", "Reused from earlier runs", reuseBlocks(figures.ReuseOf(run))...)
	d.Add("stages", "Stage by stage", stageTable(run))
}

// Title names a run.
func Title(run *runs.Run) string {
	title := cmp.Or(run.Record.Repository, "Unnamed repository")
	if run.Record.Head != "" {
		title += " at " + words.ShortCommit(run.Record.Head)
	}
	return title
}

// Outcome is the run's result in a few sentences.
func Outcome(run *runs.Run) Line {
	s := figures.Summarize(run)
	if s.Catch.Measured == 0 {
		return findingsOutcome(run, s)
	}
	return line(findingsOutcome(run, s), " ", s.Catch.Headline(figures.ThisPatch))
}

// findingsOutcome is the outcome without the headline. A run that has none gives the score of its generated tests.
func findingsOutcome(run *runs.Run, s figures.Summary) Line {
	var outcome Line
	switch {
	case len(run.Damage) > 0:
		outcome = line(Span{Text: "Damaged.", Tone: Bad}, " ", code(run.Damage[0].File), ": ", run.Damage[0].Detail, ". ")
	case s.Status == runs.Failed:
		outcome = line(Span{Text: "Failed.", Tone: Bad}, " The cause: ", strings.TrimSuffix(cmp.Or(run.Record.Error, "none is recorded"), "."), ". ")
	case s.Status == runs.Incomplete:
		outcome = line(Span{Text: "Incomplete.", Tone: Unknown}, " The run was stopped, or is still going. ")
	}
	outcome = line(outcome, maliciousSentence(run), failingSentence(run.Carried == nil, run.Tested().Packages...),
		exposureSentence(run, s.Exposure), partialSentence(run))
	if s.Exposure.OldData != "" {
		outcome = line(outcome, " ", Span{Text: "The advisory data " + figures.IsOld(s.Exposure.OldData) + ".",
			Tone: Unknown}, " It is of ", s.Exposure.OldData, ".")
	}
	for p, draft := range figures.LeftBehind(run) {
		if draft.Status == runs.VEXFixed {
			outcome = line(outcome, " A test proves that the upgrade of ", code(p.Package), " fixes ",
				link(draft.ID, p.Path(runs.ProofsFile)), ".")
		}
	}
	if s.Deferred > 0 {
		outcome = line(outcome, " For ", words.Count(s.Deferred, "advisory"), " the attempt at a proof is deferred.")
	}
	if s.Catch.Measured > 0 {
		return outcome
	}
	if s.Strength.Valid > 0 && s.Carried {
		outcome = line(outcome, " In that run, ", strings.Replace(s.Strength.Sentence(), "The", "the", 1))
	} else if s.Strength.Valid > 0 {
		outcome = append(outcome, line(" ", s.Strength.Sentence())...)
	}
	return outcome
}

func exposureSentence(run *runs.Run, e figures.Exposure) Line {
	switch {
	case figures.LostSource(run) != "":
		return line("Advisories and tests are unknown, because ", figures.LostSource(run),
			". Restore that folder, or wait for the next batch.")
	case !e.Known && run.Lookup != nil && run.Lookup.Error != "":
		return line("Advisories are unknown, because ", link("the lookup", runs.LookupFile), " failed: ", run.Lookup.Error,
			".")
	case !e.Known && foreignIntake(run).WithAdvisories != nil:
		intake := foreignIntake(run)
		return line("By the run's ", link("own index", runs.IndexFile), ", ", *intake.WithAdvisories, " of ",
			words.Count(intake.Rows, "package"), " have advisories.")
	case !e.Known:
		return line("Advisories are unknown: no lookup is recorded.")
	case e.Partial && e.Open == 0:
		return line("Advisories are unknown: the part of ", link("the dependency graph", run.Cite(runs.WorklistFile)),
			" that could be looked up has none that is open.")
	}
	sentence := line("The repository has ", cite(e.String(), runs.LookupFile, "advisories"), ".")
	if e.Affected > 0 {
		sentence = line(sentence, " Its code uses symbols named in ", words.Count(e.Affected, "advisory"), ".")
	}
	if e.Proved > 0 {
		sentence = line(sentence, " Tests prove ", words.Count(e.Proved, "advisory"), " in a version that it uses.")
	}
	return sentence
}

func gapBlocks(gaps []figures.CitedGap) []Block {
	var blocks []Block
	for _, gap := range gaps {
		blocks = append(blocks, paragraph(Span{Text: gap.Subject, Code: true, File: gap.File}),
			Block{Listing: &Listing{Text: gap.Reason}})
	}
	return blocks
}
