// Package goals judges a run against the thirteen goals.
package goals

import (
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// RulesEdition counts the changes of a rule, so that a pruned run's signed verdicts can be told from today's.
const RulesEdition = 2

// All are the goals, in order.
// Each goal notes what it finds on a judge, and returns the sentence for when all is well.
var All = []struct {
	Title string
	judge func(*judge) string
}{
	{"A person owns every merge", personOwnsMerge},
	{"Kept tests ran before review", keptTestsRan},
	{"CVE evidence is differential", evidenceIsDifferential},
	{"Self-verification came first", selfcheckCameFirst},
	{"Tests ran sealed", testsRanSealed},
	{"Accepted tests are attested", acceptedAreAttested},
	{"Every advisory was attempted", advisoriesAttempted},
	{"The run shows what a diff does not", findingsHaveEvidence},
	{"The packet is timely", packetIsTimely},
	{"Numbers are traceable", numbersAreTraceable},
	{"Tests are strong", testsAreStrong},
	{"Pipeline gaps are stated", pipelineGapsStated},
	{"Every behaviour is accounted for", behavioursAccounted},
}

// Assess judges a run against the thirteen goals. docs/goals.md has the rules.
func Assess(run *runs.Run, verification runs.Verification) runs.Assessment {
	switch {
	case verification.Pruned && len(run.Pruned.Goals) == len(All):
		return assessPruned(run, verification)
	case run.Carried != nil:
		return assessCarried(run, verification)
	case run.Record.Args.Check:
		return assessCheck()
	}
	var assessment runs.Assessment
	for i, goal := range All {
		j := &judge{run: run, verification: verification, evidence: []string{}}
		sentence := goal.judge(j)
		if j.judged == 0 { // the work that was left undone might have given it something to judge
			j.needWholeRun()
		}
		verdict, measurement := j.conclude(sentence)
		assessment.Goals = append(assessment.Goals, runs.Goal{
			ID: ID(i), Goal: goal.Title, Verdict: verdict, Measurement: measurement, Evidence: j.evidence,
		})
	}
	return assessment
}

func assessCheck() (assessment runs.Assessment) {
	for i, goal := range All {
		assessment.Goals = append(assessment.Goals, runs.Goal{
			ID: ID(i), Goal: goal.Title, Verdict: runs.NotMeasured, Evidence: []string{runs.RecordFile},
			Measurement: "This is the check of a change, and a goal is about a whole repository.",
		})
	}
	return assessment
}

// GoalIDs lists G1 to G13.
func GoalIDs() []string {
	ids := make([]string, len(All))
	for i := range ids {
		ids[i] = ID(i)
	}
	return ids
}

// ID names a goal by its place in All.
func ID(i int) string { return fmt.Sprintf("G%d", i+1) }

// A judge collects what one goal finds.
type judge struct {
	run          *runs.Run
	verification runs.Verification
	judged       int // how many things there were to judge
	failures     []string
	missing      []string
	evidence     []string
}

// A failure that the records prove stands, whatever else is missing.
func (j *judge) conclude(sentence string) (runs.Verdict, string) {
	switch {
	case len(j.failures) > 0:
		return runs.NotMet, words.Some(j.failures, " ")
	case len(j.missing) > 0:
		return runs.NotMeasured, words.Some(j.missing, " ")
	case j.judged == 0:
		return runs.NotApplicable, sentence
	}
	return runs.Met, sentence
}

func (j *judge) fail(format string, args ...any) {
	j.failures = append(j.failures, fmt.Sprintf(format, args...))
}

func (j *judge) unknown(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(j.missing, sentence) {
		j.missing = append(j.missing, sentence)
	}
}

// need cites a file if its record was loaded, and otherwise notes it as missing.
func (j *judge) need(file string, loaded bool) bool {
	switch {
	case loaded && !slices.Contains(j.evidence, file):
		j.evidence = append(j.evidence, file)
	case !loaded && j.run.Has(file):
		j.unknown("%s cannot be read.", file)
	case !loaded:
		j.unknown("%s is absent.", file)
	}
	return loaded
}

// needWholeRun is for what cannot be told from a part of the work.
func (j *judge) needWholeRun() {
	if undone := j.run.Record.Stopped; len(undone) > 0 {
		j.need(runs.RecordFile, true)
		j.unknown("The run was stopped at its deadline, with %s of its work undone.", words.Count(len(undone), "part"))
	}
}

// packages returns those in scope. A run that never listed them has not shown that there are none.
func (j *judge) packages() []*runs.Package {
	if len(j.run.Packages) == 0 {
		j.need(runs.WorklistFile, j.run.Worklist != nil)
	}
	return j.run.Packages
}

// tested returns the packages that tests are generated for.
func (j *judge) tested() []*runs.Package {
	return slices.DeleteFunc(slices.Clone(j.packages()), func(p *runs.Package) bool {
		return !figures.IsTested(j.run, p)
	})
}

// either picks the sentence for a goal with nothing to judge, or the one for a goal that is met.
func (j *judge) either(nothing, format string, args ...any) string {
	if j.judged == 0 {
		return nothing
	}
	return fmt.Sprintf(format, args...)
}
