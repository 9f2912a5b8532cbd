package printer

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A column is a field of the table: an input, or an expected result.
type column struct {
	name   string
	typ    types.Type
	search *value.Type // of an input
	got    string      // the variable that holds an actual result
}

// A table is one test function.
type table struct {
	*imports
	function        api.Function
	inputs, results []column
}

func newTable(im *imports, function api.Function) *table {
	t := &table{imports: im, function: function}
	// Named before any variable is, since a receiver is often named after its package.
	im.name(function.Object.Pkg().Path(), function.Object.Pkg().Name())
	taken := map[string]bool{"name": true, "wantErr": true}
	values := len(slices.DeleteFunc(slices.Clone(function.Outputs), func(o api.Output) bool { return api.IsError(o.Type) }))
	for i, output := range function.Outputs {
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
		if api.IsError(output.Type) {
			c.name, c.got = "wantErr", "err"
		}
		taken[c.name], t.results = true, append(t.results, c)
	}
	for i, input := range function.Columns {
		name := cmp.Or(input.Name, fmt.Sprintf("arg%d", i+1))
		for taken[name] || token.IsKeyword(name) {
			name += "Arg"
		}
		taken[name], t.inputs = true, append(t.inputs, column{name: name, typ: input.Type, search: input.Search})
	}
	return t
}

func (t *table) write(out *strings.Builder, name string, cases []search.Case) {
	testing := t.name("testing", "testing")
	fmt.Fprintf(out, "\nfunc %s(t *%s.T) {\ntests := []struct {\nname string\n", name, testing)
	columns := slices.Concat(t.inputs, t.results)
	for _, c := range columns {
		if api.IsError(c.typ) {
			fmt.Fprintf(out, "%s string\n", c.name)
		} else {
			fmt.Fprintf(out, "%s %s\n", c.name, t.spell(c.typ))
		}
	}
	out.WriteString("}{\n")
	names := map[string]int{}
	for _, c := range cases {
		values := slices.Concat(c.Args, c.Results)
		if len(values) != len(columns) || !allFit(columns, values) {
			continue
		}
		t.writeRow(out, t.caseName(c, names), columns, values)
	}
	b := t.newBody("t.Fatal(err)", func(_ int, c column) string { return "tt." + c.name })
	call := b.receive(b.setUp())
	b.Line("%s", call)
	b.eachOutput(func(i int, expression string) { b.check(t.results[i], expression) })
	fmt.Fprintf(out, "}\nfor _, tt := range tests {\nt.Run(tt.name, func(t *%s.T) {\n%s\n})\n}\n}\n", testing, strings.Join(b.lines, "\n"))
}

func allFit(columns []column, values []value.Value) bool {
	for i, c := range columns {
		if !fits(c.typ, values[i]) {
			return false
		}
	}
	return true
}

func (t *table) writeRow(out *strings.Builder, name string, columns []column, values []value.Value) {
	const widest, mostSpeltOut = 100, 5
	fails := api.IsError(columns[len(columns)-1].typ) && !values[len(values)-1].Nil
	fields := []string{"name: " + quote(name)}
	for i, c := range columns {
		isResult := i >= len(t.inputs)
		// In a wide table, the zero values would hide the ones that matter.
		if (isResult && (fails || api.IsError(c.typ)) || len(columns) > mostSpeltOut) && isZero(c.typ, values[i]) {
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

func (b *body) check(c column, expression string) {
	function := source.Name(b.function.Object)
	if api.IsError(c.typ) {
		b.Line("gotErr := \"\"\nif err != nil {\ngotErr = err.Error()\n}\nif gotErr != tt.wantErr {\nt.Fatalf(\"%s() error = %%q, want %%q\", gotErr, tt.wantErr)\n}", function)
		return
	}
	got, want, verb := c.got, "tt."+c.name, "%v"
	differs := got + " != " + want
	switch basic, isBasic := c.typ.Underlying().(*types.Basic); {
	case !isBasic:
		differs, verb = fmt.Sprintf("!%s.DeepEqual(%s, %s)", b.name("reflect", "reflect"), got, want), "%#v"
	case basic.Info()&types.IsString != 0:
		verb = "%q"
	case basic.Info()&types.IsFloat != 0:
		// The last digit of a float can differ between processors.
		tolerance, difference, size := "1e-12", got+"-"+want, want
		if c.typ != types.Typ[types.Float64] {
			difference, size = "float64("+difference+")", "float64("+size+")"
		}
		if basic.Kind() == types.Float32 {
			tolerance = "1e-6"
		}
		differs = fmt.Sprintf("!(%[1]s.Abs(%[2]s) <= %[3]s*%[1]s.Abs(%[4]s))", b.name("math", "math"), difference, tolerance, size)
	}
	which := ""
	if c.got != "got" {
		which = " " + c.got
	}
	if expression != got {
		differs = got + " := " + expression + "; " + differs
	}
	b.Line("if %s {\nt.Errorf(\"%s()%s = %s, want %[4]s\", %s, %s)\n}", differs, function, which, verb, got, want)
}
