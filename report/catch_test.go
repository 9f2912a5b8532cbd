package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// measured gives the package the mutants that a strength counts. TestA kills those that the patch adds.
func measured(strength runs.Strength) func(*subject) {
	return func(s *subject) {
		m := &runs.Mutation{Strength: &strength, SitesTotal: strength.Sites}
		for i := range strength.Sites {
			mutant := runs.Mutant{
				ID: fmt.Sprintf("m%012x", i), File: fmt.Sprint("file", i%500), Line: i + 1, Before: "a + b", After: "a - b",
				Status: runs.NotTried, BaselineStatus: runs.Survived,
			}
			switch {
			case i < strength.Own:
				mutant.BaselineStatus = runs.Killed
			case i < strength.WithPatch:
				mutant.Status, mutant.KilledBy = runs.Killed, []string{"TestA"}
				m.Mutants, m.Killed, m.Valid = append(m.Mutants, mutant), m.Killed+1, m.Valid+1
				m.PerTest = map[string]runs.Kills{"TestA": {Killed: append(m.PerTest["TestA"].Killed, mutant.ID)}}
				continue
			case i >= strength.Sites-strength.Unknown:
				mutant.BaselineStatus = ""
			}
			m.Others = append(m.Others, mutant)
		}
		s.app.Mutation = m
	}
}

func subjectWith(changes ...func(*subject)) *subject {
	s := newSubject()
	for _, change := range changes {
		change(s)
	}
	return s
}

func catches(own, withPatch, unknown int) func(*subject) {
	return measured(runs.Strength{Sites: 1000, Own: own, WithPatch: withPatch, Unknown: unknown})
}

func sampled(own int) func(*subject) {
	sample := &runs.Sample{Of: 9000, Seed: "s1", Margin: 0.041}
	return measured(runs.Strength{Sites: 500, Own: own, WithPatch: own, Sample: sample})
}

func alsoHas(name string, changes ...func(*subject)) func(*subject) {
	return func(s *subject) {
		other := subjectWith(changes...).app
		other.Package, other.Folder = name, name
		s.Packages = append(s.Packages, other)
	}
}

func TestTheHeadlineNeverLooksBetterThanTheRecords(t *testing.T) {
	type changes = []func(*subject)
	rejected := func(s *subject) { s.app.Triage.Tests[0].Action = runs.TestWithheld.Because("rejected") }
	unbuilt := func(s *subject) { s.app.API.Gaps = []runs.Gap{{Subject: "app/db", Reason: "no compile\nmore"}} }
	bare := func(s *subject) { s.app.Mutation = &runs.Mutation{} }
	because := func(s *subject) {
		s.app.Mutation.Strength.Causes = []runs.Doubt{{Reason: "the suite needs a database", Mutants: 30}}
	}
	aside := func(s *subject) {
		s.app.Mutation.Baseline.SetAside = []runs.SetAsideTest{{Name: "TestNet", Why: runs.AsideHangs}}
	}
	for _, c := range []struct {
		changes        changes
		headline, page string
		g11            runs.Verdict
	}{
		{changes{catches(619, 789, 0)}, "61%, and 78% with this patch", "619 and 789 of 1000", runs.Met},
		{changes{catches(999, 999, 0)}, "99%", "999 of 1000", runs.Met},
		{changes{catches(1000, 1000, 0)}, "100%", "1000 of 1000", runs.Met},
		{changes{catches(500, 599, 0)}, "50%, and 59% with this patch", "The target is 60%", runs.NotMet},
		{changes{catches(500, 700, 0), rejected}, "50%", "the patch adds 0", runs.NotMet},
		{changes{catches(559, 559, 40), because}, "55% (40 mutants unknown)", "30 mutants is unknown, because the suite needs",
			runs.NotMet},
		{changes{catches(560, 560, 40), because}, "56% (40 mutants unknown)", "10 mutants is unknown, because of a cause",
			runs.NotMeasured},
		{changes{catches(700, 700, 0), aside}, "70% (1 test set aside)", "as hanging: `TestNet`",
			runs.Met},
		{changes{catches(700, 700, 0), unbuilt}, "70% (1 part not measured)", "`app/db`: no compile.", runs.NotMeasured},
		{changes{sampled(500)}, "99% (a sample of 500, ±5 points)", "all 9000 mutants would have", runs.Met},
		{changes{sampled(310)}, "62% (a sample of 500, ±5 points)", "about 5580 of 9000", runs.NotMeasured},
		{changes{sampled(270)}, "54% (a sample of 500, ±5 points)", "the seed `s1`", runs.NotMet},
		{changes{catches(1000, 1000, 0), alsoHas("big", sampled(100))}, "28% (a sample of 1500, ±4 points)", "catch 20%",
			runs.NotMet},
		{changes{catches(900, 900, 0), alsoHas("b", bare)}, "90% (1 part not measured)", "`b`: the run has no",
			runs.NotMeasured},
	} {
		s := subjectWith(c.changes...)
		if got := report.Summarize(s.Run).String(); !strings.HasPrefix(got, "your tests catch "+c.headline+";") {
			t.Errorf("want %q, and the summary is %q", c.headline, got)
		}
		if got := s.goal("G11"); got.Verdict != c.g11 {
			t.Errorf("with %q G11 is %s: %s", c.headline, got.Verdict, got.Measurement)
		}
		claim, _, _ := strings.Cut(c.headline, " (")
		wantPhrases(t, s.story(nil), []string{"**Your tests catch " + claim + ".**", c.page}, []string{"a score of"})
	}
}

func TestNothingIsGainWhenTheSuiteCouldNotRun(t *testing.T) {
	s := subjectWith(catches(0, 0, 1000))
	s.app.Mutation.Mutants = []runs.Mutant{{Status: runs.Killed, KilledBy: []string{"TestA"}}}
	for _, page := range []string{s.story(nil), text(report.PullRequest(s.Run, s.app)),
		text(report.Packet(s.Run, s.app))} {
		wantPhrases(t, page, []string{"What your tests catch is unknown", "1000 mutants is unknown, because"},
			[]string{"with this patch", "suite misses", "catch 0%"})
	}
	if got := s.goal("G11").Verdict; got != runs.NotMeasured {
		t.Errorf("G11 is %s", got)
	}
}

func TestPruningAndQuietNightsKeepTheHeadline(t *testing.T) {
	s := subjectWith(catches(610, 780, 40))
	s.app.Mutation.Baseline.SetAside = []runs.SetAsideTest{{Name: "TestNet", Why: runs.AsideFlaky}}
	want := []string{"**Your tests catch 61%, and 78% with this patch.**", "40 mutants unknown", "1 test set aside"}
	for _, pruned := range []bool{false, true} {
		if pruned {
			s.Pruned, s.verification.Pruned = new(report.PruningRecord(s.Run, s.verification)), true
			s.app.Mutation, s.app.API, s.app.Results = nil, nil, nil
		}
		night := &subject{verification: s.verification, Run: &runs.Run{
			Record: s.Record, Files: s.Files, Lookup: s.Lookup, Carried: &runs.Carried{}, Source: s.Run,
		}}
		night.verification.Pruned, night.verification.Source = false, &s.verification
		wantPhrases(t, s.story(nil), append(want, "flaky: `TestNet`"), nil)
		wantPhrases(t, night.story(nil), want, nil)
	}
}

func TestAPageStaysSmallWithManyMutants(t *testing.T) {
	s := subjectWith(measured(runs.Strength{Sites: 11000, Own: 3000, WithPatch: 6000}))
	for i := range 2000 {
		aside := &s.app.Mutation.Baseline.SetAside
		*aside = append(*aside, runs.SetAsideTest{Name: fmt.Sprint("Test", i), Why: runs.AsideSkipped})
	}
	story := s.story(nil)
	wantPhrases(t, story, []string{"5000 edits that your tests miss", "2000 tests set aside, of which"}, nil)
	if request := text(report.PullRequest(s.Run, s.app)); len(story) > 20<<10 || len(request) > 2<<10 {
		t.Errorf("the story has %d bytes, and the request %d", len(story), len(request))
	}
}

func TestAChangeOfMeasureIsNeitherARegressionNorARecovery(t *testing.T) {
	weak := func(s *subject) { s.app.Mutation.Killed = 1 }
	unchanged := func(*subject) {}
	for _, c := range []struct {
		before, after func(*subject)
		says          string
		regressions   int
	}{
		{unchanged, catches(0, 0, 1000), "met by the earlier measure, and is not measured", 0},
		{weak, catches(900, 900, 0), "not met by the earlier measure, and is met", 0},
		{unchanged, catches(100, 100, 0), "regression: G11", 1},
		{catches(900, 900, 0), catches(0, 0, 1000), "was 90%. It is now unknown", 1},
		{catches(900, 900, 0), func(s *subject) { s.app.Mutation = nil }, "was 90%. It is now unknown", 1},
	} {
		previous := new(subjectWith(c.before).digest(""))
		wantPhrases(t, subjectWith(c.after).story(previous), []string{c.says}, []string{"recovered G11", "score went"})
		var d diary
		d.run("shop", 0, c.before)
		d.run("shop", 1, c.after)
		got := 0
		for _, r := range d.on(1).Regressions() {
			got += strings.Count(r.Goal, "G11")
		}
		if got != c.regressions {
			t.Errorf("with %q there are %d regressions", c.says, got)
		}
	}
}

func TestAFleetsHeadlineCountsWhatItLeavesOut(t *testing.T) {
	var d diary
	d.run("stale", -9, catches(1000, 1000, 0))
	d.batch(-9).Series = "another"
	d.run("a", 0, catches(500, 700, 0))
	d.run("b", 0, catches(0, 0, 1000))
	d.run("old", 0)
	d.run("stopped", 0, catches(1000, 1000, 0), func(s *subject) { s.Record.Stopped = []runs.Undone{{}} })
	wantPhrases(t, text(d.on(0).Overview()), []string{
		"Your tests catch 25%, and 35% with the patches on offer", "1000 mutants unknown",
		"3 of 5 repositories not measured",
	}, nil)
	want := map[string]string{"a": "50%, and 70% with the patch", "b": "unknown"}
	for _, row := range d.on(0).Fleet().Repositories {
		if row.Catch != want[row.Name] {
			t.Errorf("%s catches %q", row.Name, row.Catch)
		}
	}
	for one, latest := range d.on(0).Repositories {
		if page := text(one.RepositoryPage(nil)); strings.Contains(page, "**Your tests") != (latest.Repository == "a") {
			t.Errorf("the page of %s is\n%.400s", latest.Repository, page)
		}
	}
}

func TestASuiteThatLeavesNothingToAddIsGoodNews(t *testing.T) {
	for own, want := range map[int]string{1000: "No patch is needed", 999: "no test that adds to"} {
		s := subjectWith(catches(own, own, 0))
		s.app.Triage.Tests, s.app.Results.Tests, s.app.Patch, s.app.Packet.TestsInPatch = nil, nil, nil, nil
		wantPhrases(t, s.story(nil), []string{want}, []string{"0 of 0 tests", "No test was generated"})
	}
}

func TestUnchangedFunctionsAreNotListedAsUncompared(t *testing.T) {
	s := newSubject()
	s.Record.Base, s.app.API.Changes = "base", &runs.APIChanges{}
	s.app.Manifest.Comparison = &runs.Comparison{Unchanged: []string{"A"}}
	wantPhrases(t, s.story(nil), []string{"1 behaviour needed no comparison", "| Not compared | `B` |"}, nil)
	s.app.Manifest.Comparison.Unchanged = []string{"A", "B"}
	wantPhrases(t, s.story(nil), []string{"2 behaviours needed no"}, []string{"Not compared", "no call could be made"})
}
