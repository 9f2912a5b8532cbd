package figures

import (
	"fmt"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/words"
)

// Share is some kills in percent. It rounds down, and no sample can show that all mutants are killed.
func (c Catch) Share(kills int) int {
	if c.sampled() {
		kills = min(kills, c.Mutants-1)
	}
	return words.Hundredths(kills, c.Mutants)
}

func (c Catch) share(kills int) string { return fmt.Sprint(c.Share(kills), "%") }

// Shares is "61%, and 78% with this patch".
func (c Catch) Shares(patch string) string {
	if c.WithPatch == c.Own {
		return c.share(c.Own)
	}
	return fmt.Sprintf("%s, and %s with %s", c.share(c.Own), c.share(c.WithPatch), patch)
}

// ThisPatch is what the headline of one run calls its patch.
const ThisPatch = "this patch"

// claim starts in lower case, and has no full stop. It must never be shown without the doubts.
func (c Catch) claim(patch string) string {
	switch {
	case c.Mutants == 0:
		return "no mutant was found to judge your tests by"
	case !c.Known():
		return "what your tests catch is unknown"
	}
	return "your tests catch " + c.Shares(patch)
}

// Doubts are the few words that go wherever the shares go.
func (c Catch) Doubts() (doubts []string) {
	if c.sampled() {
		points := (100*c.Margin + c.Mutants - 1) / c.Mutants
		doubts = append(doubts, fmt.Sprintf("a sample of %d, ±%s", c.Judged, words.Count(points, "point")))
	}
	if c.Unknown > 0 && c.Known() {
		doubts = append(doubts, c.about()+words.Count(c.Unknown, "mutant")+" unknown")
	}
	if c.Unmeasured > 0 {
		doubts = append(doubts, words.Count(c.Unmeasured, "part")+" not measured")
	}
	if c.SetAside > 0 {
		doubts = append(doubts, words.Count(c.SetAside, "test")+" set aside")
	}
	return doubts
}

func (c Catch) about() string {
	if c.sampled() {
		return "about "
	}
	return ""
}

// Counts is the sentence that follows the claim.
func (c Catch) Counts() string {
	all := words.Count(c.Mutants, "mutant")
	switch {
	case c.Mutants == 0:
		return ""
	case !c.Known():
		return "They gave no verdict on any of " + all + ", so nothing counts as gain."
	case c.WithPatch == c.Own:
		return fmt.Sprintf("That is %s%d of %s, or small edits to the code.", c.about(), c.Own, all)
	}
	return fmt.Sprintf("That is %s%d and %d of %s, or small edits to the code.", c.about(), c.Own, c.WithPatch, all)
}

// String is the headline and its doubts, for a log or a table. It is empty if nothing was measured.
func (c Catch) String() string {
	if c.Measured == 0 {
		return ""
	}
	return c.claim(ThisPatch) + Bracketed(c.Doubts())
}

// Bracketed joins notes in brackets, after a space. It is empty for none.
func Bracketed(notes []string) string {
	if len(notes) == 0 {
		return ""
	}
	return " (" + strings.Join(notes, "; ") + ")"
}

// Headline is the same for a page. It is empty if nothing was measured.
func (c Catch) Headline(patch string) document.Line {
	if c.Measured == 0 {
		return nil
	}
	said := document.Join(document.Span{Text: words.Capitalised(c.claim(patch)) + ".", Strong: true},
		document.Clause(" ", document.Span{Text: c.Counts()}, ""))
	for _, doubt := range c.Doubts() {
		said = document.Join(said, " ", document.Span{Text: words.Capitalised(doubt) + ".", Tone: document.Unknown})
	}
	return said
}
