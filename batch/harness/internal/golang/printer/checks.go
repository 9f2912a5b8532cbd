package printer

import (
	"fmt"
	"path"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

// writeChecks writes the whole body of a subtest.
func (b *body) writeChecks() {
	b.setUp()
	if b.plan.RoundTrip != nil {
		back := scope{body: b}.roundTrip(*b.plan.RoundTrip)
		differs, verb := b.compare(b.inputs[0].typ, back, b.input(0))
		b.line("if %s {\nt.Errorf(\"%s came back as %[2]s\", %s, %s)\n}", differs, verb, b.input(0), back)
		return
	}
	b.line("%s", b.receive())
	b.eachOutput(func(i int, expression string) { b.check(b.results[i], expression) })
}

func (b *body) check(c column, expression string) {
	function := b.plan.Name
	if c.typ.IsError() {
		b.checkError()
		return
	} else if b.asserts != "" && !c.typ.IsFloat() {
		b.line("%s.Equal(t, tt.%s, %s)", b.name(b.asserts, path.Base(b.asserts)), c.name, expression)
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
	b.line("if %s {\nt.Errorf(\"%s()%s = %s, want %[4]s\", %s, tt.%s)\n}",
		differs, function, which, verb, c.got, c.name)
}

// compare returns the condition that two values differ, and the verb that prints them.
func (b *body) compare(t callplan.Type, got, want string) (differs, verb string) {
	switch {
	case t.IsBytes() && b.plan.RoundTrip != nil: // no encoding tells nil from empty
		return fmt.Sprintf("!%s.Equal(%s, %s)", b.name("bytes", "bytes"), got, want), "%q"
	case !t.IsScalar():
		return fmt.Sprintf("!%s.DeepEqual(%s, %s)", b.name("reflect", "reflect"), got, want), "%#v"
	case t.Kind == callplan.String:
		return got + " != " + want, "%q"
	case t.IsFloat():
		// The last digit of a float can differ between processors.
		tolerance, difference, size := "1e-12", got+"-"+want, want
		if !t.Is("float64") {
			difference, size = "float64("+difference+")", "float64("+size+")"
		}
		if t.Kind == callplan.Float32 {
			tolerance = "1e-6"
		}
		const format = "!(%[1]s.Abs(%[2]s) <= %[3]s*%[1]s.Abs(%[4]s))"
		return fmt.Sprintf(format, b.name("math", "math"), difference, tolerance, size), "%v"
	}
	return got + " != " + want, "%v"
}
