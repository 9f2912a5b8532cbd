package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// PruningRecord is what must outlive a run's bulky files. The caller adds those files.
func PruningRecord(run *runs.Run, verification runs.Verification) runs.Pruned {
	s := Summarize(run)
	return runs.Pruned{
		Rules: rulesEdition, Goals: Assess(run, verification).Goals,
		Figures: runs.Figures{
			Killed: s.Strength.Killed, Valid: s.Strength.Valid, Sites: s.Strength.Sites, SitesTotal: s.Strength.SitesTotal,
			Offered: s.Offered, Defects: s.Defects, Gaps: s.Gaps, Makers: makersOf(run),
		},
		Facts: &runs.PrunedFacts{
			Compared: s.Strength.Compared, BaselineKilled: s.Strength.BaselineKilled, MergedKilled: s.Strength.MergedKilled,
			Gain: s.Strength.Gain, Unscored: s.Strength.Unscored, Untested: untestedParts(run), CaughtUp: map[string][]runs.Goal{},
			Strengths: strengthsOf(run),
		},
	}
}

// asBeforePruning puts back the figures that rest on removed files.
func (s Summary) asBeforePruning(run *runs.Run) Summary {
	pruned := run.Tested().Pruned
	if pruned == nil {
		return s
	}
	f, facts := pruned.Figures, cmp.Or(pruned.Facts, &runs.PrunedFacts{})
	s.Offered, s.Defects, s.Gaps = f.Offered, f.Defects, f.Gaps
	s.Strength = Strength{
		Killed: f.Killed, Valid: f.Valid, Sites: f.Sites, SitesTotal: f.SitesTotal,
		Compared: facts.Compared, BaselineKilled: facts.BaselineKilled, MergedKilled: facts.MergedKilled, Gain: facts.Gain, Unscored: facts.Unscored,
	}
	return s
}

// forgotten reports whether the first release pruned the run that holds the test evidence, and so its findings.
func forgotten(run *runs.Run) bool {
	pruned := run.Tested().Pruned
	return pruned != nil && pruned.Facts == nil
}

// prunedProof stands for an attempt whose record the first release pruned.
const prunedProof = "pruned"

func proofWasPruned(run *runs.Run, p *runs.Package, advisory string) bool {
	// An attempt never changes once it is made, so one that is still on record holds.
	if p == nil || p.Attempt(advisory) != nil {
		return false
	}
	file := p.Path(runs.ProofsFile)
	removedFrom := func(r *runs.Run) bool { return r.Pruned != nil && r.Pruned.Files[file] != "" }
	return !run.Has(file) && (removedFrom(run) || removedFrom(run.Tested()))
}

// assessPruned gives the verdicts that were signed before the records were removed. Where a rule has changed since, it judges by what is left.
func assessPruned(run *runs.Run, verification runs.Verification) runs.Assessment {
	var assessment runs.Assessment
	for _, goal := range run.Pruned.Goals {
		assessment.Goals = append(assessment.Goals, judgedBeforePruning(goal))
	}
	if run.Pruned.Rules < rulesEdition {
		if goal, j := &assessment.Goals[strengthGoal], (&judge{run: run}); goal.Verdict != runs.NotMeasured {
			goal.Verdict, goal.Measurement = j.conclude(strongByFigures(j, Summarize(run).Strength))
			goal.Measurement = "Judged on the figures that were signed before pruning. " + goal.Measurement
		}
		withOwnLookup(&assessment.Goals[advisoryGoal], run)
	}
	return withSignaturesAsOfNow(assessment, verification)
}

func judgedBeforePruning(goal runs.Goal) runs.Goal {
	goal.Measurement, goal.Evidence = "Judged before pruning. "+goal.Measurement, []string{runs.PrunedFile}
	return goal
}

// withCaughtUp puts, among the goals of a pruned run, those that a quiet night's attempts had changed.
func withCaughtUp(assessment runs.Assessment, night *runs.Run) {
	for _, goal := range cmp.Or(night.Source.Pruned.Facts, &runs.PrunedFacts{}).CaughtUp[night.Record.RunID] {
		if i := slices.Index(GoalIDs(), goal.ID); i >= 0 {
			assessment.Goals[i] = judgedBeforePruning(goal)
		}
	}
}

// keptFindings shows what a pruned run found, without the work that led there.
func keptFindings(run *runs.Run) (blocks []Block) {
	if forgotten(run) {
		return []Block{paragraph(Span{Text: "unknown", Tone: Unknown}, " An earlier version of fleetproof removed them when it pruned the run.")}
	}
	if found := findingTable(run, &runs.Package{Triage: run.PipelineTriage}); found.Table != nil {
		blocks = append(blocks, Block{Heading: "The pipeline"}, found)
	}
	for _, p := range run.Packages {
		if found := findingTable(run, p); found.Table != nil {
			blocks = append(blocks, Block{Heading: p.Package}, found)
		}
	}
	return blocks
}

func prunedFiles(run *runs.Run) Block {
	if run.Pruned == nil {
		return Block{}
	}
	var files []Line
	for _, file := range slices.Sorted(maps.Keys(run.Pruned.Files)) {
		files = append(files, line(code(file)))
	}
	return fold("Pruned: "+Count(len(files), "file"), Block{List: files})
}
