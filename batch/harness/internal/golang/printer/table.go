package printer

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/naming"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A column is a field of the table: an input, or an expected result.
type column struct {
	name   string
	typ    callplan.Type
	search *value.Type // of an input
	got    string      // the variable that holds an actual result
}

// A table is one test function.
type table struct {
	*imports
	plan            callplan.Plan
	inputs, results []column
	errorChecks     []errorCheck
}

func newTable(im *imports, plan callplan.Plan) *table {
	t := &table{imports: im, plan: plan}
	// Named before any variable is, since a receiver is often named after its package.
	im.Qualifier(plan.Package)
	taken := map[string]bool{"name": true, "wantErr": true, "wantErrText": true, "wantErrType": true}
	isError := func(o callplan.Output) bool { return o.Type.IsError() }
	values := len(slices.DeleteFunc(slices.Clone(plan.Outputs), isError))
	for i, output := range plan.Outputs {
		suffix := ""
		if values > 1 || output.Read != nil && output.Name != "" {
			if suffix = api.UpperFirst(output.Name); !token.IsExported(suffix) {
				suffix = fmt.Sprint(i + 1)
			}
		}
		// Results named y and Y would otherwise share a column.
		for taken["want"+suffix] {
			suffix += fmt.Sprint(i + 1)
		}
		c := column{name: "want" + suffix, typ: output.Type, got: "got" + suffix}
		if output.Type.IsError() {
			c.name, c.got = "wantErr", "err"
		}
		taken[c.name], t.results = true, append(t.results, c)
	}
	for i, input := range plan.Columns {
		name := cmp.Or(input.Name, fmt.Sprintf("arg%d", i+1))
		if slices.ContainsFunc(t.inputs, func(c column) bool { return c.name == name }) {
			name = "other" + api.UpperFirst(name)
		}
		for taken[name] || token.IsKeyword(name) {
			name += "Arg"
		}
		taken[name], t.inputs = true, append(t.inputs, column{name: name, typ: input.Type, search: input.Search})
	}
	return t
}

func (t *table) write(out *strings.Builder, name string, cases []search.Case) {
	testing, all := t.name("testing", "testing"), slices.Concat(t.inputs, t.results)
	rows, whens := [][]value.Value{}, []naming.Row{}
	for _, c := range cases {
		if row := slices.Concat(c.Args, c.Results); len(row) == len(all) && allFit(all, row) {
			rows, whens = append(rows, row), append(whens, naming.Row{When: c.When, Also: c.Also})
		}
	}
	t.noteErrorChecks(rows)
	b := t.newBody("t.Fatal(err)", rows, func(i int) string { return "tt." + t.inputs[i].name })
	b.writeChecks()
	// What no row sets has no column.
	printed := *t
	printed.inputs = onlyRead(t.inputs, b.read, len(t.inputs))
	if t.plan.RoundTrip != nil {
		out.WriteString("\n// No input was found that does not come back as it was. " +
			"These are the ones that run the most code.")
	}
	fmt.Fprintf(out, "\nfunc %s(t *%s.T) {\n", name, testing)
	printed.writeColumns(out)
	var described []naming.Row
	hasNext := slices.ContainsFunc(b.lines, func(line string) bool { return strings.Contains(line, ".StatusTeapot)") })
	for i, row := range rows {
		rows[i] = onlyRead(row, b.read, len(t.inputs))
		described = append(described, printed.described(rows[i], whens[i], hasNext))
	}
	for i, name := range naming.Names(described) {
		printed.writeRow(out, name, rows[i])
	}
	fmt.Fprintf(out, "}\nfor _, tt := range tests {\nt.Run(tt.name, func(t *%s.T) {\n%s\n})\n}\n}\n",
		testing, strings.Join(b.lines, "\n"))
}

// onlyRead leaves out, of the first inputs items, those that the body does not read.
func onlyRead[T any](items []T, read map[int]bool, inputs int) []T {
	var kept []T
	for i, item := range items {
		if read[i] || i >= inputs {
			kept = append(kept, item)
		}
	}
	return kept
}

func (t *table) writeColumns(out *strings.Builder) {
	var fields string
	for _, c := range slices.Concat(t.inputs, t.results) {
		if c.typ.Kind == callplan.Slice && c.typ.Elem.Local {
			fmt.Fprintf(out, "type %s %s\n", c.typ.Elem.Name, t.Underlying(*c.typ.Elem))
		}
		if !c.typ.IsError() {
			fields += c.name + " " + t.Spell(c.typ) + "\n"
		}
	}
	for _, check := range t.errorChecks {
		fields += t.errorColumn(check) + " " + errorColumnTypes[check] + "\n"
	}
	fmt.Fprintf(out, "tests := []struct {\nname string\n%s}{\n", fields)
}

// rejects reports whether a row expects an error.
func (t *table) rejects(row []value.Value) bool {
	return len(t.results) > 0 && t.results[len(t.results)-1].typ.IsError() && !row[len(row)-1].Nil
}

func allFit(columns []column, values []value.Value) bool {
	for i, c := range columns {
		if !fits(c.typ, values[i]) {
			return false
		}
	}
	return true
}

func (t *table) writeRow(out *strings.Builder, name string, values []value.Value) {
	const widest, mostSpeltOut = 100, 5
	columns, fails := slices.Concat(t.inputs, t.results), t.rejects(values)
	fields := []string{"name: " + quote(name)}
	for i, c := range columns {
		isResult := i >= len(t.inputs)
		// In a wide table, the zero values would hide the ones that matter.
		needless := isResult && (fails || c.typ.IsError()) || !isResult && c.search.Optional
		if (needless || len(columns) > mostSpeltOut) && isZero(c.typ, values[i]) {
			continue
		} else if c.typ.IsError() {
			fields = append(fields, t.errorField(values[i]))
			continue
		}
		fields = append(fields, c.name+": "+t.literal(c.typ, values[i], false))
	}
	if row := strings.Join(fields, ", "); len(row) <= widest {
		fmt.Fprintf(out, "{%s},\n", row)
	} else {
		fmt.Fprintf(out, "{\n%s,\n},\n", strings.Join(fields, ",\n"))
	}
}
