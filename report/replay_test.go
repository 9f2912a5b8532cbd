package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

func TestAReplayOfAnEarlierVersionsRunGoesByPlaces(t *testing.T) {
	earlier, replay := subjectWith(catches(2, 5, 0)), subjectWith(catches(2, 5, 0))
	m := earlier.app.Mutation
	m.Mutants = append(m.Mutants, m.Others[0]) // which generated tests no longer face
	m.Strength, m.Others, m.Mutants[3].Status = nil, nil, runs.Survived
	for i := range m.Mutants {
		m.Mutants[i].ID = fmt.Sprintf("m%04d", i+1)
	}
	replay.app.Manifest.TakenFrom = "earlier"
	c := report.Compare(earlier.Run, replay.Run)
	wantPhrases(t, strings.Join(c.Notes, "\n"), []string{"The generator's version differs", "by their place"}, nil)
	if len(c.Differences) > 0 || c.Mutants != 3 {
		t.Errorf("%+v", c)
	}
	m.Mutants[0].Status, m.Mutants[0].KilledBy, m.Mutants[1].Line = runs.Survived, nil, 9999
	got := strings.Join(report.Compare(earlier.Run, replay.Run).Differences, "\n")
	wantPhrases(t, got, []string{"was survived, and is killed by TestA", "was killed by TestA, and is absent"}, nil)
}

func TestAReplayComparesWhatTheRepositorysTestsDid(t *testing.T) {
	c := report.Compare(subjectWith(catches(3, 3, 0)).Run, subjectWith(catches(2, 2, 1)).Run)
	if len(c.Differences) != 1 || c.Mutants != 999 ||
		!strings.HasSuffix(c.Differences[0], "was killed, and is survived") {
		t.Errorf("%+v", c)
	}
}

func TestARunSaysWhatItReusedAndFromWhere(t *testing.T) {
	older, newer := runs.Origin{RunID: "old", Started: night(-2)}, runs.Origin{RunID: "new", Started: night(-1)}
	s := newSubject()
	wantPhrases(t, s.story(nil), nil, []string{"eused"})
	s.app.Results.Reuse = &runs.Reuse{Units: 3, Suites: 2, Reused: []runs.Reused{
		{Unit: "app/a", Origin: older}, {Unit: "app/b", Origin: newer}, {Suite: "app/b", Origin: newer},
	}}
	const said = "reused 2 of 3 units and 1 of 2 suites from the run of "
	wantPhrases(t, report.Summarize(s.Run).String(), []string{said + "2026-01-01 03:00:00 UTC and 1 earlier run"}, nil)
	wantPhrases(t, s.story(nil), []string{said, "(<../20251231T030000Z-old/README.md>)", "`app/a`, from `old`"}, nil)
}
