package report_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	sandboxFile = "execute/app/new/sandbox.json"
	addsTest    = "diff --git a/a_test.go b/a_test.go\nnew file mode 100644\n--- /dev/null\n+++ b/a_test.go\n@@ -0,0 +1 @@\n+package a\n"
)

var start = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)

// A subject is a run that meets all thirteen goals, until a test spoils it.
type subject struct {
	*runs.Run
	app          *runs.Package
	verification runs.Verification
}

func newSubject() *subject {
	fixed := runs.VEXStatement{Status: runs.VEXFixed}
	fixed.Vulnerability.Name = "GO-1"
	app := &runs.Package{
		Item:     runs.Item{Package: "app", Folder: "app", Change: runs.ChangeFirstParty},
		Facts:    &runs.Facts{Vulns: runs.VulnsSummary{IDs: []string{"GO-1"}}},
		API:      &runs.API{Behaviours: []runs.Behaviour{{Symbol: "A"}, {Symbol: "B"}}},
		Manifest: &runs.Manifest{}, Proofs: &runs.Proofs{Attempts: []runs.Attempt{{Advisory: "GO-1"}}},
		Results: &runs.Results{Runs: map[string]runs.RunSummary{runs.RunAgain: {}}, Tests: []runs.TestResult{{
			Name: "TestA", File: "a_test.go", Verdict: runs.VerdictFixPinned, Versions: runs.Versions{Old: runs.Fail, New: runs.Pass, Rerun: runs.Pass},
		}}},
		Mutation: &runs.Mutation{Killed: 3, Valid: 5, Sites: 5, SitesTotal: 5, Mutants: []runs.Mutant{
			{Status: runs.Killed}, {Status: runs.Killed}, {Status: runs.Killed}, {Status: runs.Survived}, {Status: runs.TimedOut},
		}},
		Triage: &runs.Triage{
			Tests:    []runs.TestDecision{{Name: "TestA", Action: runs.ActionAccept}},
			Findings: []runs.Finding{{Class: runs.ClassDefect, Subject: "A", Evidence: runs.PipelineFile}},
		},
		Accounting: &runs.Accounting{Units: []runs.Unit{{Symbol: "A", State: runs.Validated}, {Symbol: "B", State: runs.StatedGap, Reason: runs.ReasonFlaky}}},
		Patch:      []byte(addsTest),
		VEX:        &runs.VEX{Statements: []runs.VEXStatement{fixed}},
		Provenance: &runs.Provenance{Records: []runs.ProvenanceRecord{{TestID: "app::TestA::1"}}},
	}
	app.Accounting.Counts = runs.CountUnits(app.Accounting)
	app.Packet = &runs.Packet{TestsInPatch: []string{"TestA"}, Counts: new(report.PacketCounts(app)), Cites: []string{runs.PipelineFile}, Generated: start.Add(2 * time.Hour)}
	return &subject{app: app, verification: runs.Verification{Trust: runs.Intact, Statements: []runs.SignedStatement{{Valid: true, KeyID: "sha256:1"}}}, Run: &runs.Run{
		Files:          []string{runs.PipelineFile, "attest/app/statement.dsse.json", "attest/statement.dsse.json", "packet/app/packet.md"},
		Record:         runs.Record{Format: runs.Format, Repository: "app", Mode: runs.ModeRescan, Started: start, Status: runs.Finished},
		Selfcheck:      &runs.Selfcheck{Passed: true, Checks: []runs.Check{{Status: runs.Pass}}, Sandbox: runs.Probe{Status: runs.Pass}, Generated: start},
		Worklist:       &runs.Worklist{Created: start.Add(time.Second)},
		Lookup:         &runs.Lookup{Status: runs.Pass},
		Pipeline:       &runs.Pipeline{Gaps: []runs.PipelineGap{{Gap: runs.Gap{Subject: "ci.yml"}}}},
		PipelineTriage: &runs.Triage{Findings: []runs.Finding{{Class: runs.ClassPipeline, Subject: "ci.yml", Evidence: runs.PipelineFile}}},
		Summary:        &runs.AccountingSummary{Counts: app.Accounting.Counts},
		Packages:       []*runs.Package{app},
		Sandboxes:      map[string]*runs.SandboxRecord{sandboxFile: {Isolation: runs.Isolation{Network: "none", Secrets: "none", Root: "read-only", Disposable: true}}},
	}}
}

func (s *subject) goal(id string) runs.Goal {
	goals := report.Assess(s.Run, s.verification).Goals
	return goals[slices.IndexFunc(goals, func(g runs.Goal) bool { return g.ID == id })]
}

func TestAllGoalsCanBeMet(t *testing.T) {
	s := newSubject()
	goals := report.Assess(s.Run, s.verification).Goals
	for _, goal := range goals {
		if goal.Verdict != runs.Met || len(goal.Evidence) == 0 {
			t.Errorf("%s is %s from %v: %s", goal.ID, goal.Verdict, goal.Evidence, goal.Measurement)
		}
	}
	if len(goals) != 13 {
		t.Errorf("%d goals", len(goals))
	}
}

func TestEachGoalCanBeMissed(t *testing.T) {
	for _, c := range []struct {
		id      string
		verdict runs.Verdict
		says    string
		spoil   func(*subject)
	}{
		{"G1", runs.NotMet, "not a test file", func(s *subject) { s.app.Patch = []byte(strings.ReplaceAll(addsTest, "a_test.go", "a.go")) }},
		{"G1", runs.NotMet, "records a merge", func(s *subject) { s.app.Proposal = &runs.Proposal{Status: "merged"} }},
		{"G1", runs.NotMeasured, "tests.patch is absent", func(s *subject) { s.app.Patch = nil }},
		{"G1", runs.NotApplicable, "nothing to merge", func(s *subject) { s.app.Patch, s.app.Packet.TestsInPatch = nil, nil }},
		{"G2", runs.NotMet, "flake re-run", func(s *subject) { s.app.Results.Tests[0].Versions.Rerun = runs.Skipped }},
		{"G2", runs.NotMet, "no result on head", func(s *subject) { s.app.Results.Tests = nil }},
		{"G2", runs.NotMet, "on base", func(s *subject) { s.Record.Mode, s.app.Results.Tests[0].Versions.Old = runs.ModeDiff, runs.NoVersion }},
		{"G3", runs.NotMet, `"pass" on the vulnerable`, func(s *subject) { s.app.Results.Tests[0].Versions.Old = runs.Pass }},
		{"G3", runs.NotMet, `"fail" on the fixed`, func(s *subject) { s.app.Results.Counts.Roles.Direction = runs.DirectionCandidate }},
		{"G3", runs.NotMet, "no test proves it", func(s *subject) { s.app.Results.Tests[0].Advisories = []string{"GO-2"} }},
		{"G3", runs.Met, "with the fix taken out", func(s *subject) { citeUncompiled(s, runs.Fail) }},
		{"G3", runs.NotMet, `"did-not-compile" on the vulnerable`, func(s *subject) { citeUncompiled(s, runs.Pass) }},
		{"G4", runs.NotMet, "skipped", func(s *subject) { s.Selfcheck.Sandbox.Status = runs.Skipped }},
		{"G4", runs.NotMet, "A model was used", func(s *subject) { s.app.Manifest.Model = &runs.Model{} }},
		{"G4", runs.NotMet, "after evidence", func(s *subject) { s.Selfcheck.Generated = start.Add(time.Hour) }},
		{"G4", runs.NotMet, "did not pass", func(s *subject) { s.Selfcheck.Checks[0].Status = runs.Fail }},
		{"G5", runs.NotMet, "disposal", func(s *subject) { s.Sandboxes[sandboxFile].Isolation.Disposable = false }},
		{"G5", runs.NotMeasured, "sandbox.json is absent", func(s *subject) { s.Sandboxes = nil }},
		{"G6", runs.NotMet, "no provenance", func(s *subject) { s.app.Provenance.Records = nil }},
		{"G6", runs.NotMet, "x differs", func(s *subject) {
			s.verification.Problems = []runs.Problem{{File: "x", Match: runs.Differing, Detail: "differs"}}
		}},
		{"G6", runs.Met, "not who signed", func(*subject) {}},
		{"G6", runs.Met, "one that you trust", func(s *subject) { s.verification.Trust = runs.Trusted }},
		{"G7", runs.NotMet, "No attempt", func(s *subject) { s.app.Proofs = nil }},
		{"G7", runs.NotMet, "deferred", func(s *subject) { s.app.Proofs = &runs.Proofs{Deferred: []runs.Deferral{{Advisory: "GO-1"}}} }},
		{"G7", runs.Met, "the rest are cleared", func(s *subject) { s.app.Proofs, s.app.VEX.Statements[0].Status = nil, runs.VEXNotAffected }},
		{"G7", runs.NotMeasured, "not looked up", func(s *subject) { s.app.Proofs, s.Worklist.Gaps = nil, []runs.Gap{{}} }},
		{"G7", runs.NotMeasured, "not looked up", func(s *subject) { s.Lookup.Gaps = []runs.Gap{{}} }},
		{"G7", runs.NotMeasured, "not looked up", func(s *subject) {
			source, verification := *s.Run, s.verification
			s.Run = &runs.Run{Carried: &runs.Carried{}, Source: &source, Lookup: &runs.Lookup{Status: runs.Pass, Gaps: []runs.Gap{{}}}}
			s.verification.Source = &verification
		}},
		{"G7", runs.NotMet, "no draft VEX", func(s *subject) { s.app.VEX.Statements = nil }},
		{"G7", runs.Met, "1 advisory", func(s *subject) { s.app.Package, s.app.Proofs = runs.StandardLibrary, nil }},
		{"G7", runs.NotMeasured, "lookup failed", func(s *subject) { s.Lookup.Status, s.app.Facts.Vulns.IDs = runs.Fail, nil }},
		{"G8", runs.NotMet, "not in the run", func(s *subject) { s.app.Triage.Findings[0].Evidence = "gone.json" }},
		{"G8", runs.NotApplicable, "no finding", func(s *subject) { s.app.Triage.Findings, s.PipelineTriage = nil, nil }},
		{"G8", runs.Met, "1 finding", func(s *subject) {
			s.app.Triage.Findings, s.PipelineTriage = nil, &runs.Triage{Findings: s.app.Triage.Findings[:1]}
		}},
		{"G9", runs.NotMet, "120 min 1 s", func(s *subject) { s.app.Packet.Generated = s.app.Packet.Generated.Add(time.Second) }},
		{"G10", runs.NotMet, "cites gone.json", func(s *subject) { s.app.Packet.Cites = []string{"gone.json"} }},
		{"G10", runs.NotMet, "counts", func(s *subject) { s.app.Mutation.Killed++ }},
		{"G11", runs.NotMet, "score of 0.59, and reach 50%", func(s *subject) {
			s.app.Mutation = &runs.Mutation{Killed: 599, Valid: 1000, Sites: 1000, SitesTotal: 2000}
		}},
		{"G11", runs.NotMeasured, "known to kill 3 of all 400", func(s *subject) { s.app.Mutation = &runs.Mutation{Killed: 3, Valid: 3, Sites: 3, SitesTotal: 400} }},
		{"G11", runs.NotMeasured, "any of the 400", func(s *subject) { s.app.Mutation = &runs.Mutation{SitesTotal: 400} }},
		{"G11", runs.NotApplicable, "no mutation site", func(s *subject) { s.app.Mutation = &runs.Mutation{} }},
		{"G11", runs.Met, "kill 4 of all 6", func(s *subject) { s.app.Mutation.SitesTotal, s.app.Mutation.Mutants[3].BaselineStatus = 6, runs.Killed }},
		{"G11", runs.NotMeasured, "kill 2 of all 5", func(s *subject) { s.app.Mutation.Mutants[0].KilledBy = []string{"TestRejected"} }},
		{"G11", runs.NotMeasured, "sites of app/db are not counted", func(s *subject) { s.app.API.Gaps = []runs.Gap{{Subject: "app/db"}} }},
		{"G11", runs.NotMeasured, "stopped at its deadline", func(s *subject) { s.Record.Stopped = []runs.Undone{{}} }},
		{"G11", runs.NotMeasured, "no compile", func(s *subject) {
			s.app.Mutation, s.app.API.Gaps = &runs.Mutation{}, []runs.Gap{{Reason: "no compile"}}
		}},
		{"G12", runs.NotMet, "not a finding", func(s *subject) { s.PipelineTriage.Findings = nil }},
		{"G12", runs.NotMeasured, "Jenkinsfile was not read", func(s *subject) { s.Pipeline.Unread = []runs.Gap{{Subject: "Jenkinsfile"}} }},
		{"G13", runs.NotMet, "no reason", func(s *subject) { s.app.Accounting.Units[1].Reason = "" }},
		{"G13", runs.NotMet, "listed twice", func(s *subject) { s.app.Accounting.Units[1].Symbol = "A" }},
		{"G13", runs.NotMet, "do not add up", func(s *subject) { s.app.Accounting.Counts.Validated++ }},
	} {
		s := newSubject()
		c.spoil(s)
		if got := s.goal(c.id); got.Verdict != c.verdict || !strings.Contains(got.Measurement, c.says) {
			t.Errorf("%s is %s (%s), want %s with %q", c.id, got.Verdict, got.Measurement, c.verdict, c.says)
		}
	}
}

func TestARunThatWasPrunedUnderAnEarlierRuleIsJudgedByTodays(t *testing.T) {
	for _, c := range []struct {
		figures runs.Figures
		want    runs.Verdict
	}{
		{runs.Figures{Killed: 3, Valid: 3, Sites: 3, SitesTotal: 400}, runs.NotMeasured},
		{runs.Figures{Killed: 240, Valid: 300, Sites: 300, SitesTotal: 400}, runs.Met},
		{runs.Figures{Killed: 100, Valid: 300, Sites: 300, SitesTotal: 400}, runs.NotMet},
	} {
		s := newSubject()
		s.Pruned = &runs.Pruned{Goals: report.Assess(s.Run, s.verification).Goals, Figures: c.figures}
		s.verification.Pruned, s.Lookup.Gaps = true, []runs.Gap{{}}
		if s.goal("G11").Verdict != c.want || s.goal("G7").Verdict != runs.NotMeasured {
			t.Errorf("%+v gives %+v and %+v", c.figures, s.goal("G11"), s.goal("G7"))
		}
	}
}

func TestAnEmptyRunMeasuresNothing(t *testing.T) {
	run := &runs.Run{Record: runs.Record{Format: runs.Format}}
	for _, goal := range report.Assess(run, runs.Verification{}).Goals {
		if goal.Verdict != runs.NotMeasured {
			t.Errorf("%s is %s: %s", goal.ID, goal.Verdict, goal.Measurement)
		}
	}
	if outcome := report.Outcome(run).String(); !strings.Contains(outcome, "Incomplete") || !strings.Contains(outcome, "Advisories are unknown") {
		t.Errorf("outcome = %s", outcome)
	}
}

func TestTheOtherHarnesssSample(t *testing.T) {
	s := sample(t, "first-party-rescan")
	for verdict, ids := range map[runs.Verdict]string{
		runs.Met: "G2 G5 G8 G9", runs.NotMet: "G4 G11", runs.NotApplicable: "G3 G7", runs.NotMeasured: "G1 G6 G10 G12 G13",
	} {
		for id := range strings.FieldsSeq(ids) {
			if got := s.goal(id); got.Verdict != verdict {
				t.Errorf("%s is %s (%s), want %s", id, got.Verdict, got.Measurement, verdict)
			}
		}
	}
}

// citeUncompiled cites a test that does not compile on the vulnerable version.
func citeUncompiled(s *subject, reverted runs.Outcome) {
	s.app.Proofs.Attempts[0].Tests = []runs.ProofTest{{
		Verdict:  runs.VerdictExposure,
		Outcomes: runs.ProofOutcomes{Vulnerable: runs.DidNotCompile, Fixed: runs.Pass, Reverted: reverted},
	}}
}
