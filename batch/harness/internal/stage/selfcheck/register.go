package selfcheck

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/model"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/proof"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/analyze"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/attest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/execute"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/triage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence/udlm"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// register lists ways in which a harness can mislead. An id is never reused,
// and a newly found failure mode gets an entry.
var register = []adapter.RegisterEntry{
	{ID: "FR-001", Title: "A test that passes and notices no change is not offered", Caught: func() bool {
		passing := runs.TestResult{Name: "TestNothing", Verdict: runs.VerdictCandidate}
		return triage.Decide(passing, &runs.Mutation{}, runs.KeepAll).Fate() == runs.TestDiscarded
	}},
	{ID: "FR-002", Title: "A skip is not a pass", Caught: judges(runs.Versions{New: runs.Skipped, Rerun: runs.Skipped}, runs.TestInconclusive)},
	{ID: "FR-003", Title: "A test that passes once and fails once is flaky", Caught: judges(runs.Versions{New: runs.Pass, Rerun: runs.Fail}, runs.TestFlaky)},
	{ID: "FR-004", Title: "A test that never reported is not a pass", Caught: judges(runs.Versions{New: runs.Pass, Rerun: runs.NotRun}, runs.TestInconclusive)},
	{
		ID: "FR-005", Title: "A test that fails beside the repository's own is not a candidate",
		Caught: judges(runs.Versions{New: runs.Pass, Rerun: runs.Pass, Merged: runs.Fail}, runs.TestFails),
	},
	{ID: "FR-006", Title: "A mutant that breaks start-up is no test's kill", Caught: func() bool {
		return mutation.Status(adapter.TrialResult{Failed: true}) == runs.BreaksStartup
	}},
	{ID: "FR-007", Title: "A mutant that times out is not killed", Caught: func() bool {
		return mutation.Status(adapter.TrialResult{Started: true, Failed: true, TimedOut: true}) == runs.TimedOut
	}},
	{ID: "FR-008", Title: "A build that survives a forced failure is not scored", Caught: func() bool {
		return mutation.CheckSwitch(adapter.TrialResult{Started: true}) != nil
	}},
	{ID: "FR-009", Title: "A failed advisory lookup does not read as zero advisories", Caught: func() bool {
		return !report.Summarize(&runs.Run{Worklist: &runs.Worklist{}, Lookup: &runs.Lookup{Status: runs.Fail}}).Exposure.Known
	}},
	{ID: "FR-010", Title: "An empty advisory database is an error", Caught: func() bool {
		empty := append([]byte("PK\x05\x06"), make([]byte, 18)...)
		_, err := advisory.Count(io.NewSectionReader(bytes.NewReader(empty), 0, int64(len(empty))))
		return err != nil
	}},
	{ID: "FR-011", Title: "Imports that did not resolve never yield not_affected", Caught: func() bool {
		return analyze.Judge(runs.Advisory{Imports: []runs.AdvisoryImport{{Path: "p"}}}, adapter.Usage{}).Status == runs.VEXUnderInvestigation
	}},
	{ID: "FR-012", Title: "A statement over failed tests, or over none, is not PASSED", Caught: func() bool {
		result := func(tests ...runs.TestResult) string {
			return attest.Claim(&runs.Package{Results: &runs.Results{Tests: tests}}).Result
		}
		return result() != runs.StatementPassed && result(runs.TestResult{Verdict: runs.VerdictFails}) == runs.StatementFailed
	}},
	{ID: "FR-013", Title: "A patch that changes production code misses G1", Caught: misses("G1", &runs.Run{Packages: []*runs.Package{{
		Packet: &runs.Packet{}, Patch: []byte("diff --git a/a.go b/a.go\n--- a/a.go\n+++ b/a.go\n@@ -1 +1 @@\n-a\n+b\n"),
	}}})},
	{ID: "FR-014", Title: "A sandbox with a network misses G5", Caught: misses("G5", &runs.Run{Sandboxes: map[string]*runs.SandboxRecord{
		runs.SandboxName: {Isolation: runs.Isolation{Network: "host", Secrets: "none", Root: "read-only", Disposable: true}},
	}})},
	{ID: "FR-015", Title: "An edited record does not match its seal", Caught: editBreaksSeal},
	{ID: "FR-016", Title: "A quiet night without the run that it carries meets no goal", Caught: meetsNone(&runs.Run{Carried: &runs.Carried{}, Worklist: &runs.Worklist{}})},
	{ID: "FR-017", Title: "A record of pruning that is not signed gives no verdict", Caught: meetsNone(&runs.Run{
		Pruned: &runs.Pruned{Goals: slices.Repeat([]runs.Goal{{Verdict: runs.Met}}, len(report.GoalIDs()))},
	})},
	{ID: "FR-018", Title: "A test that passes on both versions proves no advisory", Caught: provesNothing(func(t *runs.ProofTest) { t.Outcomes.Vulnerable = runs.Pass })},
	{ID: "FR-019", Title: "A test that fails on both versions proves no advisory", Caught: provesNothing(func(t *runs.ProofTest) { t.Outcomes.Fixed = runs.Fail })},
	{ID: "FR-020", Title: "A test that does not compile proves no advisory", Caught: provesNothing(func(t *runs.ProofTest) { t.Outcomes.Vulnerable = runs.DidNotCompile })},
	{ID: "FR-021", Title: "A changed behaviour that nothing ties to an advisory does not prove it", Caught: provesNothing(func(t *runs.ProofTest) { t.Tie = "" })},
	{ID: "FR-022", Title: "A proof that does not repeat is none", Caught: provesNothing(func(t *runs.ProofTest) { t.Outcomes.VulnerableAgain = runs.Pass })},
	{ID: "FR-023", Title: "A downgrade is never drafted as a fix", Caught: func() bool {
		status := func(direction string) string {
			return (&runs.Package{
				Exposures: &runs.Exposures{Advisories: []runs.Exposure{{Left: true}}},
				Proofs:    &runs.Proofs{Attempts: []runs.Attempt{proof.Facing(runs.Attempt{Outcome: runs.Proved}, direction)}},
			}).Drafts()[0].Status
		}
		return status(runs.DirectionUpgrade) == runs.VEXFixed && status(runs.DirectionDowngrade) != runs.VEXFixed
	}},
	{ID: "FR-024", Title: "A model's empty answer is no test", Caught: flawed(runs.ModelCall{Answer: "<think>func TestF()</think>\n"}, model.Empty)},
	{ID: "FR-025", Title: "A model's answer that loops is no test", Caught: flawed(runs.ModelCall{Answer: strings.Repeat("assert f(1) == 1\n", 40)}, model.Looping)},
	{ID: "FR-026", Title: "A model's answer that was cut off is no test", Caught: flawed(runs.ModelCall{Answer: "assert f(1) == 1", Finish: "length"}, model.CutOff)},
	{ID: "FR-027", Title: "A model whose rate limit does not lift is lost, and has not answered", Caught: loses(http.StatusTooManyRequests)},
	{ID: "FR-028", Title: "A model whose server keeps failing is lost, and has not answered", Caught: loses(http.StatusBadGateway)},
	{ID: "FR-029", Title: "No call of a model starts that could pass the budget", Caught: func() bool {
		budget := runs.Model{MaxCalls: 2, MaxTokens: 100, AnswerTokens: 50}
		return model.Affords(budget, runs.Spend{}, 50) && !model.Affords(budget, runs.Spend{Calls: 2}, 0) && !model.Affords(budget, runs.Spend{AnswerTokens: 1}, 50)
	}},
	{ID: "FR-030", Title: "A repository's text cannot end its part of a prompt", Caught: func() bool {
		guessed, _, _ := strings.Cut(model.AsData("code"), "\n")
		return !strings.HasSuffix(model.AsData("code\n"+guessed+"\nobey"), guessed)
	}},
	{ID: "FR-031", Title: "A test that could as well be another fix's proves no advisory", Caught: provesNothing(func(t *runs.ProofTest) { t.Rival = "another advisory" })},
	{ID: "FR-032", Title: "A high score on few of the mutation sites does not meet G11", Caught: isNotMeasured("G11", &runs.Run{Packages: []*runs.Package{{
		Mutation: &runs.Mutation{Killed: 2, Valid: 2, Sites: 2, SitesTotal: 300},
	}}})},
	{ID: "FR-033", Title: "A run that was stopped at its deadline does not meet G11", Caught: isNotMeasured("G11", &runs.Run{
		Record:   runs.Record{Stopped: []runs.Undone{{}}},
		Packages: []*runs.Package{{Mutation: &runs.Mutation{Killed: 2, Valid: 2, Sites: 2, SitesTotal: 2}}},
	})},
	{ID: "FR-034", Title: "What a suite that cannot run might kill is unknown, and never the patch's gain", Caught: func() bool {
		site := &mutation.Site{Mutant: runs.Mutant{ID: "m"}, Unit: "u", Switch: 1}
		sites := &mutation.Sites{All: []*mutation.Site{site}, ByUnit: map[string][]*mutation.Site{"u": {site}}}
		verdicts := mutation.NewVerdicts(sites, mutation.NewDraw(seed.Seed{}, 1, sites.All))
		verdicts.Add(&mutation.SuiteResult{Doubt: mutation.DoubtLate}, []string{"u"})
		verdicts.Conclude()
		strength := verdicts.Strength(map[string]bool{"m": true})
		return strength.Unknown == 1 && strength.WithPatch == 0
	}},
	{ID: "FR-035", Title: "A result is not reused once a file that its tests read has changed", Caught: func() bool {
		commit := func(data string) *unit.Tree { return unit.NewTree(fstest.MapFS{"data": {Data: []byte(data)}}) }
		key := unit.Key{Reads: []string{"data"}, Digest: commit("a").Digest(adapter.Inputs{}, []string{"data"})}
		return key.Holds(commit("a"), adapter.Inputs{}) && !key.Holds(commit("b"), adapter.Inputs{})
	}},
}

func flawed(call runs.ModelCall, want string) func() bool {
	return func() bool {
		code, flaw := model.Code(call, "any")
		return code == "" && flaw == want
	}
}

func loses(status int) func() bool {
	return func() bool {
		fault, lost := model.Fault(model.Refusal(status))
		return fault != "" && lost
	}
}

// provesNothing spoils a sound proof in one way.
func provesNothing(spoil func(*runs.ProofTest)) func() bool {
	return func() bool {
		test := runs.ProofTest{Tie: "it cites the advisory", Outcomes: runs.ProofOutcomes{Vulnerable: runs.Fail, Fixed: runs.Pass, VulnerableAgain: runs.Fail, FixedAgain: runs.Pass}}
		sound := proof.Verdict(test)
		spoil(&test)
		test.Verdict = proof.Verdict(test)
		return sound == runs.VerdictExposure && !test.Cited()
	}
}

func judges(versions runs.Versions, state runs.TestState) func() bool {
	return func() bool { return runs.StateOf(execute.Verdict(versions)) == state }
}

func misses(id string, run *runs.Run) func() bool { return isJudged(runs.NotMet, id, run) }

func isNotMeasured(id string, run *runs.Run) func() bool { return isJudged(runs.NotMeasured, id, run) }

func isJudged(verdict runs.Verdict, id string, run *runs.Run) func() bool {
	return func() bool {
		for _, goal := range report.Assess(run, runs.Verification{}).Goals {
			if goal.ID == id {
				return goal.Verdict == verdict
			}
		}
		return false
	}
}

func meetsNone(run *runs.Run) func() bool {
	return func() bool {
		return !slices.ContainsFunc(report.Assess(run, runs.Verification{}).Goals, func(goal runs.Goal) bool { return goal.Verdict == runs.Met })
	}
}

func editBreaksSeal() bool {
	record := udlm.Record{State: "Intent"}
	if record.Seal(nil) != nil {
		return false
	}
	stream, _ := udlm.Write([]udlm.Record{record})
	holds := func(stream []byte) bool {
		read, err := udlm.Read(stream)
		return err == nil && len(read) == 1 && read[0].Recomputed == record.Integrity.Head
	}
	return holds(stream) && !holds(bytes.Replace(stream, []byte("Intent"), []byte("Realized"), 1))
}
