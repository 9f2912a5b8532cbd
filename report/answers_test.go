package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/report"
)

// figure gives a headline figure as its value, its change with the tone of that, and its note.
func figure(e report.Estate, label string) string {
	for _, f := range e.Whole().Answers().Sections[0].Blocks[0].Figures {
		if f.Label.String() != label {
			continue
		}
		var tone report.Tone
		if len(f.Change) > 0 {
			tone = f.Change[0].Tone
		}
		return strings.TrimSpace(fmt.Sprintf("%s; %s (%s); %s", f.Value, f.Change, tone, f.Note))
	}
	return ""
}

func TestAHeadlineFigureImprovesOnlyIfAllIsKnown(t *testing.T) {
	for want, other := range map[string]func(*subject){
		"0; down 1 in a week (good); in 0 repositories":     func(*subject) {},
		"0; down 1 in a week (); or more in 0 repositories": lookupFails,
		"1; unchanged in a week (); in 1 repository":        lodash,
	} {
		var d diary
		d.run("shop", 0, lodash)
		d.run("other", 0)
		d.run("shop", 7, uses("lodash", "5.0.0"))
		d.run("other", 7, other)
		if got := figure(d.on(7), "Open advisories"); got != want {
			t.Errorf("the figure is %q, want %q", got, want)
		}
	}
	var d diary
	d.run("shop", 0, lookupFails)
	for label, want := range map[string]string{
		"Open advisories": "unknown;  (); in 0 repositories", "Your tests catch": "unknown;  ();",
		"Not fully known": "1; no figure for a week ago (); of 1 repository",
	} {
		if got := figure(d.on(0), label); got != want {
			t.Errorf("%s is %q, want %q", label, got, want)
		}
	}
}

func TestNewsIsOfTheLastNightAlone(t *testing.T) {
	var d diary
	d.run("shop", 0, lodash)
	d.run("shop", 1, uses("lodash", "5.0.0"), weakens, flawed("GO-2", "lib", "v1", ""))
	news := func(n int) string { return text(report.Document{Sections: d.on(n).Whole().Answers().Sections[1:2]}) }
	wantInOrder(t, news(1), "new [GO-2]", "regressed [Self-verification came first]", "fixed [GHSA-1]")
	d.run("shop", 2, weakens, lookupFails)
	wantPhrases(t, news(2), []string{"There may be more in 1 repository"}, []string{"GO-2", "GHSA-1", "Self-verification"})
}

func TestAChartKeepsWhatIsLastKnownAndMarksTheDay(t *testing.T) {
	var d diary
	d.run("shop", 0, lodash)
	d.run("shop", 1, lookupFails)
	d.run("shop", 2, uses("lodash", "5.0.0"))
	wantInOrder(t, text(d.on(2).Overview()), "### Open advisories by severity",
		"01-02 | 0 | 0 | 0 | 0 | 1 |  |", "01-03 | 0 | 0 | 0 | 0 | 1 | 1 of 1 not fully known |", "01-04 | 0 | 0 | 0 | 0 | 0 |  |")
}
