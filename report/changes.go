package report

import (
	"fmt"

	"github.com/fleetproof/fleetproof/runs"
)

// Regressed reports whether a goal went from met to a verdict that no longer shows it.
func Regressed(before, after runs.Verdict) bool {
	return before == runs.Met && (after == runs.NotMet || after == runs.NotMeasured)
}

// changes says how a run differs from the repository's previous one.
func changes(before, after Digest) []Line {
	if !before.verifies() {
		return []Line{line("That run's evidence does not verify, so nothing is compared with it.")}
	}
	var said []Line
	if before.Head != after.Head && before.Head != "" && after.Head != "" {
		said = append(said, line("The commit moved from ", code(before.Head), " to ", code(after.Head), "."))
	}
	said = append(said, advisoryChanges(before, after)...)
	was, is := before.Summary.Strength, after.Summary.Strength
	if !before.Summary.Stopped && !after.Summary.Stopped && was.Score() != "" && is.Score() != "" && (was.Score() != is.Score() || was.Reach() != is.Reach()) {
		said = append(said, line("The score went from ", was.Score(), " on ", was.Reach(), " of sites to ", is.Score(), " on ", is.Reach(), "."))
	}
	for i, goal := range goals {
		name := fmt.Sprintf(" G%d, %s, ", i+1, goal.title)
		switch was, is := before.Verdicts[i], after.Verdicts[i]; {
		case Regressed(was, is):
			said = append(said, line(Span{Text: "regression", Tone: Bad}, name, "was met and is ", is, "."))
		case was == runs.NotMet && is == runs.Met:
			said = append(said, line(Span{Text: "recovered", Tone: Good}, name, "is met."))
		}
	}
	if len(said) == 0 {
		return []Line{line("No change in the commit, the advisories or the score, and no goal regressed.")}
	}
	return said
}

// advisoryChanges never calls an advisory gone because a lookup failed.
func advisoryChanges(before, after Digest) []Line {
	if !before.lookedUpAll() || !after.lookedUpAll() {
		return []Line{line("Advisories cannot be compared, since one of the two runs did not look them all up.")}
	}
	var said []Line
	missingFrom := func(these, those Digest, label Span) {
		for _, advisory := range these.Advisories {
			if !those.has(advisory.ID) {
				said = append(said, line(label, " ", advisory.ID, " in ", advisory.Package, "."))
			}
		}
	}
	missingFrom(after, before, Span{Text: "new", Tone: Bad})
	missingFrom(before, after, Span{Text: "gone", Tone: Good})
	return said
}
