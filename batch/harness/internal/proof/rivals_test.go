package proof

import (
	"cmp"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/release"
	"github.com/fleetproof/fleetproof/runs"
)

func edited(name string, added ...string) *release.Piece {
	return &release.Piece{
		Declaration: adapter.Declaration{Package: "lib", Name: name, File: "lib.go"},
		Text:        "func " + name + "() {\n" + strings.Join(added, "\n") + "\n}", Added: added, Was: &release.Piece{Text: "func " + name + "() {\n}"},
	}
}

func TestWhenARivalCouldClaimATest(t *testing.T) {
	const (
		bound  = "if size > limit { return }"
		check  = "checkBound(t, limit+1)"
		commit = "https://github.com/example/lib/commit/0123456789abcdef"
		patch  = "diff --git a/lib.go b/lib.go\n--- a/lib.go\n+++ b/lib.go\n@@ -1,0 +1,2 @@\n+" + bound + "\n+" + check + "\n"
	)
	naming := func(pkg string, symbols ...string) runs.Advisory {
		return runs.Advisory{Imports: []runs.AdvisoryImport{{Path: pkg, Symbols: symbols}}}
	}
	titled := func(summary string) runs.Advisory {
		a := naming("lib", "read")
		a.Summary = summary
		return a
	}
	other := []*release.Piece{edited("write", "escape()")}
	for name, c := range map[string]struct {
		test, fix       []string // the lines that each gained
		patch, itsPatch string
		rival           runs.Advisory
		earlier         bool
		itsCode         []*release.Piece
		withoutIt       runs.Outcome
		doubt           string
	}{
		"the same symbol":                      {rival: naming("lib", "read"), doubt: "same code"},
		"the same symbol, in an earlier one":   {rival: naming("lib", "read"), earlier: true},
		"the same symbol, and a citation":      {rival: naming("lib", "read"), test: []string{"// GO-2099-1"}},
		"the same symbol, and our words":       {rival: naming("lib", "read"), test: []string{"// Nested groups."}},
		"the same symbol, and words of both":   {rival: titled("Long names"), test: []string{"// Nested groups with long names."}, doubt: "same code"},
		"the same symbol and summary":          {rival: titled("Nested groups"), test: []string{"// Nested groups."}, doubt: "same code"},
		"its words":                            {rival: titled("Long names"), test: []string{"// Long names."}, doubt: "words of that"},
		"a citation of both":                   {rival: naming("lib", "write"), test: []string{"// GO-2099-1, GO-2099-2"}, earlier: true, doubt: "cites"},
		"a report of both":                     {rival: runs.Advisory{References: []string{"https://example.com/issues/700"}}, test: []string{"// Issue 700."}, doubt: "cites"},
		"other code":                           {rival: naming("lib", "write"), itsCode: other, withoutIt: runs.Pass},
		"other code that the test needs":       {rival: naming("lib", "write"), itsCode: other, withoutIt: runs.Fail, doubt: "only that fix"},
		"other code that cannot be reverted":   {rival: naming("lib", "write"), itsCode: other, withoutIt: runs.DidNotCompile, doubt: "only that fix"},
		"no symbols":                           {doubt: "nothing shows"},
		"symbols that did not change":          {rival: naming("lib", "Open"), doubt: "nothing shows"},
		"another package":                      {rival: naming("lib/zip")},
		"no symbols, and our fix commit":       {patch: patch, test: []string{check}},
		"a fix commit with all of the change":  {patch: patch},
		"a fix commit with some of the change": {patch: patch, fix: []string{bound, "escape()"}, doubt: "nothing shows"},
		"one insertion that cites ours":        {fix: []string{"// GO-2099-1", bound}},
		"one patch for both":                   {patch: patch, itsPatch: patch, test: []string{check}, doubt: "fix commit"},
		"one reference for both":               {patch: patch, rival: runs.Advisory{FixReferences: []string{"https://github.com/example/lib/pull/7/commits/0123456#r1"}}, test: []string{check}, doubt: "fix commit"},
	} {
		tiesOf := func(a runs.Advisory, id, patch string) ties {
			a.ID = id
			found, err := newTies(a, map[bool][]byte{true: []byte(patch)}[patch != ""], nil)
			if err != nil {
				t.Fatal(err)
			}
			return found
		}
		ours := titled("Nested groups")
		ours.References, ours.FixReferences = []string{"https://example.com/issues/700"}, []string{commit}
		if c.fix == nil {
			c.fix = []string{bound}
		}
		a := &attempt{Request: Request{Advisory: ours}, ties: tiesOf(ours, "GO-2099-1", c.patch), reversal: reversal{suspects: []*release.Piece{edited("read", c.fix...)}}}
		got := a.doubt(rival{ties: tiesOf(c.rival, "GO-2099-2", c.itsPatch), sameRelease: !c.earlier, suspects: c.itsCode}, contender{
			words: plainWords(strings.Join(c.test, " ")),
			claim: func(with ties) claim { return with.claimOf(release.Test{Piece: edited("TestRead", c.test...)}) },
			on:    func(string) runs.Outcome { return cmp.Or(c.withoutIt, runs.NotRun) },
		})
		if (got == "") != (c.doubt == "") || !strings.Contains(got, c.doubt) {
			t.Errorf("%s: the doubt is %q, want %q", name, got, c.doubt)
		}
	}
}
