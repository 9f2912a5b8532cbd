package printer

import (
	"fmt"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
)

// Driven returns a test file, after its package clause, that registers one function with the driver.
// taken holds the names that other such files declare.
func Driven(function api.Function, module, driverPath string, taken map[string]bool) string {
	im := newImports(taken)
	if im.InlineLocals = true; function.Inside {
		im.home = function.Package.Path
	}
	driver := im.name(driverPath, "driver")
	t := newTable(im, function.Plan)
	var params, results []string
	for i, c := range t.inputs {
		params = append(params, fmt.Sprintf("in_%d %s", i, t.Spell(c.typ)))
	}
	for i, c := range t.results {
		results = append(results, fmt.Sprintf("out_%d %s", i, t.Spell(c.typ)))
	}
	b := t.newBody("panic(err)", nil, func(i int) string { return fmt.Sprint("in_", i) })
	b.driver = driver
	b.setUp()
	b.line("%s.Begin()", driver)
	if function.RoundTrip != nil {
		differs, _ := b.compare(t.inputs[0].typ, scope{body: b}.roundTrip(*function.RoundTrip), b.input(0))
		b.line("if %s {\npanic(\"not what it was\")\n}", differs)
	} else {
		b.line("%s\n%s.End()", b.receive(), driver)
		b.eachOutput(func(i int, expression string) {
			if t.results[i].typ.IsError() && len(function.Errors) > 0 {
				b.tellError(fmt.Sprint("out_", i))
			} else {
				b.line("out_%d = %s", i, expression)
			}
		})
	}
	return im.around(module, fmt.Sprintf("\nfunc init() {\n%s.Functions[%q] = func(%s) (%s) {\n%s\nreturn\n}\n}\n",
		driver, function.Symbol, strings.Join(params, ", "), strings.Join(results, ", "), strings.Join(b.lines, "\n")))
}
