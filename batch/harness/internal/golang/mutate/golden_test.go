package mutate

import (
	"bytes"
	"fmt"
	"go/importer"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/goldentest"
	"github.com/fleetproof/fleetproof/runs"
)

// TestGoldens also makes each mutant's edit, which must compile.
func TestGoldens(t *testing.T) {
	t.Parallel()
	standard := importer.Default()
	goldentest.Each(t, "testdata/*.txtar", func(t *testing.T, given []txtar.File) []txtar.File {
		text := string(given[0].Data)
		p, err := source.Snippet(text, standard)
		if err != nil {
			t.Fatal(err)
		}
		_, described := api.Describe(p.Module)
		instrumenter := New(p.Module)
		made, err := instrumenter.Instrument(p, described[p].Guards)
		if err != nil {
			t.Fatal(err)
		}
		const place = 1<<hooks.PlaceBits - 1
		var mutants, blocks bytes.Buffer
		list := func(label string, m runs.Mutant) {
			fmt.Fprintf(&mutants, "%s %d:%d %s %s: %q\n", label, m.Line, m.Column, m.Function, m.Operator, m.After)
			lines := strings.SplitAfter(text, "\n")
			lines[m.Line-1] = strings.Replace(lines[m.Line-1], m.Before, m.After, 1)
			if _, err := source.Snippet(strings.Join(lines, ""), standard); err != nil {
				t.Errorf("%q does not compile: %v", m.After, err)
			}
		}
		for _, m := range made.Mutants.Switchable {
			list(fmt.Sprint("#", m.Switch&place), m.Mutant)
		}
		for _, m := range made.Mutants.SetAside {
			list("set aside", m)
		}
		fmt.Fprintln(&mutants, made.Mutants.Invalid, "do not compile")
		for _, b := range made.Mutants.Blocks {
			fmt.Fprintf(&blocks, "#%d lines %d-%d, statements %d\n", b.Switch&place, b.First, b.Last, b.Statements)
		}
		var shorter []string
		for id := range 1000 {
			shorter = append(shorter, strconv.Itoa(instrumenter.bases[p]+id), fmt.Sprint("#", id))
		}
		instrumented := strings.NewReplacer(shorter...).Replace(string(made.Files[p.Files[0].Path]))
		return []txtar.File{
			{Name: "mutants", Data: mutants.Bytes()}, {Name: "blocks", Data: blocks.Bytes()},
			{Name: "instrumented", Data: []byte(instrumented)},
		}
	})
}
