package printer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// Call writes one call as Go on one line, with all that sets it up.
func Call(function api.Function, args []value.Value) string { return oneLine(function, args, "") }

// Identify is Call with variables that are only numbered.
func Identify(function api.Function, args []value.Value) string { return oneLine(function, args, "v") }

func oneLine(function api.Function, args []value.Value, everyLocal string) string {
	write := func(column func(t *table, i int) string) (setUp []string, call string) {
		t := newTable(newImports(map[string]bool{}), function.Plan)
		t.InlineLocals = true
		b := t.newBody("panic(err)", [][]value.Value{args}, func(i int) string { return column(t, i) })
		b.everyLocal = everyLocal
		b.setUp()
		call = b.planned()
		return b.lines, call
	}
	// A bare literal serves as an argument, but not as a receiver or to declare a variable.
	before, _ := write(func(*table, int) string { return "" })
	lines, call := write(func(t *table, i int) string {
		typ := t.inputs[i].typ
		literal := t.literal(typ, args[i], false)
		bare := len(before) == 0 && (i > 0 || function.Call.Receiver == nil)
		switch {
		case bare, typ.Is("int"), typ.Is("string"), typ.Is("bool"):
			return literal
		case strings.HasSuffix(literal, "}"):
			return "(" + literal + ")"
		}
		return fmt.Sprintf("(%s)(%s)", t.Spell(typ), literal)
	})
	joiner := strings.NewReplacer("{\n", "{ ", "\n}", " }", "\n", "; ")
	return joiner.Replace(strings.Join(append(lines, call), "\n"))
}

// Results writes a call's results by name. Beside an error the others mean little, and are left out.
func Results(function api.Function, results []value.Value) map[string]string {
	t, written := newTable(newImports(map[string]bool{}), function.Plan), map[string]string{}
	if len(results) != len(t.results) || !allFit(t.results, results) {
		return nil
	}
	t.fieldsByName = true
	for i, c := range t.results {
		switch output := function.Outputs[i]; {
		case c.typ.IsError():
			written["error"] = t.literal(c.typ, results[i], false)
		case t.rejects(results):
		case output.Read != nil:
			written[cmp.Or(strings.TrimPrefix(c.name, "want"), "result")] = t.literal(c.typ, results[i], false)
		case output.Index > 0:
			written[fmt.Sprint("result ", output.Index+1)] = t.literal(c.typ, results[i], false)
		default:
			written["result"] = t.literal(c.typ, results[i], false)
		}
	}
	return written
}
