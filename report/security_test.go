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

const oneDay = 24 * time.Hour

// nightsOf is one repository with a batch on each night, from start on. The batches from the second on have the decisions.
func nightsOf(security report.Security, nights ...[]report.OpenAdvisory) report.Estate {
	var digests []report.Digest
	var batches []report.BatchDigest
	for i, advisories := range nights {
		d := newSubject().digest(fmt.Sprint("night", i))
		d.Started, d.Batch, d.Folder, d.Advisories = start.AddDate(0, 0, i), fmt.Sprint(i), fmt.Sprint(i), advisories
		record := runs.Batch{Format: runs.BatchFormat, ID: d.Batch, Number: i + 1, Status: runs.Finished, Started: d.Started, Finished: d.Started,
			Runs: []runs.Entry{{Repository: d.Repository, Status: runs.Finished}}}
		for _, decision := range security.Decisions[:min(i, 1)*len(security.Decisions)] {
			record.Decisions = append(record.Decisions, decision.Key())
		}
		digests, batches = append(digests, d), append(batches, report.DigestOfBatch(&record))
	}
	return report.EstateOf(digests, batches, report.View{Now: start.AddDate(0, 0, len(nights)-1).Add(time.Hour), Address: address, Security: security})
}

func TestAdvisoriesAreRankedBySeverityThreatAndEvidence(t *testing.T) {
	exploits := report.Exploits{Known: map[string]time.Time{"CVE-1": start}, Chances: map[string]float64{"CVE-2": 0.5}, KnownAsOf: start}
	estate := nightsOf(report.Security{Exploits: exploits}, []report.OpenAdvisory{
		{ID: "low", Severity: runs.Low}, {ID: "unrated"}, {ID: "medium", Severity: runs.Medium}, {ID: "high", Severity: runs.High},
		{ID: "critical", Severity: runs.Critical}, {ID: "reached", Severity: runs.Medium, Status: runs.VEXAffected},
		{ID: "exploited", Severity: runs.Low, Aliases: "CVE-1"}, {ID: "likely", Severity: runs.High, Aliases: "CVE-2"},
		{ID: "tool", Severity: runs.High, Development: true}, {ID: "malicious", Malicious: true},
	})
	var got []string
	for _, s := range estate.Standpoints() {
		got = append(got, s.ID)
	}
	if want := strings.Fields("malicious exploited likely critical reached high unrated medium tool low"); !slices.Equal(got, want) {
		t.Errorf("the order is %q, want %q", got, want)
	}
	wantPhrases(t, string(estate.Overview().Markdown("")), []string{"known to be exploited", "EPSS 50.0%", "EPSS is missing"}, nil)
}

func TestADecisionHoldsUntilItLapsesOrTheEvidenceGrows(t *testing.T) {
	plain := report.OpenAdvisory{ID: "GO-1", Aliases: "CVE-1", Severity: runs.Medium, Development: true}
	changed := func(change func(*report.OpenAdvisory)) report.OpenAdvisory {
		a := plain
		change(&a)
		return a
	}
	reached := changed(func(a *report.OpenAdvisory) { a.Status = runs.VEXAffected })
	for _, c := range []struct {
		before, after report.OpenAdvisory
		days          int
		listed        time.Time
		back          string
	}{
		{plain, plain, 2, time.Time{}, ""}, {reached, reached, 2, start.AddDate(0, 0, -9), ""},
		{plain, plain, 1, time.Time{}, "it lapsed"}, {plain, reached, 9, time.Time{}, "the code now reaches the flaw"},
		{plain, changed(func(a *report.OpenAdvisory) { a.Severity = runs.High }), 9, time.Time{}, "it is now rated high"},
		{plain, changed(func(a *report.OpenAdvisory) { a.Development = false }), 9, time.Time{}, "now used in production"},
		{plain, plain, 9, start.AddDate(0, 0, 2).Truncate(oneDay), "known to be exploited"},
	} {
		security := report.Security{Decisions: []report.Decision{
			{Advisory: "cve-1", Status: runs.RiskAccepted, Reason: "behind the proxy", By: "security", Until: start.Truncate(oneDay).AddDate(0, 0, c.days)},
		}}
		if !c.listed.IsZero() {
			security.Exploits.Known = map[string]time.Time{"CVE-1": c.listed}
		}
		estate := nightsOf(security, []report.OpenAdvisory{c.before}, []report.OpenAdvisory{c.before}, []report.OpenAdvisory{c.after})
		page, attention := string(estate.Pages()["decisions/index"].Markdown("")), estate.Fleet().Repositories[0].Attention.String()
		if back := c.back != ""; (len(estate.Misses(runs.Low, false)) > 0) != back || strings.Contains(attention, "advisory") != back {
			t.Errorf("for %+v the gate says %q, and attention %q", c, estate.Misses(runs.Low, false), attention)
		}
		wantPhrases(t, page, []string{map[bool]string{true: "behind the proxy", false: c.back}[c.back == ""]}, nil)
		if first := estate.Trend()[0]; first.Decided > 0 {
			t.Error("a decision has changed the day before it")
		}
	}
}

func TestAnUnratedAdvisoryHasADeadlineAndMissesEveryGate(t *testing.T) {
	open := []report.OpenAdvisory{{ID: "unrated"}, {ID: "medium", Severity: runs.Medium}, {ID: "critical", Severity: runs.Critical}}
	estate := nightsOf(report.Security{FixWithin: map[runs.Severity]time.Duration{runs.High: oneDay}}, open, open, open)
	want := []string{
		"it has 2 advisories of critical severity or worse, or unrated: critical (critical), unrated (unrated)",
		"it has 2 advisories past the deadline: critical (due 2026-01-03), unrated (due 2026-01-03)",
	}
	wantPhrases(t, strings.Join(estate.Misses(runs.Critical, true), "\n"), want, []string{"medium"})
	if days := estate.Trend(); days[0].Overdue != 0 || days[2].Overdue != 2 {
		t.Errorf("the trend is %+v", days)
	}
}

func TestAnUpgradeGoesPastEveryFixThatItMayNeed(t *testing.T) {
	in := func(id, name, fixed string) report.OpenAdvisory {
		return report.OpenAdvisory{ID: id, Ecosystem: "npm", Package: name, Version: "1.2.0", Fixed: fixed}
	}
	estate := nightsOf(report.Security{}, []report.OpenAdvisory{
		in("A", "small", "1.10.0 1.1.0"), in("B", "large", "1.9.5 2.0.3"), in("C", "large", "2.0.1"), in("D", "large", ""), in("E", "a;b", "2.0.0"),
	})
	page := string(estate.RepositoryPage(nil).Markdown(""))
	wantPhrases(t, page, []string{"npm install large@2.0.3", "npm install small@1.10.0", "No single upgrade is known to close 1", "not tried"}, []string{"install a;b"})
	if strings.Index(page, "install large") > strings.Index(page, "install small") {
		t.Error("the upgrade that closes more is not first")
	}
}

func TestTheFewestRehearsedUpgradesAreRecommended(t *testing.T) {
	rehearsal := func(name string, verdict runs.UpgradeVerdict, closes ...string) runs.Rehearsal {
		return runs.Rehearsal{
			Ecosystem: "Go", Asked: []runs.Move{{Package: name, From: "v1.0.0", To: "v1.5.0"}}, Command: "go get " + name,
			Verdict: verdict, Closes: closes, Own: runs.TestsAfter{Passed: 312},
		}
	}
	s := newSubject()
	s.Worklist.Items = append(s.Worklist.Items, runs.Item{Package: "inner", Version: "v1.0.0"})
	s.Upgrades = &runs.Upgrades{Rehearsals: []runs.Rehearsal{
		rehearsal("inner", runs.UpgradePasses, "A"), rehearsal("frame", runs.UpgradePasses, "A", "CVE-B"),
		rehearsal("risky", runs.UpgradeBreaksTests, "A", "CVE-B"), rehearsal("broken", runs.UpgradeBreaksBuild, "C"),
	}}
	s.Upgrades.Rehearsals[1].Gains, s.Upgrades.Rehearsals[3].Reason = []string{"NEW-1"}, "undefined: broken.F"
	d := s.digest("night")
	for id, name := range map[string]string{"A": "inner", "B": "frame", "C": "broken", "D": "later"} {
		d.Advisories = append(d.Advisories, report.OpenAdvisory{ID: id, Aliases: "CVE-" + id, Ecosystem: "Go", Package: name, Version: "v1.0.0", Fixed: "v1.1.0"})
	}
	estate := report.EstateOf([]report.Digest{d}, nil, report.View{Now: d.Started.Add(time.Hour), Address: address})
	wantPhrases(t, string(estate.RepositoryPage(nil).Markdown("")), []string{
		"go get frame", "312 tests of its own still pass; no generated test compared its results; it brings 1 other advisory: NEW-1",
		"breaks the build", "ndefined: broken.F", "go get later@v1.1.0", "was not tried",
	}, []string{"go get inner", "go get risky"})
	fleet := string(estate.Pages()["upgrades/index"].Markdown(""))
	if at := strings.Index(fleet, "frame"); at < 0 || at > strings.Index(fleet, "broken") || !strings.Contains(fleet, "breaks the build") {
		t.Errorf("the fleet's page does not start with the upgrade that closes most, or hides what breaks:\n%s", fleet)
	}
}
