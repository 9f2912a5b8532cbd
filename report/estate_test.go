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

func address(kind, name string) string { return kind + "/" + name }

// week is one repository: exposed, then a failed lookup and weak tests, then exposed still, then no run for days.
func week() report.Estate {
	exposed := func(s *subject) { s.Lookup.Advisories = []runs.Advisory{{ID: "GO-1", Package: "lib"}} }
	var digests []report.Digest
	for i, spoil := range []func(*subject){
		func(*subject) {},
		exposed,
		func(s *subject) { s.Lookup.Status, s.app.Mutation.Killed = runs.Fail, 1 },
		exposed,
	} {
		s := newSubject()
		spoil(s)
		d := s.digest(fmt.Sprint("night", i))
		d.Started = start.AddDate(0, 0, i)
		digests = append(digests, d)
	}
	return report.NewEstate(digests, report.View{Now: start.AddDate(0, 0, 6).Add(time.Hour), Address: address})
}

func TestTheTrendDrawsUnknownAsUnknown(t *testing.T) {
	got := ""
	for _, day := range week().Trend() {
		strong := day.Goals[10]
		got += fmt.Sprintf("%s open=%d?%d G11=%d/%d/%d; ", day.Date[8:], day.Open, day.AdvisoriesUnknown, strong.Met, strong.NotMet, strong.Unknown)
	}
	const want = "02 open=0?0 G11=1/0/0; 03 open=1?0 G11=1/0/0; 04 open=0?1 G11=0/1/0; 05 open=1?0 G11=1/0/0; " +
		"06 open=1?0 G11=1/0/0; 07 open=1?0 G11=1/0/0; 08 open=0?1 G11=0/0/1; "
	if got != want {
		t.Errorf("trend %s\nwant  %s", got, want)
	}
	if badge := week().Badge(); badge.Text != "unknown" {
		t.Errorf("a stale repository's badge says %q", badge.Text)
	}
}

func TestRegressionsAndExposureSinceWhen(t *testing.T) {
	got := ""
	for _, r := range week().Regressions() {
		got += fmt.Sprintf("%s %s %s; ", r.Run.Page, r.Goal, r.Verdict)
	}
	if want := "night2 G7 not measured; night2 G10 not met; night2 G11 not met; "; got != want {
		t.Errorf("regressions %s, want %s", got, want)
	}
	// The failed lookup in between does not restart the clock.
	wantPhrases(t, string(week().Pages()["advisories/GO-1"].Markdown("")), []string{"(<night1>) | [2026-01-05 03:00:00 UTC](<night3>)"}, nil)
}

func TestTheWorstRegressionComesFirst(t *testing.T) {
	var digests []report.Digest
	for name, lost := range map[string]int{"a": 0, "b": 1, "c": 2} {
		before := newSubject().digest(name + "1")
		before.Repository = name
		after := before
		after.Page, after.Started, after.Verdicts = name+"2", before.Started.Add(time.Hour), slices.Clone(before.Verdicts)
		for goal := range lost {
			after.Verdicts[goal] = runs.NotMet
		}
		digests = append(digests, before, after)
	}
	ranked := report.NewEstate(digests, report.View{Now: start.Add(2 * time.Hour), Address: address}).Fleet().Repositories
	if first := ranked[0]; first.RunPage != "c2" || ranked[1].Name != "b" || !strings.Contains(first.Attention.String(), "No longer met: “A person owns every merge”, “Kept tests ran before review”.") {
		t.Errorf("the order is %+v", ranked)
	}
}

func TestAnUnearnedZeroIsNeverGreen(t *testing.T) {
	for name, c := range map[string]struct {
		spoil        func(*subject)
		want, advice string
	}{
		"nothing": {func(*subject) {}, "no open advisories", ""},
		"a file": {
			func(s *subject) {
				s.Worklist.Gaps = []runs.Gap{{Subject: "web/package.json", Reason: "it has no lock file"}}
			}, "advisories unknown (partial)", "partial",
		},
		"a run that listed the file as omitted": {
			func(s *subject) {
				s.Worklist.Omitted = []runs.Exclusion{{Symbol: "engine", Reason: "a submodule, which is a repository of its own"}}
			}, "advisories unknown (partial)", "partial",
		},
		"a database": {func(s *subject) { s.Lookup.Gaps = []runs.Gap{{Subject: "the advisories for npm"}} }, "advisories unknown (partial)", "partial"},
		"old data": {
			func(s *subject) {
				s.Lookup.Databases = []runs.Database{{Ecosystem: "Go", Newest: time.Unix(0, 0), Old: true}}
			},
			"no open advisories by data of 1970-01-01", "old data",
		},
	} {
		s := newSubject()
		c.spoil(s)
		d := s.digest("night")
		d.Findings, d.Verdicts = nil, slices.Repeat([]runs.Verdict{runs.Met}, len(d.Verdicts))
		estate := report.NewEstate([]report.Digest{d}, report.View{Now: d.Started, Address: address})
		standing, earned := estate.Fleet().Repositories[0], c.advice == ""
		if standing.Advisories.Text != c.want || (standing.Advisories.Tone == report.Good) != earned || !strings.HasPrefix(standing.Attention.String(), c.advice) {
			t.Errorf("with %s wrong, the fleet page has %+v and %q", name, standing.Advisories, standing.Attention)
		}
		if badge := estate.Badge(); (badge.Tone == report.Good) != earned || (estate.Trend()[0].AdvisoriesUnknown == 0) != earned {
			t.Errorf("with %s wrong, the badge is %+v and the trend %+v", name, badge, estate.Trend())
		}
	}
}

func TestAnAdvisorysPageCountsThoseWhoMayBeExposedUnseen(t *testing.T) {
	exposed, clean, partial := newSubject(), newSubject(), newSubject()
	exposed.Lookup.Advisories = []runs.Advisory{{ID: "GO-1", Package: "lib"}}
	partial.Worklist.Gaps = []runs.Gap{{Subject: "tools/go.mod", Reason: "it could not be parsed"}}
	var digests []report.Digest
	for i, s := range []*subject{exposed, clean, partial} {
		s.Record.Repository = fmt.Sprint("app", i)
		digests = append(digests, s.digest(s.Record.Repository))
		page := report.NewEstate(digests, report.View{Now: digests[0].Started, Address: address}).Pages()["advisories/GO-1"].Markdown("page.md")
		if said := strings.Contains(string(page), "The list is partial"); said != (s == partial) || said && !strings.Contains(string(page), "1 other repository") {
			t.Errorf("with %d repositories the page is\n%s", i+1, page)
		}
	}
}
