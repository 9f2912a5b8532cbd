package printer

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A column is a field of the table: an input, or an expected result.
type column struct {
	name string
	typ  types.Type
	got  string // the variable that holds the actual result
}

// A table is one test function.
type table struct {
	*imports
	function        api.Function
	inputs, results []column
	receivers       []string // what the call's results are assigned to
}

func newTable(im *imports, function api.Function) *table {
	t := &table{imports: im, function: function}
	taken := map[string]bool{"name": true, "wantErr": true}
	results := function.Object.Signature().Results()
	values := 0
	for i, asserted := range function.Asserted {
		if asserted && !api.IsError(results.At(i).Type()) {
			values++
		}
	}
	for i, asserted := range function.Asserted {
		result, suffix := results.At(i), ""
		if values > 1 {
			suffix = fmt.Sprint(i + 1)
			if name := []rune(result.Name()); len(name) > 0 && unicode.IsLetter(name[0]) {
				suffix = string(unicode.ToUpper(name[0])) + string(name[1:])
			}
		}
		// Results named y and Y would otherwise share a column.
		for asserted && !api.IsError(result.Type()) && taken["want"+suffix] {
			suffix += fmt.Sprint(i + 1)
		}
		c := column{name: "want" + suffix, typ: result.Type(), got: "got" + suffix}
		switch {
		case !asserted:
			t.receivers = append(t.receivers, "_")
			continue
		case api.IsError(result.Type()):
			c.name, c.got = "wantErr", "err"
		}
		taken[c.name] = true
		t.results, t.receivers = append(t.results, c), append(t.receivers, c.got)
	}
	for i, input := range function.Inputs {
		name := input.Name()
		if name == "" || name == "_" {
			name = fmt.Sprintf("arg%d", i+1)
		}
		for taken[name] {
			name += "Arg"
		}
		taken[name] = true
		t.inputs = append(t.inputs, column{name: name, typ: input.Type()})
	}
	return t
}

// call writes the call with the given expressions as its inputs.
func (t *table) call(args []string) string {
	object := t.function.Object
	dots := ""
	if object.Signature().Variadic() {
		dots = "..."
	}
	if object.Signature().Recv() != nil {
		return fmt.Sprintf("%s.%s(%s%s)", args[0], object.Name(), strings.Join(args[1:], ", "), dots)
	}
	return fmt.Sprintf("%s.%s(%s%s)", t.name(object.Pkg().Path(), object.Pkg().Name()), object.Name(), strings.Join(args, ", "), dots)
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
	var args []string
	for _, c := range t.inputs {
		args = append(args, "tt."+c.name)
	}
	fmt.Fprintf(out, "}\nfor _, tt := range tests {\nt.Run(tt.name, func(t *%s.T) {\n%s := %s\n", testing, strings.Join(t.receivers, ", "), t.call(args))
	// The error comes first, since the other results mean little if it is wrong.
	for _, c := range t.results {
		if api.IsError(c.typ) {
			fmt.Fprintf(out, "gotErr := \"\"\nif err != nil {\ngotErr = err.Error()\n}\nif gotErr != tt.wantErr {\n"+
				"t.Fatalf(\"%s() error = %%q, want %%q\", gotErr, tt.wantErr)\n}\n", source.Name(t.function.Object))
		}
	}
	for _, c := range t.results {
		if !api.IsError(c.typ) {
			t.writeCheck(out, c)
		}
	}
	out.WriteString("})\n}\n}\n")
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
	const widest = 100
	fails := api.IsError(columns[len(columns)-1].typ) && !values[len(values)-1].Nil
	fields := []string{"name: " + quote(name)}
	for i, c := range columns {
		isResult := i >= len(t.inputs)
		if isResult && (fails || api.IsError(c.typ)) && isZero(c.typ, values[i]) {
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

func (t *table) writeCheck(out *strings.Builder, c column) {
	got, want, verb := c.got, "tt."+c.name, "%v"
	differs := got + " != " + want
	switch basic, isBasic := c.typ.Underlying().(*types.Basic); {
	case !isBasic:
		differs, verb = fmt.Sprintf("!%s.DeepEqual(%s, %s)", t.name("reflect", "reflect"), got, want), "%#v"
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
		differs = fmt.Sprintf("!(%[1]s.Abs(%[2]s) <= %[3]s*%[1]s.Abs(%[4]s))", t.name("math", "math"), difference, tolerance, size)
	}
	which := ""
	if c.got != "got" {
		which = " " + c.got
	}
	fmt.Fprintf(out, "if %s {\nt.Errorf(\"%s()%s = %s, want %[4]s\", %s, %s)\n}\n", differs, source.Name(t.function.Object), which, verb, got, want)
}
