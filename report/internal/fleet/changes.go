package fleet

import (
	"fmt"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/runs"
)

// Regressed reports whether a goal went from met to a verdict that no longer shows it.
func Regressed(before, after runs.Verdict) bool {
	return before == runs.Met && (after == runs.NotMet || after == runs.NotMeasured)
}

// RegressedSince reports whether a goal, by its place in GoalIDs, has regressed since an earlier run.
// Earlier versions could meet G11 without a verdict from the repository's suite. That today's measure cannot tell
// is therefore no regression from such a run. A proven miss is one.
func (d Digest) RegressedSince(before Digest, goal int) bool {
	if goal == goals.Strength && measureChanged(before, d) && d.Verdicts[goal] == runs.NotMeasured && !d.Summary.Stopped {
		return false
	}
	return Regressed(before.Verdicts[goal], d.Verdicts[goal])
}

func measureChanged(before, after Digest) bool {
	return before.Summary.Catch.Measured == 0 && before.Summary.Strength.Valid > 0 && after.Summary.Catch.Measured > 0
}

// strengthChanges compares like with like, and never a run that was stopped.
func strengthChanges(before, after Digest) []Line {
	was, is := before.Summary, after.Summary
	told := func(c figures.Catch) string {
		if !c.Known() {
			return "unknown"
		}
		return c.Shares("the patch") + figures.Bracketed(c.Doubts())
	}
	switch old, now := was.Strength, is.Strength; {
	case was.Stopped || is.Stopped:
	case measureChanged(before, after):
		return []Line{line("The measure changed: that run scored only what generated tests reach, so the two do not " +
			"compare.")}
	case was.Catch.Measured > 0 || is.Catch.Measured > 0:
		if told(was.Catch) != told(is.Catch) {
			return []Line{line("What your tests catch was ", told(was.Catch), ". It is now ", told(is.Catch), ".")}
		}
	case old.Score() != "" && now.Score() != "" && (old.Score() != now.Score() || old.Reach() != now.Reach()):
		return []Line{line("The score went from ", old.Score(), " on ", old.Reach(), " of sites to ",
			now.Score(), " on ", now.Reach(), ".")}
	}
	return nil
}

// Changes says how a run differs from the repository's previous one.
func Changes(before, after Digest) []Line {
	if !before.Verifies() {
		return []Line{line("That run's evidence does not verify, so nothing is compared with it.")}
	}
	var said []Line
	if before.Head != after.Head && before.Head != "" && after.Head != "" {
		said = append(said, line("The commit moved from ", code(before.Head), " to ", code(after.Head), "."))
	}
	said = append(said, advisoryChanges(before, after)...)
	said = append(said, strengthChanges(before, after)...)
	for i, goal := range goals.All {
		name := fmt.Sprintf(" G%d, %s, ", i+1, goal.Title)
		switch was, is := before.Verdicts[i], after.Verdicts[i]; {
		case after.RegressedSince(before, i):
			said = append(said, line(Span{Text: "regression", Tone: Bad}, name, "was met and is ", is, "."))
		case i == goals.Strength && was != is && measureChanged(before, after):
			said = append(said, line(name[1:], "was ", was, " by the earlier measure, and is ", is, " by today's."))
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
