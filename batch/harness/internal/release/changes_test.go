package release

import (
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// between is enough unchanged lines to part two hunks.
const between = ";a();b();c();d();"

// diffOf takes functions as their name, older text and newer text, with semicolons for line ends.
func diffOf(functions ...[3]string) *Diff {
	d := &Diff{}
	for _, f := range functions {
		piece := func(text string) *Piece {
			signature, _, _ := strings.Cut(text, "{")
			return &Piece{Declaration: adapter.Declaration{Name: f[0], Kind: adapter.KindFunction, Promises: []string{signature}}, Text: strings.ReplaceAll(text, ";", "\n")}
		}
		p := piece(f[2])
		if p.Changed = true; f[1] != "" {
			p.Was = piece(f[1])
			d.older = append(d.older, p.Was)
		}
		d.Pieces = append(d.Pieces, p)
	}
	return d
}

func TestWhatIsOneChange(t *testing.T) {
	for name, c := range map[string]struct {
		diff *Diff
		one  bool
		sets int
	}{
		"lines side by side":           {diffOf([3]string{"f", "a();b()", "x();a();y();b()"}), true, 1},
		"lines far apart":              {diffOf([3]string{"f", between, "x()" + between + "y()"}), false, 1},
		"a comment far apart":          {diffOf([3]string{"f", between, "x()" + between + "// Done."}), true, 1},
		"a line that moved":            {diffOf([3]string{"f", between + "verify(signature)", "verify(signature)" + between}), true, 1},
		"a new variable":               {diffOf([3]string{"f", between, "depth := 0" + between + "use(depth)"}), true, 1},
		"two functions":                {diffOf([3]string{"f", "a()", "x()"}, [3]string{"g", "a()", "y()"}), false, 2},
		"two callers of a new helper":  {diffOf([3]string{"f", "a()", "x(1)"}, [3]string{"g", "a()", "x(2)"}, [3]string{"x", "", "b()"}), true, 1},
		"two that gain an error check": {diffOf([3]string{"f", "a()", "if err := x(1); err != nil {"}, [3]string{"g", "a()", "if err := y(1); err != nil {"}), false, 2},
	} {
		edited := c.diff.Edited()
		if one, sets := c.diff.OneChange(edited), len(c.diff.Changes(edited)); one != c.one || sets != c.sets {
			t.Errorf("%s: one change is %v, in %d sets", name, one, sets)
		}
	}
}

func TestAnOlderSignatureTakesItsCallersAlong(t *testing.T) {
	d := diffOf([3]string{"read", "() { parse(); log() }", "() { parse(1); log() }"}, [3]string{"parse", "() {}", "(n int) {}"},
		[3]string{"peek", "() { parse() }", "() { parse(0) }"}, [3]string{"log", "() { a() }", "() { b() }"})
	var names []string
	for _, p := range d.Entangled(d.Pieces[:1]) {
		names = append(names, p.Name)
	}
	if !slices.Equal(names, []string{"read", "parse", "peek"}) {
		t.Errorf("got %q", names)
	}
}
