package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

func (s *subject) story(previous *report.Digest) string {
	story, _ := report.Story(s.Run, s.verification, previous)
	return string(story.Markdown(runs.StoryFile))
}

func (s *subject) digest(page string) report.Digest {
	_, digest := report.Story(s.Run, s.verification, nil)
	digest.Page = page
	return digest
}

func wantPhrases(t *testing.T, story string, present, absent []string) {
	t.Helper()
	for _, phrase := range present {
		if !strings.Contains(story, phrase) {
			t.Errorf("the story lacks %q", phrase)
		}
	}
	for _, phrase := range absent {
		if strings.Contains(story, phrase) {
			t.Errorf("the story has %q", phrase)
		}
	}
}

func TestWhatChangedSinceThePreviousRun(t *testing.T) {
	first := newSubject()
	first.Lookup.Advisories = []runs.Advisory{{ID: "GO-1", Package: "old"}}
	previous := new(first.digest(""))
	wantPhrases(t, first.story(previous), []string{"No change in the commit"}, nil)

	second := newSubject()
	second.Lookup.Advisories = []runs.Advisory{{ID: "GO-2", Package: "lib"}}
	second.app.Mutation.Killed = 1
	wantPhrases(t, second.story(previous), []string{"new: GO-2 in lib", "gone: GO-1 in old", "from 0.60 on 100% of sites to 0.20", "regression: G11"}, []string{"regression: G1,"})

	second.Lookup = &runs.Lookup{Status: runs.Fail}
	wantPhrases(t, second.story(previous), []string{"Advisories cannot be compared", "regression: G7"}, []string{"gone: GO-1"})
}

func TestTheCommandThatRepeatsARunKeepsTextAsText(t *testing.T) {
	s := newSubject()
	s.Record.Repository, s.Record.RunID, s.Record.Status, s.Record.Started = "shop", "a'; rm x", runs.Finished, time.Time{}
	wantPhrases(t, s.story(nil), []string{`fleetproof replay 'shop/00010101T000000Z-a'"'"'; rm x'`}, nil)
}

func sample(t *testing.T, name string) *subject {
	t.Helper()
	shared := os.Getenv("FLEETPROOF_SHARED")
	if shared == "" {
		t.Skip("FLEETPROOF_SHARED does not name the reference data")
	}
	run, err := runs.Load(filepath.Join(shared, "samples", name))
	if err != nil || len(run.Damage) > 0 {
		t.Fatal(err, run)
	}
	return &subject{Run: run, verification: evidence.Verify(run, nil)}
}

func TestTheStoryOfAnotherHarnesssRun(t *testing.T) {
	story := sample(t, "first-party-rescan").story(nil)
	wantPhrases(t, story, []string{
		"7 of 64 packages", "killed 1 of 25 mutants", "sample of the 211 sites", "qwen38-27b", "podman sandbox", "50ec3b2446fe", "risk 35",
		"covering 350 statements", "4 generated and 47 existing tests", "0 validated, 0 for your environment, 40 stated gaps", "Not counted: 189",
		"Accepted [4 of 4 tests]", "Left [4 findings]", "fails on baseline after repair (3)", "no parseable test file", "/tests.patch` absent", "was carried out", "“see measurement”",
	}, []string{"| |\n|---", "map[", "<nil>"})
	if n := strings.Count(story, "killed none of 25"); n != 4 {
		t.Errorf("four retirements are told %d times", n)
	}
	if n := strings.Count(story, "The run itself"); n != 8 {
		t.Errorf("%d recorded verdicts are shown as differing, want those of G1, G3, G4, G6, G9, G10, G12 and G13", n)
	}
	wantPhrases(t, sample(t, "signed-evidence").story(nil), []string{"# github.com/getkin/kin-openapi", "tests.patch` is absent"}, []string{"unrecorded time"})
}

func TestAnOlderAssessmentIsComparedOnTheGoalsThatItHas(t *testing.T) {
	for _, goals := range []int{10, 11, 13} {
		s := newSubject()
		s.Recorded = &runs.Assessment{}
		for i := range goals {
			s.Recorded.Goals = append(s.Recorded.Goals, runs.Goal{ID: fmt.Sprint("G", i+1), Verdict: "see measurement"})
		}
		story := s.story(nil)
		if n := strings.Count(story, "The run itself"); n != goals || !strings.Contains(story, "G13 Every behaviour") {
			t.Errorf("with %d recorded goals, %d are shown beside ours", goals, n)
		}
	}
}
