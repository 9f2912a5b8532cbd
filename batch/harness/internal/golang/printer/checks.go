package printer

import (
	"fmt"
	"go/types"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// writeChecks writes the whole body of a subtest.
func (b *body) writeChecks() {
	b.setUp()
	if b.function.RoundTrip != nil {
		back := b.function.RoundTrip(b)
		differs, verb := b.compare(b.inputs[0].typ, back, b.Column(0))
		b.Line("if %s {\nt.Errorf(\"%s came back as %[2]s\", %s, %s)\n}", differs, verb, b.Column(0), back)
		return
	}
	b.Line("%s", b.receive())
	b.eachOutput(func(i int, expression string) { b.check(b.results[i], expression) })
}

func (b *body) check(c column, expression string) {
	function := source.Name(b.function.Object)
	if api.IsError(c.typ) {
		b.Line("gotErr := \"\"\nif err != nil {\ngotErr = err.Error()\n}\nif gotErr != tt.wantErr {\nt.Fatalf(\"%s() error = %%q, want %%q\", gotErr, tt.wantErr)\n}", function)
		return
	}
	differs, verb := b.compare(c.typ, c.got, "tt."+c.name)
	which := ""
	if c.got != "got" {
		which = " " + c.got
	}
	if expression != c.got {
		differs = c.got + " := " + expression + "; " + differs
	}
	b.Line("if %s {\nt.Errorf(\"%s()%s = %s, want %[4]s\", %s, tt.%s)\n}", differs, function, which, verb, c.got, c.name)
}

// compare returns the condition that two values differ, and the verb that prints them.
func (b *body) compare(t types.Type, got, want string) (differs, verb string) {
	list, isList := t.Underlying().(*types.Slice)
	switch basic, isBasic := t.Underlying().(*types.Basic); {
	case isList && api.IsBytes(list) && b.function.RoundTrip != nil: // no encoding tells nil from empty
		return fmt.Sprintf("!%s.Equal(%s, %s)", b.Import("bytes"), got, want), "%q"
	case !isBasic:
		return fmt.Sprintf("!%s.DeepEqual(%s, %s)", b.Import("reflect"), got, want), "%#v"
	case basic.Info()&types.IsString != 0:
		return got + " != " + want, "%q"
	case basic.Info()&types.IsFloat != 0:
		// The last digit of a float can differ between processors.
		tolerance, difference, size := "1e-12", got+"-"+want, want
		if t != types.Typ[types.Float64] {
			difference, size = "float64("+difference+")", "float64("+size+")"
		}
		if basic.Kind() == types.Float32 {
			tolerance = "1e-6"
		}
		return fmt.Sprintf("!(%[1]s.Abs(%[2]s) <= %[3]s*%[1]s.Abs(%[4]s))", b.Import("math"), difference, tolerance, size), "%v"
	}
	return got + " != " + want, "%v"
}
