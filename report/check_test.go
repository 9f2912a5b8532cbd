package report_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"pgregory.net/rapid"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// The records of a check may be a stranger's work.
func TestACommentIsShortAndItsTextStaysText(t *testing.T) {
	pieces := []string{"@team", "#12", "`", "```", "\n", "\n/merge\n", "<img src=x>", "[a](https://example.com)", "www.example.com", " ", "::error::", "x", "\\"}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5), func(parts []string) string { return strings.Join(parts, "") })
	kinds := []runs.ChangeKind{
		runs.KindAdvisory, runs.KindAccess, runs.KindBehaviour, runs.KindDefect, runs.KindTests, runs.KindStrength, runs.KindPipeline, "@team",
	}
	inCode, live := regexp.MustCompile(`(?s)<code.*?</code>`), regexp.MustCompile(`@team|#12|<img|<a |raw HTML|https://|www\.|(?m)^/`)
	seedtest.Check(t, func(t *rapid.T) {
		s, draw := newSubject(), func() string { return text.Draw(t, "text") }
		s.Record.Head, s.Change = draw(), &runs.Change{Files: 1, Offered: []string{draw()}}
		for range rapid.IntRange(0, 60).Draw(t, "findings") {
			f := runs.ChangeFinding{
				Kind: rapid.SampledFrom(kinds).Draw(t, "kind"), Subject: draw(), File: draw(), Detail: draw(), Before: draw(), After: draw(), Reproducer: draw(),
			}
			if f.Kind == runs.KindAdvisory {
				f.Advisory = &runs.Advisory{ID: draw(), Severity: runs.Severity(draw())}
			}
			s.Change.Findings = append(s.Change.Findings, f)
			s.Change.Unknowns = append(s.Change.Unknowns, runs.ChangeGap{Gap: runs.Gap{Subject: draw(), Reason: draw()}})
		}
		check := report.CheckOf(s.Run, nil, report.CheckGate{}, start)
		comment := check.Markdown()
		var page strings.Builder
		if err := goldmark.Convert([]byte(comment), &page); err != nil || check.Failure != "" || strings.Count(comment, "\n") > 40 {
			t.Fatalf("%v %s:\n%s", err, check.Failure, comment)
		}
		if found := live.FindString(inCode.ReplaceAllString(page.String(), "")); found != "" {
			t.Fatalf("%q is not text in:\n%s", found, comment)
		}
		for _, command := range check.Annotations() {
			if strings.Contains(command, "\n") {
				t.Fatalf("an annotation starts another command: %q", command)
			}
		}
	})
}
