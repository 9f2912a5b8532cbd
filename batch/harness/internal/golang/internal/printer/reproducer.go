package printer

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// Call writes one call as Go on one line, with all that sets it up.
func Call(function api.Function, args []value.Value) string {
	write := func(column func(t *table, i int) string) (setUp []string, call string) {
		t := newTable(newImports(map[string]bool{}), function)
		t.inlineEntries = true
		b := t.newBody("panic(err)", [][]value.Value{args}, func(i int) string { return column(t, i) })
		b.setUp()
		call = function.Call(b, b.args)
		return b.lines, call
	}
	// A bare literal serves as an argument, but not as a receiver or to declare a variable.
	before, _ := write(func(*table, int) string { return "" })
	lines, call := write(func(t *table, i int) string {
		typ := t.inputs[i].typ
		literal := t.literal(typ, args[i], false)
		bare := len(before) == 0 && (i > 0 || function.Object.Signature().Recv() == nil)
		switch {
		case bare, typ == types.Typ[types.Int], typ == types.Typ[types.String], typ == types.Typ[types.Bool]:
			return literal
		case strings.HasSuffix(literal, "}"):
			return "(" + literal + ")"
		}
		return fmt.Sprintf("(%s)(%s)", t.spell(typ), literal)
	})
	return strings.NewReplacer("{\n", "{ ", "\n}", " }", "\n", "; ").Replace(strings.Join(append(lines, call), "\n"))
}
