package report_test

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestTextStaysTextInMarkdown(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", "<b>", "`", "```", "*", "_", "[x](y)", "![", "|", "\n", "\n\n# ", "- ", "1. ", "&amp;", "~~", ">", "===", "+"})
	tags := regexp.MustCompile(`<(/?\w+)[^>]*>`)
	render := func(t *rapid.T, text string) (structure, words string) {
		both := report.Line{{Text: text}, {Text: " "}, {Text: text, Code: true}}
		document := report.Document{Title: text, Sections: []report.Section{{Title: "s", Blocks: []report.Block{
			{Paragraph: both}, {List: []report.Line{both}}, {Table: &report.Table{Head: []string{"h"}, Rows: [][]report.Line{{both}}}}, {Listing: &report.Listing{Text: text}},
		}}}}
		var page strings.Builder
		if err := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Convert(document.Markdown("README.md"), &page); err != nil {
			t.Fatal(err)
		}
		for _, tag := range tags.FindAllStringSubmatch(page.String(), -1) {
			structure += tag[1] + " "
		}
		return structure, strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(page.String(), ""))), "")
	}
	seedtest.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "pieces"), "") + "z"
		wantStructure, plainWords := render(t, "z")
		structure, words := render(t, text)
		if want := strings.ReplaceAll(plainWords, "z", strings.Join(strings.Fields(text), "")); structure != wantStructure || words != want {
			t.Fatalf("%q became\n%s\n%s", text, structure, words)
		}
	})
}

func TestABadgeDoesNotRunIntoItsSentence(t *testing.T) {
	badge := report.Span{Text: "carried", Tone: report.Neutral}
	document := report.Document{Sections: []report.Section{{Blocks: []report.Block{{List: []report.Line{
		{badge, {Text: " The commit had not changed."}}, {badge, {Text: " from Monday"}}, {{Text: "Failed.", Tone: report.Bad}, {Text: " The cause"}},
	}}}}}}
	if got := string(document.Markdown("README.md")); !strings.HasSuffix(got, "- carried: The commit had not changed.\n- carried from Monday\n- Failed. The cause\n") {
		t.Errorf("got\n%s", got)
	}
}
