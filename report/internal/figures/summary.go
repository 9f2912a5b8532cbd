// Package figures computes from one run's records the figures that goals, stories and the fleet share.
package figures

import (
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A Summary is a run's headline figures.
type Summary struct {
	Status   runs.Status
	Exposure Exposure
	Strength Strength
	Offered  int // tests in the patches
	Defects  int
	Fixed    int  `json:",omitempty"` // advisories that an upgrade since the base is proved to fix
	Changes  int  `json:",omitempty"` // of behaviour, since the base
	Gaps     int  // parts that did not resolve or build
	Deferred int  `json:",omitempty"` // advisories that wait for an attempt at a proof
	Stopped  bool `json:",omitempty"` // at its deadline, with work undone
	Carried  bool // all but Exposure is from an earlier run
	// FailingTests counts the repository's own, without those that only miss something that the sandbox lacks.
	FailingTests int `json:",omitempty"`
	// Catch takes the place of Strength as the headline, in a run that has measured it.
	Catch Catch `json:",omitzero"`
	// Reuse says in a clause what was taken from earlier runs.
	Reuse string `json:",omitempty"`
}

// Summarize computes a run's headline figures.
func Summarize(run *runs.Run) Summary {
	s := Summary{Status: run.Status(), Exposure: ExposureOf(run), Carried: run.Carried != nil,
		Stopped: len(run.Record.Stopped) > 0, Deferred: deferredProofs(run)}
	tested := run.Tested()
	s.Strength, s.Gaps = StrengthOf(OwnCode(tested)...), len(GapsOf(tested))
	s.Catch, s.Reuse = CatchOfRun(tested), ReuseOf(run).Said().String()
	for _, draft := range LeftBehind(run) {
		if draft.Status == runs.VEXFixed {
			s.Fixed++
		}
	}
	for _, p := range run.Packages { // a quiet night has none, and so repeats no news
		s.Changes += len(FindingsOf(p, runs.ClassBehaviour))
	}
	for _, p := range tested.Packages {
		s.Offered += len(p.Accepted())
		s.Defects += len(FindingsOf(p, runs.ClassDefect))
		s.FailingTests += len(FindingsOf(p, runs.ClassFailingTest))
	}
	return s.asBeforePruning(run)
}

// String is the summary in one line, for a log.
func (s Summary) String() string {
	text := s.Exposure.Qualified() + ", "
	if s.Carried {
		text = s.Exposure.Qualified() + "; carried forward: "
	}
	if s.Catch.Measured > 0 {
		text = s.Catch.String() + "; " + text
	}
	if s.FailingTests > 0 {
		text = words.Count(s.FailingTests, "failing test") + " of its own; " + text
	}
	if s.Exposure.Malicious > 0 {
		text = "depends on a malicious package; " + text
	}
	if s.Stopped {
		text = "stopped at its deadline, so partial: " + text
	}
	text += words.Count(s.Offered, "test") + " offered"
	if s.Catch.Measured == 0 && s.Strength.Score() != "" {
		text += fmt.Sprintf(", score %s on %s of sites", s.Strength.Score(), s.Strength.Reach())
	}
	if s.Fixed > 0 {
		text += ", " + words.Count(s.Fixed, "advisory") + " proved fixed"
	}
	if s.Deferred > 0 {
		text += ", " + words.Count(s.Deferred, "proof") + " deferred"
	}
	if s.Changes > 0 {
		text += ", " + words.Count(s.Changes, "change") + " of behaviour"
	}
	if s.Defects > 0 {
		text += ", " + words.Count(s.Defects, "possible defect")
	}
	if s.Gaps > 0 {
		text += ", " + words.Count(s.Gaps, "part") + " left out"
	}
	if s.Reuse != "" {
		text += "; " + s.Reuse
	}
	return text
}

// OpenedRoutes names each route that lets in a caller whom the base refused.
func OpenedRoutes(packages ...*runs.Package) (routes []string) {
	for _, p := range packages {
		if p.Manifest == nil || p.Manifest.Comparison == nil {
			continue
		}
		for _, d := range p.Manifest.Comparison.Differences {
			if d.Verdict == runs.VerdictOpened {
				routes = append(routes, d.Symbol)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(routes)))
}

// CountIf returns how many of the items count.
func CountIf[T any](items []T, counts func(T) bool) int {
	n := 0
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}
