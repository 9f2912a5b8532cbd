package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// A diary collects runs and batches, a day apart.
type diary struct {
	digests []report.Digest
	batches []*runs.Batch
}

func night(n int) time.Time { return start.AddDate(0, 0, n) }

// run adds a repository's run to the batch of a night. It has no finding unless a change gives it one.
func (d *diary) run(name string, n int, changes ...func(*subject)) *report.Digest {
	s := newSubject()
	s.app.Triage.Findings, s.Pipeline.Gaps, s.PipelineTriage.Findings = nil, nil, nil
	s.Record.Repository, s.Record.Batch, s.Record.Branch, s.Record.Ecosystem = name, d.batch(n).ID, "main", "go"
	s.Worklist.Items = []runs.Item{s.app.Item}
	for _, change := range changes {
		change(s)
	}
	digest := s.digest(fmt.Sprint(name, "/", n))
	digest.Started, digest.Folder = night(n), fmt.Sprint(n)
	d.batch(n).Runs = append(d.batch(n).Runs, runs.Entry{Repository: name, Status: runs.Finished, Run: digest.Folder})
	d.digests = append(d.digests, digest)
	return &d.digests[len(d.digests)-1]
}

func (d *diary) batch(n int) *runs.Batch {
	id := runs.BatchID(night(n))
	if i := slices.IndexFunc(d.batches, func(b *runs.Batch) bool { return b.ID == id }); i >= 0 {
		return d.batches[i]
	}
	d.batches = append(d.batches, &runs.Batch{Format: runs.BatchFormat, ID: id, Number: len(d.batches) + 1, Series: "ours", Status: runs.Finished, Started: night(n)})
	return d.batch(n)
}

func (d *diary) on(n int) report.Estate {
	var batches []report.BatchDigest
	for _, b := range d.batches {
		batches = append(batches, report.DigestOfBatch(b))
	}
	return report.EstateOf(d.digests, batches, report.View{Now: night(n).Add(time.Hour), Address: address})
}

func text(d report.Document) string { return string(d.Markdown("")) }

func uses(name, version string) func(*subject) {
	return func(s *subject) {
		s.Worklist.Items = append(s.Worklist.Items, runs.Item{Package: name, Version: version})
	}
}

// flawed gives the repository a package with an advisory.
func flawed(id, name, version, status string) func(*subject) {
	return func(s *subject) {
		uses(name, version)(s)
		advisory := runs.Advisory{ID: id, Package: name, Version: version, Malicious: strings.HasPrefix(id, "MAL")}
		s.Lookup.Advisories = append(s.Lookup.Advisories, advisory)
		s.Packages = append(s.Packages, &runs.Package{
			Item: runs.Item{Package: name, Version: version}, Exposures: &runs.Exposures{Advisories: []runs.Exposure{{Advisory: advisory, Status: status}}},
		})
	}
}

var (
	lodash        = flawed("GHSA-1", "lodash", "4.0.0", "under_investigation")
	lookupFails   = func(s *subject) { s.Lookup = &runs.Lookup{Status: runs.Fail} }
	weakens       = func(s *subject) { s.Selfcheck.Sandbox.Status = runs.Skipped }
	readsOnlyPart = func(s *subject) {
		s.Worklist.Gaps = []runs.Gap{{Subject: "web/package.json", Reason: "it has no lock file"}}
	}
)

func TestALostCheckOfAccessIsToldUntilTheCodeMovesOnOrAWeekIsOver(t *testing.T) {
	at := func(commit string) func(*subject) { return func(s *subject) { s.Record.Head = commit } }
	opens := func(s *subject) {
		s.app.Manifest.Comparison = &runs.Comparison{Differences: []runs.Difference{
			{Symbol: "PUT /users/{id}", Verdict: runs.VerdictOpened}, {Symbol: "GET /", Verdict: runs.VerdictOtherResult},
		}}
	}
	const group, news = "Routes that no longer refuse a caller (1)", "A check is gone"
	page := func(e report.Estate) string { return text(e.Overview()) + text(e.Whole().Answers()) }
	var d diary
	d.run("shop", 0, at("aaa"), opens)
	d.run("exposed", 0, lodash).Advisories[0].Proof = runs.Proved
	wantPhrases(t, page(d.on(0)), []string{group, news, "can reach [1 route](<shop/0>): PUT /users/{id}."}, []string{"GET /"})
	told := d.on(0).Notices()[0]
	if first := d.on(0).Fleet().Repositories[0].Name; first != "shop" || told.Kind != "access" || told.Page != "shop/0" {
		t.Errorf("%s comes first, and the first notice is %+v", first, told)
	}

	d.run("shop", 3, at("aaa"))
	wantPhrases(t, page(d.on(3)), []string{group}, []string{news})
	if again := d.on(3).Notices()[0]; !slices.Equal(again.Keys, told.Keys) {
		t.Errorf("a quiet night tells it anew: %+v", again)
	}
	d.run("shop", 7, at("aaa"))
	wantPhrases(t, page(d.on(7)), nil, []string{group})

	var moved diary
	moved.run("shop", 0, at("aaa"), opens)
	moved.run("shop", 1, at("bbb"))
	wantPhrases(t, page(moved.on(1)), nil, []string{group, news})
}

func TestAttentionGoesByHarm(t *testing.T) {
	var d diary
	d.run("f-regressed", 0)
	d.run("i-clean", 1)
	d.run("h-partial", 1, readsOnlyPart)
	d.run("g-offline", 1, lookupFails)
	d.run("f-regressed", 1, weakens)
	d.run("e-failing", 1).Findings = []report.Finding{{Class: runs.ClassFailingTest, Subject: "TestPay"}}
	d.run("d-open", 1, lodash)
	d.run("c-proved", 1, lodash).Advisories[0].Proof = runs.Proved
	d.run("b-malicious", 1, flawed("MAL-1", "evil", "1.0.0", runs.VEXNotAffected))
	d.run("a-forged", 1, func(s *subject) { s.verification.Untrusted = true })
	// Names would sort them the other way.
	for i := range d.digests {
		d.digests[i].Repository = string('z'-d.digests[i].Repository[0]+'a') + d.digests[i].Repository
	}
	d.batches = nil
	var got []string
	for _, r := range d.on(1).Fleet().Repositories {
		got = append(got, r.Name[1:])
	}
	if !slices.IsSorted(got) || len(got) != 9 {
		t.Errorf("the order is %v", got)
	}
	wantPhrases(t, text(d.on(1).Overview()), []string{
		"Evidence that does not verify (1)", "no trusted signer signed it", "It depends on 1 malicious package: evil.", "A test proves 1 advisory", "1 of its own tests failed",
	}, []string{"uses symbols", "clean](<"})
}

func TestAttentionStaysShortWithAThousandRepositories(t *testing.T) {
	var d diary
	for i := range 1000 {
		d.run(fmt.Sprint("app", i), 0, []func(*subject){lodash, readsOnlyPart}[i%2])
	}
	d.run("worst", 0, flawed("MAL-1", "evil", "1.0.0", ""))
	var shown []string
	for _, block := range d.on(0).Overview().Sections[0].Blocks {
		for _, item := range block.List {
			shown = append(shown, item[0].Text)
		}
	}
	if len(shown) != 11 || shown[0] != "worst" {
		t.Errorf("before any fold is opened, it shows %v", shown)
	}
}

func TestAKnownProblemOutlastsAFailedLookupAndAStaleRun(t *testing.T) {
	var d diary
	d.run("shop", 0, flawed("GO-1", "lib", "v1", runs.VEXAffected))
	d.run("shop", 1, lookupFails)
	for _, n := range []int{1, 30} {
		shop := d.on(n).Fleet().Repositories[0]
		if !strings.HasPrefix(shop.Attention.String(), "affected The code uses symbols named in 1 advisory, last known on 2026-01-02.") ||
			shop.LastKnown != "1 open, last known on 2026-01-02" || shop.Exposed == "" || shop.Advisories.Tone == report.Good {
			t.Errorf("on night %d it stands as %+v", n, shop)
		}
		if today := d.on(n).Trend()[n]; today.LastKnown != 1 || today.Open != 0 {
			t.Errorf("the trend has %+v", today)
		}
		wantPhrases(t, text(d.on(n).Pages()["advisories/GO-1"]), []string{"Exposed: 1", "last known"}, nil)
	}
}

func TestCodeThatCannotBeAnalysedStaysReached(t *testing.T) {
	var d diary
	d.run("shop", 0, flawed("GO-1", "lib", "v1", runs.VEXAffected))
	d.run("shop", 1, flawed("GO-1", "lib", "v1", "under_investigation")).Advisories[0].Unanalysed = true
	if said := d.on(1).Fleet().Repositories[0].Attention.String(); !strings.HasPrefix(said, "affected") {
		t.Errorf("its attention is %q", said)
	}
}

func TestWhoIsNoLongerExposedIsListedWithTheDate(t *testing.T) {
	var d diary
	for _, name := range []string{"drops", "upgrades", "upgrades-unseen", "hides"} {
		d.run(name, 0, lodash)
	}
	for n := 1; n <= 2; n++ {
		d.run("drops", n)
		d.run("upgrades", n, uses("lodash", "5.0.0"))
		d.run("upgrades-unseen", n, uses("lodash", "5.0.0"), []func(*subject){nil, lookupFails, uses("other", "1")}[n])
		d.run("hides", n, readsOnlyPart)
	}
	wantPhrases(t, text(d.on(2).Pages()["advisories/GHSA-1"]), []string{
		"Exposed: 1", "of 3 no longer exposed", "[2026-01-03 03:00:00 UTC](<drops/1>) | removed",
		"[2026-01-03 03:00:00 UTC](<upgrades/1>) | upgraded", "[2026-01-04 03:00:00 UTC](<upgrades-unseen/2>) | upgraded",
	}, nil)
}

func TestOlderDataAndANewNameCloseNoExposure(t *testing.T) {
	var d diary
	d.run("shop", 0, lodash)
	d.run("shop", 1, uses("lodash", "4.0.0")).Summary.Exposure.OldData = "2020-01-01"
	d.run("shop", 2, flawed("GO-9", "lodash", "4.0.0", "")).Advisories[0].Aliases = "CVE-1 GHSA-1"
	if got := d.on(2).Members()[0].Exposures; len(got) != 1 || !got[0].Opened.Equal(night(0)) || got[0].Reason != "" {
		t.Errorf("its exposures are %+v", got)
	}
}

func TestARegressionIsOpenUntilItIsRepaired(t *testing.T) {
	var d diary
	d.run("shop", 0)
	d.run("shop", 1, weakens)
	d.run("shop", 2, weakens)
	d.run("shop", 3, func(s *subject) { s.Record.Status, s.Record.Error, s.Packages = runs.Failed, "no clone", nil })
	wantPhrases(t, text(d.on(3).Overview()), []string{"No longer met: “Self-verification came first”, last known on 2026-01-04", "came first: not met"},
		[]string{"G11", "Tests are strong"})
	d.run("shop", 4)
	wantPhrases(t, text(d.on(4).Overview()), []string{"came first: repaired", "on 2026-01-06"}, []string{"No longer met", "came first: not met"})
}

func TestRepositoriesAreCountedAndNotVersions(t *testing.T) {
	var d diary
	d.run("shop", 0, lodash, flawed("GHSA-1", "lodash", "3.0.0", runs.VEXNotAffected))
	d.run("safe", 0, flawed("GHSA-1", "lodash", "3.0.0", runs.VEXNotAffected))
	wantPhrases(t, text(d.on(0).Pages()["advisories/GHSA-1"]), []string{"Exposed: 1,", "Cleared: 1,", "`lodash 4.0.0` `lodash 3.0.0`"}, nil)
}

func TestEveryRepositoryIsUnderEachOfItsFilters(t *testing.T) {
	var d diary
	d.run("both", 0, func(s *subject) { s.Record.Team, s.Record.Languages = "all", []string{"go", "javascript"} })
	d.run("orphan", 0)
	estate, got := d.on(0), map[string]int{}
	for _, part := range estate.Parts() {
		got[part.Name] = len(part.Fleet().Repositories)
	}
	if got["Language go"] != 2 || got["Language javascript"] != 1 || got["No team"] != 1 || got["Team all"] != 1 {
		t.Errorf("the parts are %v", got)
	}
	if teams := fmt.Sprint(estate.Filters(estate.Whole())[0].Choices); teams != "[{every team / true} {all teams/all false} {no team no-team/index false}]" {
		t.Errorf("the teams are %s", teams)
	}
}

func states(e report.Estate) (all string) {
	for _, m := range e.Members() {
		all += fmt.Sprint(m.Name, " ", m.State, "; ")
	}
	return all
}

func TestOneFleetsBatchRetiresNoOtherFleetsRepository(t *testing.T) {
	var d diary
	d.run("ours", 0)
	d.run("gone", 0, lodash)
	d.run("theirs", 1, lodash)
	d.batch(1).Series, d.batch(1).Number = "theirs", 40
	d.run("ours", 2)
	if got := states(d.on(2)); got != "gone retired; ours current; theirs current; " {
		t.Errorf("the states are %s", got)
	}
	wantPhrases(t, text(d.on(2).Pages()["advisories/GHSA-1"]), []string{"Exposed: 1", "of 0 no longer exposed", "Retired before a fix: 1"}, nil)
}

func TestRecordsWithoutNumbersRetireARepositoryOnceItIsStale(t *testing.T) {
	var d diary
	d.run("gone", 0)
	for n, want := range []string{"current", "current", "current", "current", "retired"} {
		d.run("kept", n)
		d.batch(n).Series, d.batch(n).Number = "", 0
		if got := states(d.on(n)); got != "gone "+map[bool]string{true: "stale", false: want}[n == 3]+"; kept current; " {
			t.Errorf("on night %d the states are %s", n, got)
		}
	}
}

func TestAnEditedOrDamagedPlanRetiresNobody(t *testing.T) {
	var d diary
	d.run("shop", 0, lodash)
	d.run("shop", 1, lodash)
	d.batch(1).Runs = nil
	d.batch(2).Format, d.batch(2).Problems = "", []string{"Its record is damaged"}
	if got := states(d.on(2)); got != "shop current; " {
		t.Errorf("the states are %s", got)
	}
	wantPhrases(t, text(d.on(2).Overview()), []string{"Read this first", "Its record is damaged"}, nil)
}

func TestAWorkersWrongClockIsPassedOverForEver(t *testing.T) {
	var d diary
	d.run("shop", 0, lodash)
	d.run("shop", 1).Started = night(10)
	d.batch(1).Finished = night(1).Add(time.Minute)
	for _, n := range []int{1, 10} {
		if m := d.on(n).Members()[0]; m.State != report.NotRun || m.Exposures[0].Reason != "" {
			t.Errorf("on night %d it is %+v", n, m)
		}
	}
	wantPhrases(t, text(d.on(1).Overview()), []string{"Passed over: 1 run with a date in the future"}, nil)
}

func TestARunByHandStandsOnlyForTheFleetsRef(t *testing.T) {
	for branch, want := range map[string]report.Reason{"main": report.Removed, "bump": "", "": ""} {
		var d diary
		d.run("shop", 0, lodash, func(s *subject) { s.Record.Team = "pay" })
		d.run("shop", 1, func(s *subject) { s.Record.Batch, s.Record.Branch, s.Record.Head = "", branch, "another" })
		d.batches = d.batches[:1]
		if m := d.on(1).Members()[0]; m.Exposures[0].Reason != want || m.Team != "pay" {
			t.Errorf("after a run of %q it is %+v", branch, m)
		}
	}
}

func TestABatchWhoseRunsFailedWarnsAtTheTop(t *testing.T) {
	var d diary
	d.run("shop", 0)
	if first := d.on(0).Overview().Sections[0]; first.ID == "warnings" {
		t.Errorf("a good night warns: %v", first)
	}
	d.run("shop", 1, func(s *subject) { s.Record.Status, s.Record.Error = runs.Failed, "no clone" })
	d.batch(1).Runs[0].Status = runs.Failed
	wantPhrases(t, text(report.Document{Sections: d.on(1).Overview().Sections[:1]}), []string{"Read this first", "0 of 1 run finished, 1 failed"}, nil)
}

func TestAnAlteredEarlierRunComesFirstAndAnEarlierSignerDoesNot(t *testing.T) {
	var d diary
	d.run("a-rotated", 0, func(s *subject) { s.verification.Untrusted = true })
	d.run("c-altered", 0, func(s *subject) {
		s.verification.Trust, s.verification.Problems = runs.Broken, []runs.Problem{{File: "f"}}
	})
	d.run("a-rotated", 1)
	d.run("b-exposed", 1, lodash)
	d.run("c-altered", 1)
	ranked := d.on(1).Fleet().Repositories
	if ranked[0].Name != "c-altered" || ranked[2].Name != "a-rotated" || !strings.Contains(ranked[2].Attention.String(), "1 earlier run") {
		t.Errorf("the order is %+v", ranked)
	}
}
