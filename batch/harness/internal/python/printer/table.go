package printer

import (
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/naming"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
)

// A table is the cases that return, or those that raise.
type table struct {
	*imports
	plan    plan.Plan
	raising bool
	names   []string
	rows    [][]expression // inputs, and then two expectations
	whens   []naming.Row   // with only their conditions
	needs   []string
}

func newTable(im *imports, p plan.Plan, raising bool) *table {
	return &table{imports: im, plan: p, raising: raising, names: columnNames(im, p)}
}

// add passes over a case whose results, which come from the sandbox, are not well formed.
func (t *table) add(c search.Case) {
	var first, second expression
	var ok, alsoOK bool
	if raised := c.Results[outcome].Items; t.raising {
		ok = len(raised) == 3 && dottedName.MatchString(string(raised[0].Text)) &&
			dottedName.MatchString(string(raised[1].Text))
		if ok {
			first = atom(t.name(string(raised[0].Text), string(raised[1].Text)))
			if second, alsoOK = result(raised[2]); strings.Contains(string(c.Results[needs].Text), "only-type") {
				second = atom("None")
			}
		}
	} else {
		if first, ok = result(c.Results[outcome]); c.Results[outcome].Text == "float" {
			first = atom(map[bool]string{true: "Near(", false: "pytest.approx("}[t.unittest] + first.text + ")")
		}
		second, alsoOK = result(c.Results[afterwards])
	}
	if ok && alsoOK {
		t.rows = append(t.rows, append(inputs(t.imports, t.plan, c.Args), first, second))
		t.whens = append(t.whens, naming.Row{When: c.When, Also: c.Also})
		t.needs = append(t.needs, strings.Fields(string(c.Results[needs].Text))...)
	}
}

func (t *table) method() string {
	columns := t.plan.Columns()
	names := slices.Clone(t.names)
	for i, column := range columns {
		if !slices.ContainsFunc(t.rows, func(row []expression) bool { return !isEmpty(column, row[i]) }) {
			names[i] = ""
		}
	}
	b := newBody(t.imports, t.plan, names)
	title, expectations, lines := t.checks(b)
	names = append(names, expectations...)
	var heading, rows, params []expression
	for _, name := range names {
		if name != "" {
			heading, params = append(heading, atom(quote(name))), append(params, atom(name))
		}
	}
	var described []naming.Row
	for at, row := range t.rows {
		var cells []expression
		for i, cell := range row {
			if names[i] != "" {
				cells = append(cells, cell)
			}
		}
		rows, described = append(rows, tuple(cells)), append(described, t.described(names, b.watched, row, t.whens[at]))
	}
	ids := naming.Names(described)
	for i := range ids {
		ids[i] = quote(ids[i])
	}
	if t.unittest {
		return t.subTests(title, params, ids, rows, lines)
	}
	for i, row := range rows {
		rows[i] = expression{"pytest.param(", append(row.items, atom("id="+ids[i])), ")"}
	}
	if t.plan.Patches() {
		params = append(params, atom("monkeypatch"))
	}
	if t.plan.HasFiles() {
		params = append(params, atom("tmp_path"))
	}
	const indent = "        "
	return "    @pytest.mark.parametrize(\n" + tuple(heading).lines(t.width, indent, ",") +
		expression{"[", rows, "]"}.exploded(t.width, indent, ",") + "    )\n" +
		expression{"def " + title + "(", append([]expression{atom("self")}, params...), ")"}.lines(t.width, "    ", ":") +
		indent + strings.Join(lines, "\n"+indent) + "\n"
}

// subTests is a method for unittest, which has no tables.
func (t *table) subTests(title string, params []expression, ids []string, rows []expression, lines []string) string {
	const indent, inner = "        ", "\n                "
	for i := range rows {
		rows[i] = rows[i].after(ids[i] + ": ")
	}
	with := "with self.subTest(case)"
	if t.plan.Patches() || t.plan.HasFiles() {
		with += ", " + t.module("contextlib") + ".ExitStack() as stack"
	}
	if t.plan.HasFiles() {
		lines = slices.Insert(lines, 0, "tmp_path = "+t.module("pathlib")+".Path(stack.enter_context("+t.module("tempfile")+".TemporaryDirectory()))")
	}
	return "    def " + title + "(self):\n" + expression{"cases = {", rows, "}"}.exploded(t.width, indent, "") +
		tuple(params).after("for case, ").lines(t.width, indent, " in cases.items():") + indent + "    " + with + ":" + inner + strings.Join(lines, inner) + "\n"
}

func (t *table) equal(got, want string) string {
	if t.unittest {
		return "self.assertEqual(" + got + ", " + want + ")"
	}
	return "assert " + got + " == " + want
}

// checks returns a method's name, those of its two expectations where it has them, and its statements.
func (t *table) checks(b body) (title string, expectations, lines []string) {
	seen := func(text string) string { return text }
	if slices.Contains(t.needs, "plain") {
		t.module("dataclasses")
		t.module("enum")
		t.module("itertools")
		seen = func(text string) string { return "plain(" + text + ")" }
	}
	if lines = b.setUp; slices.Contains(t.needs, "random") {
		lines = slices.Insert(lines, 0, t.module("random")+".seed(0)")
	}
	if t.plan.Inverse != "" {
		return "test_comes_back", []string{"", ""}, append(lines, t.equal(b.call, t.names[0]))
	}
	if !t.raising {
		if lines = append(lines, t.equal(seen(b.call), "expected")); len(b.watched) == 0 {
			return "test_returns", []string{"expected", ""}, lines
		}
		return "test_returns", []string{"expected", "after"}, append(lines, t.equal(seen(b.after()), "after"))
	}
	raises, raised := "with pytest.raises(error)", "str(caught.value)"
	anyOrThat := "assert message in (None, " + raised + ")"
	if t.unittest {
		raises, raised, anyOrThat = "with self.assertRaises(error)", "str(caught.exception)", "self.assertIn(message, (None, str(caught.exception)))"
	}
	known := func(row []expression) bool { return row[len(row)-1].text != "None" }
	if !slices.ContainsFunc(t.rows, known) {
		return "test_raises", []string{"error", ""}, append(lines, raises+":", "    "+seen(b.call))
	}
	check := t.equal(raised, "message")
	if slices.ContainsFunc(t.rows, func(row []expression) bool { return !known(row) }) {
		check = anyOrThat
	}
	return "test_raises", []string{"error", "message"},
		append(lines, raises+" as caught:", "    "+seen(b.call), check)
}
