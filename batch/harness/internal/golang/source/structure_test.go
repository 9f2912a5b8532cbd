package source_test

import (
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

const structured = `package p

const size = 2

type hooks [size]func()

type tagged struct{ A int "one" }

// run runs.
func run(h hooks, n int) any {
	if n < 10 {
		h[0]()
	}
	_ = [...]int{3: 1}
	return "done"
}
`

func TestStructureChangesOnlyWithWhatACallGraphCanSee(t *testing.T) {
	structure := func(text string) string {
		p, err := source.Snippet(text, nil)
		if err != nil {
			t.Fatal(err)
		}
		return p.Structure()
	}
	for _, edit := range []struct {
		before, after string
		matters       bool
	}{
		{"// run runs.", "\n\n// run\n// is longer.", false},
		{"n < 10", "n >= 11", false},
		{`"done"`, "`over`", false},
		{`"done"`, "7", true},
		{"size = 2", "size = 3", true},
		{"3: 1", "4: 1", true},
		{`"one"`, `"two"`, true},
		{"h[0]()", "_ = h[0]", true},
		{"h[0]()", "return nil; h[0]()", true},
		{"package p", "//go:build go1.21\n\npackage p", true},
	} {
		edited := strings.Replace(structured, edit.before, edit.after, 1)
		if changed := structure(edited) != structure(structured); changed != edit.matters || edited == structured {
			t.Errorf("%q to %q changes the structure: %t", edit.before, edit.after, changed)
		}
	}
}
