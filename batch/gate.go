package batch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// A Gate names goals, such as G11, or "all".
type Gate struct {
	Require      []string `yaml:"require,omitempty"`
	NoRegression []string `yaml:"no_regression,omitempty"`
}

// names also reads "G1, g5" as two goals.
func names(list []string) []string {
	return strings.Fields(strings.ToUpper(strings.ReplaceAll(strings.Join(list, " "), ",", " ")))
}

func includes(list []string, goal string) bool {
	return slices.Contains(names(list), goal) || slices.Contains(names(list), "ALL")
}

// Check refuses a goal that does not exist, which could never fail.
func (g Gate) Check() error {
	for _, name := range names(slices.Concat(g.Require, g.NoRegression)) {
		if name != "ALL" && !slices.Contains(report.GoalIDs(), name) {
			return fmt.Errorf("there is no goal %s; name G1 to G13, or all", name)
		}
	}
	return nil
}

// Misses says how the run in dir fails the gate. A goal that was not measured is not met.
func (g Gate) Misses(dir string) []string {
	if len(g.Require)+len(g.NoRegression) == 0 {
		return nil
	}
	run := runs.Examine(dir)
	verification := evidence.Verify(run, nil)
	name := run.Record.Repository
	if verification.Trust == runs.Broken {
		return []string{name + ": its evidence is broken, so it shows no goal to be met"}
	}
	var before []runs.Goal
	if len(g.NoRegression) > 0 {
		before = goalsBefore(run)
	}
	var misses []string
	for i, goal := range report.Assess(run, verification).Goals {
		switch {
		case before != nil && includes(g.NoRegression, goal.ID) && report.Regressed(before[i].Verdict, goal.Verdict):
			misses = append(misses, fmt.Sprintf("%s: %s was met, and is %s. %s", name, goal.ID, goal.Verdict, goal.Measurement))
		case includes(g.Require, goal.ID) && (goal.Verdict == runs.NotMet || goal.Verdict == runs.NotMeasured):
			misses = append(misses, fmt.Sprintf("%s: %s is %s. %s", name, goal.ID, goal.Verdict, goal.Measurement))
		}
	}
	return misses
}

// goalsBefore judges the repository's previous run that is signed and unbroken. It is nil if there is none.
func goalsBefore(run *runs.Run) []runs.Goal {
	dir, _ := filepath.Abs(run.Dir) // it has just been read
	for stub := range runs.History(filepath.Dir(filepath.Dir(dir)), filepath.Base(filepath.Dir(dir))) {
		if stub.Signed && stub.Started.Before(run.Record.Started) {
			previous := runs.Examine(stub.Dir)
			if verification := evidence.Verify(previous, nil); verification.Trust != runs.Broken {
				return report.Assess(previous, verification).Goals
			}
		}
	}
	return nil
}
