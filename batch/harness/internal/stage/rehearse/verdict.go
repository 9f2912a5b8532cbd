package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// judge builds and tests an upgraded copy. Only what worked without the upgrade can count against it, or for it.
func (r *rehearser) judge(ctx context.Context, c *Copy, before *baseline, record *runs.Rehearsal) error {
	after, runners, err := r.survey(ctx, c, before.packageType)
	if err != nil {
		return err
	}
	record.Unchecked = before.unchecked()
	for _, part := range slices.Sorted(maps.Keys(after.unbuilt)) {
		if _, known := before.unbuilt[part]; !known {
			record.Verdict, record.Reason = runs.UpgradeBreaksBuild, part+": "+after.unbuilt[part]
			return nil
		}
	}
	if after.built < before.built {
		record.Verdict = runs.UpgradeBreaksBuild
		record.Reason = cmp.Or(strings.Join(slices.Sorted(maps.Values(after.unbuilt)), "\n"), "less of the code builds")
		return nil
	}
	for _, g := range inOrder(before.groups) {
		if err := r.compare(ctx, g, before, runners[g], record); err != nil || record.Verdict != "" {
			return err
		}
	}
	switch {
	case len(record.Own.Broken) > 0:
		record.Verdict = runs.UpgradeBreaksTests
	case len(record.Generated.Broken) > 0:
		record.Verdict = runs.UpgradeChangesResults
	case record.Own.Passed+record.Generated.Passed == 0:
		record.Verdict = runs.UpgradeBuilds
	default:
		record.Verdict = runs.UpgradePasses
	}
	return nil
}

// compare runs a group on the upgraded copy, and again if a test no longer passes. tests is nil if the copy lacks the group.
func (r *rehearser) compare(ctx context.Context, g group, base *baseline, tests *runner, record *runs.Rehearsal) error {
	before, unaffected := base.groups[g], tests != nil && base.unaffected(tests)
	tally := map[bool]*runs.TestsAfter{true: &record.Generated, false: &record.Own}[g.generated]
	passed := passing(before)
	if tally.Unjudged += len(before.Outcomes) - len(passed); len(passed) == 0 {
		return nil
	}
	r.env.Progress(fmt.Sprintf("%s: the %s of %s", subjectOf(record.Asked), g.kind(), g.name))
	var first, second mutation.WholeRun
	var err error
	var origin *runs.Origin
	if tests != nil {
		first, origin, err = r.firstRun(ctx, tests, before.Hung)
		if second = first; err == nil && first.Unbuilt == "" && !passesAll(first, before) {
			second, _, err = tests.run(ctx, before.Hung)
			r.log += fmt.Sprintf("=== %s: the %s of %s\n%s\n", subjectOf(record.Asked), g.kind(), g.name, stage.Log(second.Output, true))
		}
	}
	if first.Unbuilt != "" && !g.generated {
		record.Verdict, record.Reason = runs.UpgradeBreaksBuild, "the tests of "+g.name+": "+first.Unbuilt
		return err
	}
	for _, test := range passed {
		switch once, twice := first.Outcomes[test] == runs.Pass, second.Outcomes[test] == runs.Pass; {
		case once && twice && unaffected:
			tally.Unaffected++
		case once && twice:
			tally.Passed++
			noteReuse(record, origin)
		case once || twice:
			tally.Unjudged++
		case g.generated:
			tally.Broken = append(tally.Broken, runs.BrokenTest{Name: test, Said: r.env.Redact(whatItSaid(second, test))})
		default:
			tally.Broken = append(tally.Broken, runs.BrokenTest{Name: test})
		}
	}
	if first.FailsWhole && second.FailsWhole && !before.FailsWhole {
		tally.Broken = append(tally.Broken, runs.BrokenTest{Name: g.name})
	}
	return err
}

func passing(run mutation.WholeRun) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(run.Outcomes)), func(test string) bool { return run.Outcomes[test] != runs.Pass })
}

func passesAll(run, before mutation.WholeRun) bool {
	return (!run.FailsWhole || before.FailsWhole) &&
		!slices.ContainsFunc(passing(before), func(test string) bool { return run.Outcomes[test] != runs.Pass })
}

// whatItSaid is the end of a failure, where test runners put what was expected and what came.
func whatItSaid(run mutation.WholeRun, test string) string {
	const mostLines, longestLine = 12, 300
	lines := strings.Split(strings.TrimSpace(cmp.Or(run.Failures[test], run.Unbuilt, "it did not run")), "\n")
	lines = lines[max(0, len(lines)-mostLines):]
	for i, line := range lines {
		lines[i] = strings.ToValidUTF8(line[:min(len(line), longestLine)], "")
	}
	return strings.Join(lines, "\n")
}
