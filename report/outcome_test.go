package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// dependOn adds a dependency with one advisory for each draft.
func (s *subject) dependOn(name, version string, drafts ...runs.Exposure) *runs.Package {
	p := &runs.Package{Item: runs.Item{Package: name, Version: version, Folder: name + "@" + version}, Exposures: &runs.Exposures{}}
	for _, draft := range drafts {
		draft.Package, draft.Version = name, version
		p.Advisories, p.Exposures.Advisories = append(p.Advisories, draft.ID), append(p.Exposures.Advisories, draft)
		s.Lookup.Advisories = append(s.Lookup.Advisories, draft.Advisory)
	}
	s.Packages = append(s.Packages, p)
	return p
}

func drafted(id, status string) runs.Exposure {
	return runs.Exposure{Advisory: runs.Advisory{ID: id}, Status: status}
}

// quietNight carries the subject's run.
func (s *subject) quietNight() *subject {
	verification := s.verification
	verification.Source = &s.verification
	return &subject{verification: verification, Run: &runs.Run{
		Files: []string{"attest/statement.dsse.json"}, Record: runs.Record{Format: runs.Format, Repository: "app", Status: runs.Finished},
		Lookup: s.Lookup, Carried: &runs.Carried{Folder: "first-night"}, Source: s.Run,
	}}
}

func wantInOrder(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Fatalf("%q is not where it belongs among %q in:\n%s", phrase, phrases, text)
		}
	}
}

func TestClearedAdvisoriesAreNotCalledOpen(t *testing.T) {
	s := newSubject()
	var drafts []runs.Exposure
	for i := range 46 {
		drafts = append(drafts, drafted(fmt.Sprint("GO-", i), map[bool]string{true: runs.VEXNotAffected, false: runs.VEXUnderInvestigation}[i < 34]))
	}
	lib := s.dependOn("lib", "v1", drafts...)
	for place, text := range map[string]string{
		"the Outcome": report.Outcome(s.Run).String(), "the log": report.Summarize(s.Run).String(), "the packet": report.Recommendation(lib).String(),
		"a quiet night": report.Outcome(s.quietNight().Run).String(),
	} {
		if !strings.Contains(text, "12 open advisories, 34 cleared") {
			t.Errorf("%s says %q", place, text)
		}
	}
	wantInOrder(t, s.story(nil), "## Advisories", "`GO-45`", "`GO-0`")
}

func TestAnAdvisoryOfTwoVersionsCountsOnceAtItsWorst(t *testing.T) {
	s := newSubject()
	s.dependOn("lodash", "3", drafted("A", runs.VEXNotAffected), drafted("B", runs.VEXAffected), drafted("C", runs.VEXNotAffected))
	newer := s.dependOn("lodash", "4", drafted("A", runs.VEXUnderInvestigation), drafted("B", runs.VEXAffected), drafted("C", runs.VEXNotAffected))
	newer.Proofs = &runs.Proofs{Attempts: []runs.Attempt{{Advisory: "A", Outcome: runs.Proved}, {Advisory: "B", Outcome: runs.LikelySign}}}
	if got, want := report.Summarize(s.Run).Exposure, (report.Exposure{Known: true, Open: 2, Cleared: 1, Affected: 1, Proved: 1}); got != want {
		t.Errorf("got %#v", got)
	}
}

func TestAMaliciousPackageIsCalledSoAndComesFirst(t *testing.T) {
	for _, status := range []string{runs.VEXAffected, runs.VEXNotAffected} {
		s, attack := newSubject(), drafted("MAL-9", status)
		attack.Malicious = true
		s.dependOn("alpha", "1", drafted("GHSA-1", runs.VEXUnderInvestigation))
		p := s.dependOn("zeta", "2", attack)
		s.app.Triage.Findings = append(s.app.Triage.Findings, runs.Finding{Class: runs.ClassFailingTest, Subject: "TestOwn"})
		summary := report.Summarize(s.Run)
		if want := (report.Exposure{Known: true, Open: 2, Malicious: 1}); summary.Exposure != want || !strings.HasPrefix(summary.String(), "depends on a malicious package") {
			t.Errorf("drafted as %s: %#v, %s", status, summary.Exposure, summary)
		}
		if outcome := report.Outcome(s.Run).String(); !strings.HasPrefix(outcome, "Malicious. The repository depends on 1 malicious package: zeta 2.") || strings.Contains(outcome, "uses symbols") {
			t.Errorf("the Outcome is %q", outcome)
		}
		wantInOrder(t, s.story(nil), "## Advisories", "malicious", "`MAL-9`", "`GHSA-1`")
		wantInOrder(t, report.Recommendation(p).String(), "Malicious.", "1 open advisory.")
	}
}

func TestFailingTestsComeBeforeThePatch(t *testing.T) {
	s := newSubject()
	s.app.Triage.Findings = append(s.app.Triage.Findings,
		runs.Finding{Class: runs.ClassFailingTest, Subject: "TestOld"}, runs.Finding{Class: runs.ClassFailingTest, Subject: "TestBroken", PassedAtBase: true})
	wantInOrder(t, s.story(nil), "own tests fail", "failing at this commit: `TestBroken`.", "`TestOld`", "no open advisories", "2 failing tests", "the patch of")
	wantInOrder(t, string(report.Packet(s.Run, s.app).Markdown("packet.md")), "`TestBroken`", "The patch offers")
	night := s.quietNight()
	wantPhrases(t, night.story(nil), []string{"`TestOld`, `TestBroken`"}, []string{"at this commit"})
	if d := night.digest(""); d.Summary.FailingTests != 2 || len(d.Findings) != 4 || d.Findings[3] != (report.Finding{Class: "failing-test", Package: "app", Subject: "TestBroken"}) {
		t.Errorf("the quiet night has %s and %+v", d.Summary, d.Findings)
	}
}

func TestChangesHaveOneCountAndAreToldOnce(t *testing.T) {
	s := newSubject()
	s.Record.Base, s.app.API.Changes = "base", &runs.APIChanges{Removed: []string{"Gone"}}
	s.app.Manifest.Comparison = &runs.Comparison{Inputs: map[string]int{"A": 9}, Differences: make([]runs.Difference, 5)}
	for range 6 {
		s.app.Triage.Findings = append(s.app.Triage.Findings, runs.Finding{Class: runs.ClassBehaviour})
	}
	for _, text := range []string{s.story(nil), string(report.Packet(s.Run, s.app).Markdown("packet.md")), report.Summarize(s.Run).String()} {
		wantPhrases(t, text, []string{"6 changes"}, []string{"5 changes"})
	}
	wantPhrases(t, s.quietNight().story(nil), []string{"1 possible defect"}, []string{"Confirm", "6 changes"})
}

func TestARouteThatLostItsGuardIsInTheOutcome(t *testing.T) {
	s := newSubject()
	s.Record.Base, s.app.API.Changes = "base", &runs.APIChanges{}
	s.app.Manifest.Comparison = &runs.Comparison{Differences: []runs.Difference{{Verdict: runs.VerdictOpened}, {Verdict: runs.VerdictOtherResult}}}
	wantPhrases(t, s.story(nil), []string{"A check of who may call is gone", "now reach [1 route]"}, nil)
}

func TestAQuietNightWithoutItsCarriedRunGivesThatCause(t *testing.T) {
	night := newSubject().quietNight()
	night.Source, night.verification.Source = nil, nil
	for _, text := range []string{report.Outcome(night.Run).String(), night.goal("G7").Measurement, strings.Join(report.Warnings(night.Run), "")} {
		wantPhrases(t, text, []string{"carries, first-night, is absent"}, []string{"no lookup", "no open"})
	}
}

func TestARunByHandSaysSoAndIsNotWhatANightIsComparedWith(t *testing.T) {
	trial, night := newSubject(), newSubject()
	trial.Record.Branch, night.Record.Batch = "bump", "tonight"
	wantPhrases(t, trial.story(new(night.digest(""))), []string{"No batch made this run of `bump`", "Since the run of"}, nil)
	wantPhrases(t, night.story(new(trial.digest(""))), nil, []string{"by hand", "Since the run of"})
}
