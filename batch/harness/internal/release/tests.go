package release

import (
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// A Test is one of the newer release's that is new, or whose code, tables or data files have changed.
type Test struct {
	*Piece
	Support []*Piece // the helpers and tables that it uses
	Imports []string // those of its file
	ByData  bool     // only files beside it have changed
}

// Tests returns them in the order of their files.
func (d *Diff) Tests() []Test {
	inTests := where(d.Pieces, func(p *Piece) bool { return p.InTest })
	isTest := func(p *Piece) bool { return p.Kind == adapter.KindTest || p.Kind == adapter.KindBenchmark }
	shared := where(inTests, func(p *Piece) bool { return !isTest(p) && p.Kind != adapter.KindImport })
	withData := d.foldersWithNewData(inTests)
	imports := map[string][]string{}
	for _, p := range inTests {
		if p.Kind == adapter.KindImport {
			imports[p.File] = append(imports[p.File], p.Imports)
		}
	}
	var tests []Test
	for _, p := range where(inTests, isTest) {
		visible := where(shared, func(other *Piece) bool { return other.Package == p.Package || d.library.Shared(other.File, p.File) })
		test := Test{Piece: p, Support: mentioned([]*Piece{p}, visible), Imports: imports[p.File]}
		test.ByData = !p.Changed && !slices.ContainsFunc(test.Support, func(other *Piece) bool { return other.Changed })
		if !test.ByData || withData[path.Dir(p.File)] && p.Kind == adapter.KindTest {
			tests = append(tests, test)
		}
	}
	return tests
}

// Unchanged returns the tests in a folder whose code and tables are the same in both releases. Those that name one of some pieces come first.
func (d *Diff) Unchanged(dir string, naming []*Piece) []Test {
	changed := d.Tests()
	var near, far []Test
	for _, p := range d.Pieces {
		switch {
		case p.Kind != adapter.KindTest || path.Dir(p.File) != dir || slices.ContainsFunc(changed, func(t Test) bool { return t.Piece == p }):
		case len(mentioned([]*Piece{p}, naming)) > 0:
			near = append(near, Test{Piece: p})
		default:
			far = append(far, Test{Piece: p})
		}
	}
	return append(near, far...)
}

// foldersWithNewData credits each changed data file to the nearest folder above it that has tests.
func (d *Diff) foldersWithNewData(inTests []*Piece) map[string]bool {
	hasTests, found := map[string]bool{".": true}, map[string]bool{}
	for _, p := range inTests {
		hasTests[path.Dir(p.File)] = true
	}
	for _, file := range d.files {
		if dir := path.Dir(file); d.library.Role(file) == adapter.TestData {
			for !hasTests[dir] {
				dir = path.Dir(dir)
			}
			found[dir] = true
		}
	}
	return found
}

// Gained returns the lines that the test and its support have gained.
func (t Test) Gained() string {
	lines := slices.Clone(t.Added)
	for _, p := range t.Support {
		lines = append(lines, p.Added...)
	}
	return strings.Join(lines, "\n")
}
