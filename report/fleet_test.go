package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

func TestFleetShowsTheLatestRunAndNeverAStaleOrBrokenOneAsGood(t *testing.T) {
	digest := func(name string, age time.Duration, spoil func(*subject)) report.Digest {
		s := newSubject()
		s.Record.Repository = name
		spoil(s)
		d := s.digest(name)
		d.Started = start.Add(-age)
		return d
	}
	fine := func(*subject) {}
	fleet := report.NewEstate([]report.Digest{
		digest("fine", 48*time.Hour, func(s *subject) { s.Record.Error = "an older failure" }),
		digest("fine", time.Hour, fine),
		digest("stale", 73*time.Hour, fine),
		digest("offline", time.Hour, func(s *subject) { s.Lookup.Status = runs.Fail }),
		digest("stopped", time.Hour, func(s *subject) { s.Record.Stopped = []runs.Undone{{}} }),
		digest("tampered", time.Hour, func(s *subject) {
			s.verification.Trust, s.verification.Problems = runs.Broken, []runs.Problem{{File: "f"}}
		}),
	}, report.View{Now: start, Address: address}).Fleet()

	var got []string
	for _, r := range fleet.Repositories {
		got = append(got, r.Name+": "+r.Advisories.Text+", G1 "+r.Goals[0].Text)
	}
	want := "tampered: advisories unknown, G1 unknown; stopped: no open advisories, G1 met; stale: advisories unknown, G1 unknown; offline: advisories unknown, G1 met; fine: no open advisories, G1 met"
	if stopped := fleet.Repositories[1]; !strings.Contains(stopped.Attention.String(), "stopped at its deadline") || stopped.Score != "" {
		t.Errorf("a stopped run stands as %+v", stopped)
	}
	if strings.Join(got, "; ") != want {
		t.Errorf("fleet = %q\nwant    %q", strings.Join(got, "; "), want)
	}
}
