// Package check words what a change brings, for a reviewer and for a forge, and judges it by a gate.
package check

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/fleet"
	"github.com/fleetproof/fleetproof/runs"
)

// A Report is a check's findings under the decisions that hold.
type Report struct {
	Repository string `json:"repository"`
	Head       string `json:"head"`
	Base       string `json:"base"`
	// Failure says why the check did not finish. It then knows nothing.
	Failure string `json:"failure,omitempty"`
	// Change has its findings worst first, and without the Decided ones.
	runs.Change
	Decided     int      `json:"decided"`
	Misses      []string `json:"missed_gates"`
	Uncommitted bool     `json:"uncommitted,omitempty"`
}

// Of takes a run that is a check.
func Of(run *runs.Run, decisions []fleet.Decision, gate Gate, now time.Time) Report {
	record := run.Record
	r := Report{Repository: record.Repository, Head: record.Head, Base: record.Base, Uncommitted: record.Args.Worktree}
	if run.Change == nil || run.Status() != runs.Finished {
		r.Failure = cmp.Or(record.Error, "it did not finish")
		return r
	}
	r.Change = *run.Change
	r.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f runs.ChangeFinding) bool {
		return slices.ContainsFunc(decisions, func(d fleet.Decision) bool { return r.decides(d, f, now) })
	})
	r.Decided = len(run.Change.Findings) - len(r.Findings)
	slices.SortStableFunc(r.Findings, func(a, b runs.ChangeFinding) int { return weight(b) - weight(a) })
	r.Misses = gate.misses(r)
	return r
}

// decides is never true of a malicious package.
func (r Report) decides(d fleet.Decision, f runs.ChangeFinding, now time.Time) bool {
	names := []string{idOf(f)}
	if f.Advisory != nil {
		names = append([]string{f.Advisory.ID}, f.Advisory.Aliases...)
	}
	named := func(in []string, name string) bool {
		return slices.ContainsFunc(in, func(other string) bool { return strings.EqualFold(other, name) })
	}
	return named(names, d.Subject()) && now.Before(d.Until.AddDate(0, 0, 1)) && !isMalicious(f) &&
		(len(d.Repositories) == 0 || named(d.Repositories, r.Repository))
}

// idOf is the id by which a decision names a finding, if one can.
func idOf(f runs.ChangeFinding) string {
	if f.Class == "" {
		return ""
	}
	return fleet.Finding{Class: f.Class, Package: f.Package, Subject: f.Subject}.ID()
}

func isMalicious(f runs.ChangeFinding) bool { return f.Advisory != nil && f.Advisory.Malicious }

func severityOf(f runs.ChangeFinding) runs.Severity {
	if f.Advisory == nil || !slices.Contains(severities, f.Advisory.Severity) {
		return runs.Unrated
	}
	return f.Advisory.Severity
}

var severities = []runs.Severity{runs.Critical, runs.High, runs.Medium, runs.Low}

// kinds are in the order in which they are told.
var kinds = []runs.ChangeKind{
	runs.KindAccess, runs.KindAdvisory, runs.KindTests, runs.KindDefect, runs.KindBehaviour, runs.KindPipeline, runs.KindStrength,
}

func weight(f runs.ChangeFinding) int {
	const perKind, aboveAll = 100, 1000
	points := -perKind * slices.Index(kinds, f.Kind)
	switch {
	case isMalicious(f):
		return aboveAll
	case f.Advisory != nil:
		return points + severityOf(f).Rank()
	case f.Unbuilt:
		return points + 1
	}
	return points
}

func (r Report) of(kind runs.ChangeKind) []runs.ChangeFinding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f runs.ChangeFinding) bool { return f.Kind != kind })
}
