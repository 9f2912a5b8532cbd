package printer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A body is the statements that make one call. The search and the printed test are both written from it.
type body struct {
	setUp   []string
	call    string
	watched []string // what is asserted afterwards
}

// newBody takes an expression for each column, or nothing for one that is empty in every row.
func newBody(im *imports, p plan.Plan, columns []string) body {
	var b body
	var args []string
	subject, callee := "subject", im.name(p.Module, p.Path)
	for _, table := range p.Tables {
		name := table.Symbol[strings.LastIndex(table.Symbol, ".")+1:]
		local := "new_" + strings.ToLower(strings.Trim(name, "_"))
		patch := fmt.Sprintf("monkeypatch.setattr(%s, %s)", quote(table.Symbol), local)
		if im.unittest {
			patch = fmt.Sprintf("stack.enter_context(%s.patch(%s, %s))", im.module("unittest.mock"), quote(table.Symbol), local)
		}
		b.setUp = append(b.setUp, local+" = "+table.Empty, patch)
		if slices.Contains(p.Watched, table.Symbol) {
			b.watched = append(b.watched, local)
		}
	}
	for i, column := range p.Columns() {
		name := columns[i]
		if column.Path != "" {
			name = b.addPath(column, name)
		}
		switch {
		case column.Role == plan.Environment:
			b.addEnvironment(im, column, cmp.Or(name, "{}"))
		case column.Role == plan.Subject && column.Kind != "arguments":
			subject = name
		case column.Role == plan.Subject:
			b.setUp = append(b.setUp, fmt.Sprintf("subject = %s(%s)", callee, spread(name)))
		case name == "":
		case column.Role == plan.Steps:
			b.setUp = append(b.setUp, "for method, arguments in "+name+":", "    getattr(subject, method)(**arguments)")
		case column.Role == plan.Options:
			args = append(args, spread(name))
		case column.Key[0] == '*':
			isKeyword := func(arg string) bool { return strings.Contains(arg, "=") }
			args = slices.Insert(args, len(slices.DeleteFunc(slices.Clone(args), isKeyword)), "*"+name)
		case column.Keyword:
			args = append(args, column.Key+"="+name)
		default:
			args = append(args, name)
		}
		if column.Role == plan.Argument && slices.Contains(p.Watched, column.Key) {
			b.watched = append(b.watched, name)
		}
	}
	if slices.Contains(p.Watched, plan.Files) {
		b.watched = append(b.watched, `{p.name: p.read_bytes() for p in tmp_path.rglob("*") if p.is_file()}`)
	}
	if p.Method != "" {
		callee = subject + "." + p.Method
		if slices.Contains(p.Watched, "self") {
			b.watched = slices.Insert(b.watched, 0, "subject")
		}
	}
	if b.call = callee; !p.IsProperty {
		b.call += "(" + strings.Join(args, ", ") + ")"
	}
	if form := protocols[p.Method]; form != "" && strings.Count(form, "%") == 1+len(args) {
		b.call = fmt.Sprintf(form, []any{subject, strings.Join(args, "")}[:1+len(args)]...)
	}
	if p.Inverse != "" {
		b.call = im.name(p.Module, p.Inverse) + "(" + b.call + ")"
	}
	if p.IsAsync {
		b.call = im.module("asyncio") + ".run(" + b.call + ")"
	}
	return b
}

// addPath makes a file or a folder with some content, and returns its path as the call takes it.
func (b *body) addPath(column plan.Column, content string) string {
	path := "tmp_path / " + quote(column.Key)
	if column.Kind == "keys" {
		b.setUp = append(b.setUp, "("+path+").mkdir()", "for name, text in "+content+".items():", "    ("+path+" / name).write_bytes(text.encode())")
	} else {
		b.setUp = append(b.setUp, "if "+content+" is not None:", "    ("+path+").write_bytes("+content+".encode())")
	}
	return map[bool]string{true: "str(" + path + ")", false: path}[column.Path == "str"]
}

func variablesOf(column plan.Shape) expression {
	names := expression{text: "[", closing: "]"}
	for _, variable := range column.Items {
		names.items = append(names.items, atom(quote(variable.Key)))
	}
	return names
}

// addEnvironment leaves unset each variable that a row does not have.
func (b *body) addEnvironment(im *imports, column plan.Column, values string) {
	each := "for name in " + variablesOf(column.Shape).String() + ":"
	if im.unittest {
		b.setUp = append(b.setUp, "stack.enter_context("+im.module("unittest.mock")+".patch.dict("+im.module("os")+".environ))",
			each, "    os.environ.pop(name, None)", "os.environ.update("+values+")")
	} else if b.setUp = append(b.setUp, each, "    monkeypatch.delenv(name, raising=False)"); values != "{}" {
		b.setUp = append(b.setUp, "for name, text in "+values+".items():", "    monkeypatch.setenv(name, text)")
	}
}

// protocols are how people call these methods.
var protocols = map[string]string{
	"__len__": "len(%s)", "__str__": "str(%s)", "__repr__": "repr(%s)", "__iter__": "list(%s)",
	"__call__": "%s(%s)", "__getitem__": "%s[%s]",
	"__contains__": "(%[2]s in %[1]s)", "__eq__": "(%s == %s)", "__lt__": "(%s < %s)", "__add__": "%s + %s",
}

// spread passes a column as keyword arguments. A reproducer has them written out.
func spread(column string) string {
	if column == "" || strings.Contains(column, "=") {
		return column
	}
	return "**" + column
}

func (b body) after() string {
	if len(b.watched) == 1 {
		return b.watched[0]
	}
	return "[" + strings.Join(b.watched, ", ") + "]"
}

// columnNames avoids the names that the body uses.
func columnNames(im *imports, p plan.Plan) []string {
	im.name(p.Module, p.Path)
	im.name(p.Module, cmp.Or(p.Inverse, p.Path))
	taken := maps.Clone(im.taken)
	if p.HasFiles() || p.Environment != nil {
		taken["name"], taken["text"], taken["environment"] = true, true, true
	}
	var names []string
	for _, column := range p.Columns() {
		name := map[plan.Role]string{plan.Subject: "init", plan.Steps: "before", plan.Options: "options", plan.Environment: "environment"}[column.Role]
		if column.Role == plan.Subject && column.Kind != "arguments" {
			name = "subject"
		} else if name == "" {
			name = free(strings.TrimPrefix(column.Key, "*"), taken)
		}
		names, taken[name] = append(names, name), true
	}
	return names
}

// Driven returns the source of a function named row for the driver, and each case as its arguments.
func Driven(p plan.Plan, cases [][]value.Value) (source string, rows []string) {
	im := newImports()
	names := columnNames(im, p)
	b := newBody(im, p, names)
	for _, args := range cases {
		rows = append(rows, tuple(inputs(im, p, args)).String())
	}
	lines := append(b.setUp, "begin()", fmt.Sprintf("return plain(%s), plain(%s)", b.call, b.after()))
	if p.Inverse != "" {
		// Any exception refutes it too.
		lines = []string{
			"begin()", "try:", fmt.Sprintf("    holds = %s == %s", b.call, names[0]),
			"except Exception:", "    holds = False", "assert holds", "return None, None",
		}
	}
	if p.HasFiles() {
		lines = slices.Insert(lines, 0, "tmp_path = new_folder()")
	}
	var variables string
	if p.Environment != nil {
		variables = "VARIABLES = " + variablesOf(*p.Environment).String() + "\n"
	}
	if p.Patches() {
		header := "with " + im.module("pytest") + ".MonkeyPatch.context() as monkeypatch:"
		lines = []string{header, "    " + strings.Join(lines, "\n        ")}
	}
	return fmt.Sprintf("%s%s%sdef row(%s):\n    %s\n",
		im.standard(), im.own(""), variables, strings.Join(names, ", "), strings.Join(lines, "\n    ")), rows
}

func inputs(im *imports, p plan.Plan, args []value.Value) []expression {
	var written []expression
	for i, column := range p.Columns() {
		written = append(written, im.input(column.Shape, args[i]))
	}
	return written
}

// isEmpty reports whether a column's value adds nothing to the call.
func isEmpty(column plan.Column, written expression) bool {
	return column.Role != plan.Argument && len(written.items) == 0 && written.closing != ""
}

// Call writes one call on one line, with all that sets it up.
func Call(p plan.Plan, args []value.Value) string {
	im := newImports()
	var columns []string
	for i, written := range inputs(im, p, args) {
		if columns = append(columns, written.String()); isEmpty(p.Columns()[i], written) {
			columns[i] = ""
		} else if column := p.Columns()[i]; column.Kind == "arguments" {
			columns[i] = expression{items: im.entries(column.Shape, args[i], asKeyword)}.String()
		}
	}
	b := newBody(im, p, columns)
	for i := 0; i < len(b.setUp)-1; i++ {
		if head, opens := strings.CutSuffix(b.setUp[i], ":"); opens {
			statement := strings.TrimSpace(b.setUp[i+1])
			b.setUp = slices.Replace(b.setUp, i, i+2, "["+statement+" "+head+map[bool]string{true: " else None"}[strings.HasPrefix(head, "if ")]+"]")
		}
	}
	return strings.Join(append(b.setUp, b.call), "; ")
}
