package proof

import (
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/release"
	"github.com/fleetproof/fleetproof/runs"
)

func TestGroundsForATestThatCitesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		summary, details, line, failure string
		reversal                        reversal
		want                            string
	}{
		"a phrase in a name":                  {summary: "Duplicated attributes in lib", line: "checkXMLDuplicateAttribute(t)", want: "duplicated attributes"},
		"a phrase of the description":         {details: "User presence was not checked.", line: "// Without user presence.", want: "user presence"},
		"one that the library had before":     {details: "A public key was not checked.", line: "newPublicKey()"},
		"one word of it":                      {summary: "Duplicated attributes in lib", line: "checkAttribute(t)"},
		"the name of the package":             {summary: "Bypass in example.com/lib", line: `get("example.com/lib")`},
		"the name of a symbol":                {summary: "Bypass in ReadHeader", line: "ReadHeader(nil)"},
		"a hang":                              {summary: "Infinite loop in lib", failure: adapter.ByTime, want: "kind of failure"},
		"a crash for a hang":                  {summary: "Infinite loop in lib", failure: adapter.ByCrash},
		"an assertion for a hang":             {summary: "Infinite loop in lib", failure: adapter.ByAssertion},
		"a limit for a hang":                  {summary: "Infinite loop in lib", line: "check(limit)"},
		"a word for the kind of flaw":         {summary: "Cross-site scripting in lib", line: `clean("<script>")`, want: "script"},
		"a test that gives up by panicking":   {summary: "Panic in lib", line: "panic(err)"},
		"the only change":                     {summary: "Bypass in lib", reversal: reversal{onlyFix: true}, want: "no change but the fix"},
		"a hang, among other reached changes": {summary: "Infinite loop in lib", line: "// An infinite loop.", failure: adapter.ByTime, reversal: reversal{amongOthers: true}},
		"a phrase, among them":                {summary: "Path traversal in lib", line: "// A path traversal.", reversal: reversal{amongOthers: true}, want: "path traversal"},
	} {
		advisory := runs.Advisory{Summary: c.summary, Details: c.details, Package: "example.com/lib", Imports: []runs.AdvisoryImport{{Path: "example.com/lib", Symbols: []string{"ReadHeader"}}}}
		a := &attempt{ties: ties{subject: subjectOf(advisory, stemsIn("public key"))}, reversal: c.reversal}
		got := a.grounds(wordsOf(release.Test{Piece: edited("TestRead", c.line)}), c.failure)
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: the grounds are %q, want %q", name, got, c.want)
		}
	}
}
