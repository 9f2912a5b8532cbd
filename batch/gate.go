package batch

import (
	"errors"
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
	// Severity and Overdue are about the advisories that are open and not decided, which only a batch knows.
	Severity string `yaml:"severity,omitempty"`
	Overdue  bool   `yaml:"overdue,omitempty"`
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
	if !slices.Contains([]runs.Severity{"", runs.Critical, runs.High, runs.Medium, runs.Low}, runs.Severity(g.Severity)) {
		return fmt.Errorf("there is no severity %q; name critical, high, medium or low", g.Severity)
	}
	for _, name := range names(slices.Concat(g.Require, g.NoRegression)) {
		if name != "ALL" && !slices.Contains(report.GoalIDs(), name) {
			return fmt.Errorf("there is no goal %s; name G1 to G13, or all", name)
		}
	}
	return nil
}

// CheckGate also refuses a gate on deadlines in a fleet that has none.
func (f *Fleet) CheckGate() error {
	if f.Gate.Overdue && f.FixWithin == (Deadlines{}) {
		return errors.New("nothing can be overdue without fix_within in the fleet file")
	}
	return f.Gate.Check()
}

// Misses says how the run in dir fails the gate. A goal that was not measured is not met.
func (g Gate) Misses(dir string) []string { return g.MissesUnder(evidence.Policy{}, dir) }

// MissesUnder is Misses for a reader who trusts only some signers.
func (g Gate) MissesUnder(policy evidence.Policy, dir string) []string {
	return g.misses(policy, dir, nil)
}

// Misses says how a repository's run in the batch fails the fleet's gate. The batch believes its own key beside the trusted ones.
func (b *Batch) Misses(entry runs.Entry) []string {
	return b.Fleet.Gate.misses(b.past.Policy(), filepath.Join(b.Runs, entry.Repository, entry.Run), entry.Formerly)
}

func (g Gate) misses(policy evidence.Policy, dir string, formerly []string) []string {
	if len(g.Require)+len(g.NoRegression) == 0 {
		return nil
	}
	run := runs.Examine(dir)
	verification := policy.Verify(run)
	digest := report.DigestOf(run, verification)
	name := digest.Repository
	if digest.Doubt != "" {
		return []string{fmt.Sprintf("%s: its evidence does not verify, so it shows no goal to be met: %s", name, digest.Doubt)}
	}
	var before *report.Digest
	if len(g.NoRegression) > 0 {
		before = baseline(policy, dir, digest, formerly)
	}
	var misses []string
	for i, goal := range report.Assess(run, verification).Goals {
		switch {
		case before != nil && includes(g.NoRegression, goal.ID) && digest.RegressedSince(*before, i):
			misses = append(misses, fmt.Sprintf("%s: %s was met, and is %s. %s", name, goal.ID, goal.Verdict, goal.Measurement))
		case includes(g.Require, goal.ID) && (goal.Verdict == runs.NotMet || goal.Verdict == runs.NotMeasured):
			misses = append(misses, fmt.Sprintf("%s: %s is %s. %s", name, goal.ID, goal.Verdict, goal.Measurement))
		}
	}
	return misses
}

// baseline asks the model which run came before. It reads back only as far as a batch's run that can be the answer.
func baseline(policy evidence.Policy, dir string, run report.Digest, formerly []string) *report.Digest {
	dir, _ = filepath.Abs(dir) // it has just been read
	root, history := filepath.Dir(filepath.Dir(dir)), []report.Digest{run}
reading:
	for _, name := range append([]string{filepath.Base(filepath.Dir(dir))}, formerly...) {
		for stub := range runs.History(root, name) {
			if !stub.Started.Before(run.Started) {
				continue
			}
			earlier := runs.Examine(stub.Dir)
			d := report.DigestOf(earlier, policy.Verify(earlier))
			d.Repository = run.Repository
			if history = append(history, d); d.Batch != "" && d.Summary.Status == runs.Finished {
				break reading
			}
		}
	}
	return report.NewEstate(history, report.View{Now: run.Started}).Baseline(run)
}
