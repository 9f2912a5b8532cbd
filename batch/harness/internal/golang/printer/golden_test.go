package printer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/goldentest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

const (
	shopPath   = "example.com/shop"
	driverPath = "example.com/shop/driver"
	driverAPI  = `package driver
import "time"
var Functions map[string]any
func Begin()
func End()
func Made(any)
func Known(error, string) error
func Sleep(time.Duration)`
)

// TestGoldens takes a package and some cases from each archive. All that is printed from them must also compile.
func TestGoldens(t *testing.T) {
	t.Parallel()
	goldentest.Each(t, "testdata/*.txtar", func(t *testing.T, given []txtar.File) []txtar.File {
		c := &checker{t: t, fset: token.NewFileSet(), own: map[string]*types.Package{}}
		p := c.load(given)
		described, packages := api.Describe(p.Module)
		functions := packages[p].Functions
		for i := range functions {
			// All is printed from plans that have been stored.
			stored, err := json.Marshal(functions[i].Plan)
			c.must(err)
			functions[i].Plan = callplan.Plan{}
			c.must(json.Unmarshal(stored, &functions[i].Plan))
		}

		var behaviours bytes.Buffer
		for _, b := range described.Behaviours {
			fmt.Fprintln(&behaviours, strings.TrimSpace(fmt.Sprintln(b.Symbol, b.Obstacle.Reason, b.Obstacle.Detail)))
		}
		for _, excluded := range described.Excluded {
			fmt.Fprintln(&behaviours, excluded.Symbol, "is excluded:", excluded.Reason)
		}
		behaviours.WriteString(guardsOf(p, packages[p]))

		var plans bytes.Buffer
		var tests []adapter.Test
		cases := casesIn(t, given)
		for _, function := range functions {
			plans.WriteString(summaryOf(function, cases[function.Symbol]))
			driven := c.check(Clause(p, function.Inside) + Driven(function, shopPath, driverPath, map[string]bool{}))
			plans.WriteString(driven[strings.Index(driven, "func init"):] + "\n")
			if own := cases[function.Symbol]; len(own) > 0 {
				tests = append(tests, adapter.Test{Name: function.Test, Symbol: function.Symbol, Cases: own})
			}
		}
		if len(tests) != len(cases) {
			t.Errorf("%d functions have cases, and only %d of them a plan", len(cases), len(tests))
		}

		made := []txtar.File{{Name: "behaviours", Data: behaviours.Bytes()}, {Name: "plans", Data: plans.Bytes()}}
		files, err := Print(p, functions, tests, "amd64")
		c.must(err)
		for _, file := range files {
			c.check(string(file.Content))
			made = append(made, txtar.File{Name: file.Path, Data: file.Content})
		}
		return made
	})
}

func casesIn(t *testing.T, given []txtar.File) map[string][]search.Case {
	var cases map[string][]search.Case
	goldentest.Decode(t, given, "cases.json", &cases)
	return cases
}

func guardsOf(p *source.Package, described api.Package) string {
	var text strings.Builder
	for _, hooks := range []map[token.Pos]string{described.Guards.Before, described.Guards.StandIns} {
		for _, at := range slices.Sorted(maps.Keys(hooks)) {
			fmt.Fprintf(&text, "%s has the hook %s\n", p.Position(at), hooks[at])
		}
	}
	barred := described.Barred()
	for _, name := range slices.Sorted(maps.Keys(barred)) {
		fmt.Fprintf(&text, "%s is barred: it %s\n", name, barred[name])
	}
	return text.String()
}

func summaryOf(f api.Function, cases []search.Case) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# %s: %s, cost %d, routes %t, may crash %t\n",
		f.Symbol, f.Test, f.Cost, f.Routes, f.MayCrash(nil))
	for _, column := range f.Columns {
		fmt.Fprintf(&text, "column %q: %s\n", column.Name, goldentest.Type(column.Search))
	}
	if f.Property {
		return text.String()
	}
	fmt.Fprintln(&text, "zero:", Identify(f, (&value.Type{Kind: value.Record, Fields: f.Params}).Zero().Items))
	for _, c := range cases {
		fmt.Fprintf(&text, "call: %s\ngives: %v\n", Call(f, c.Args), Results(f, c.Results))
	}
	return text.String()
}
