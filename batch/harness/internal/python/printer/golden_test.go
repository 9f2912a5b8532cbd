package printer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/goldentest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

type behaviour struct {
	runs.Behaviour
	Plan *plan.Plan
}

// TestGoldens takes a module and some cases from each archive, and prints its plans, the driver's calls and the tests.
func TestGoldens(t *testing.T) {
	t.Parallel()
	goldentest.Each(t, "testdata/*.txtar", func(t *testing.T, given []txtar.File) []txtar.File {
		var cases map[string][]search.Case
		goldentest.Decode(t, given, "cases.json", &cases)
		var classes []Class
		var plans bytes.Buffer
		add := func(symbol string, p plan.Plan) {
			plans.WriteString(summaryOf(t, symbol, p, cases[symbol]))
			classes = append(classes, Class{Name: fmt.Sprint("Test", len(classes)), Plan: p, Cases: cases[symbol]})
			delete(cases, symbol)
		}
		for _, b := range behavioursIn(t, given) {
			if b.Plan == nil {
				fmt.Fprintf(&plans, "# %s: %s %s\n\n", b.Symbol, b.Obstacle.Reason, b.Obstacle.Detail)
				continue
			}
			add(b.Symbol, *b.Plan)
			if rest, encodes := strings.CutPrefix(b.Plan.Path, "encode_"); encodes {
				b.Plan.Inverse = "decode_" + rest
				add("shop."+b.Plan.Inverse+" of "+b.Plan.Path, *b.Plan)
			}
		}
		if len(cases) > 0 {
			t.Errorf("these cases have no plan: %v", cases)
		}
		return []txtar.File{{Name: "plans", Data: plans.Bytes()}, {Name: "test_shop.py", Data: File(classes, Placement{Root: ""})}}
	})
}

func behavioursIn(t *testing.T, given []txtar.File) (behaviours []behaviour) {
	reader, project := t.TempDir(), goldentest.Folder(t, given)
	script, err := filepath.Abs("testdata/plans.py")
	if err == nil {
		err = sealed.Write(sealed.Inside, reader)
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "python3", "-B", script)
	cmd.Dir, cmd.Env, cmd.Stderr = project, append(os.Environ(), "PYTHONPATH="+reader), t.Output()
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &behaviours)
	}
	if err != nil {
		t.Fatal(err)
	}
	return behaviours
}

func summaryOf(t *testing.T, symbol string, p plan.Plan, cases []search.Case) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# %s: may crash %t\n", symbol, p.Lenient)
	params := value.Type{Kind: value.Record}
	for _, column := range p.Columns() {
		params.Fields = append(params.Fields, column.Type())
		fmt.Fprintf(&text, "column %q: %s as %s\n", column.Key, column.Kind, goldentest.Type(column.Type()))
	}
	var all [][]value.Value
	for _, c := range cases {
		if all = append(all, c.Args); !params.Admits(value.Value{Items: c.Args}) {
			t.Fatalf("the search could not have drawn %v for %s", c.Args, symbol)
		}
	}
	source, rows := Driven(p, all)
	text.WriteString(source)
	for i, c := range cases {
		fmt.Fprintf(&text, "row: %s\ncall: %s\ngives: %v\n", rows[i], Call(p, c.Args), Results(c.Results))
	}
	return text.String() + "\n"
}
