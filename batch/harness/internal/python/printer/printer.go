// Package printer writes cases as parametrised pytest classes that need nothing of fleetproof.
package printer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

const header = "\"\"\"These tests were written by fleetproof from observed results.\n\n" +
	"They describe what the code does today, and are yours to edit.\n\"\"\"\n\n"

const addToPath = "%s.path.insert(0, str((%s.Path(__file__).parent / %s).resolve()))\n\n"

// near has the tolerance of pytest.approx, which the search allows too.
const near = `

class Near(float):
    """Equals the numbers that differ from it only by rounding."""

    def __eq__(self, other):
        margin = max(1e-6 * abs(self), 1e-12)
        return isinstance(other, (int, float)) and abs(other - self) <= margin
`

// A Class is the tests of one behaviour.
type Class struct {
	Name  string
	Plan  plan.Plan
	Cases []search.Case
}

// The parts of a case's results, as running/calls.py reports them.
const (
	outcome = iota
	afterwards
	needs
	parts
)

// Rejects reports whether a case's results are an exception.
func Rejects(results []value.Value) bool {
	return len(results) > 0 && results[outcome].Text == "raises"
}

// File returns a test file.
func File(classes []Class, at Placement) []byte {
	im := newImports()
	im.width = cmp.Or(at.Width, usualWidth)
	runner, base := "import pytest\n\n", ""
	if im.unittest = at.Unittest; at.Unittest {
		runner, base = "", "("+im.module("unittest")+".TestCase)"
	}
	var body strings.Builder
	for _, class := range classes {
		var methods []string
		for _, raising := range []bool{false, true} {
			t := newTable(im, class.Plan, raising)
			for _, c := range class.Cases {
				if len(c.Results) == parts && Rejects(c.Results) == raising {
					t.add(c)
				}
			}
			if len(t.rows) > 0 {
				methods = append(methods, t.method())
			}
		}
		if len(methods) > 0 {
			fmt.Fprintf(&body, "\n\nclass %s%s:\n%s", class.Name, base, strings.Join(methods, "\n"))
		}
	}
	if at.Unittest && strings.Contains(body.String(), "Near(") {
		body.WriteString(near)
	}
	if im.modules["itertools"] {
		body.WriteString("\n\n" + sealed.Plain())
	}
	return at.quoted(header + heading(im, at.Variables, at, runner) + body.String())
}

// Draft returns the file for a model's code. root is as in a Placement.
func Draft(code, root string) []byte {
	if root != "" {
		code = "import pathlib\nimport sys\n\n" + fmt.Sprintf(addToPath, "sys", "pathlib", quote(root)) + code
	}
	const author = "a language model, and checked by fleetproof"
	return []byte(strings.Replace(header, "fleetproof from observed results", author, 1) + code)
}

// RefusesCode reports whether a file stays free of code that a case's results try to carry.
func RefusesCode() bool {
	const code = "__import__('os')"
	hostile := func(tag string, items ...value.Value) search.Case {
		return search.Case{Results: []value.Value{{Text: value.Text(tag), Items: items}, value.Of("list"), {}}}
	}
	class := Class{Name: "TestF", Plan: plan.Plan{Module: "m", Path: "f"}, Cases: []search.Case{
		hostile("int", value.Of(code)), hostile("float", value.Of(code)), hostile(code),
		hostile("raises", value.Of("builtins"), value.Of(code), value.Of("NoneType")),
	}}
	return !strings.Contains(string(File([]Class{class}, Placement{})), code)
}
