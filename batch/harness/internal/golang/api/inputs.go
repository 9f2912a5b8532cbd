package api

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// Constructors and stubs can need one another without end.
const deepestInput = 2

// input plans one argument. If it cannot, the plan is as it was.
func (p *planner) input(name string, t types.Type) (in input, ok bool) {
	if t = types.Unalias(t); name == "_" {
		name = ""
	}
	if search := p.convert(t); search != nil {
		in.make = p.column(name, t, search)
		if slices.Contains([]value.Kind{value.Bytes, value.List, value.Map, value.Pointer}, search.Kind) {
			in.effects = []Output{{Name: name, Type: t, Read: itself}}
		}
		return in, true
	}
	recipes := []func(string, types.Type) (input, bool){p.standard, p.pointer}
	if p.depth < deepestInput {
		recipes = append(recipes, p.stub, p.object, p.stubType)
	}
	p.depth++
	defer func() { p.depth-- }()
	for _, recipe := range recipes {
		before := *p
		if in, ok = recipe(name, t); ok {
			return in, true
		}
		*p = before
	}
	return in, false
}

func itself(_ Code, from string) string { return strings.TrimPrefix(from, "&") }

// local declares a variable, where an expression would be long or must be read again.
func local(name string, made Expression) Expression {
	return func(c Code) string {
		text, variable := made(c), c.Local(name)
		c.Line("%s := %s", variable, text)
		return variable
	}
}

// standard covers the types of the standard library that APIs ask for.
func (p *planner) standard(name string, t types.Type) (in input, ok bool) {
	wrap := func(importPath, format string, column Expression) Expression {
		return func(c Code) string { return fmt.Sprintf(format, c.Import(importPath), column(c)) }
	}
	switch typeName(t) {
	case "time.Time":
		// As an offset, so that the source's durations are inputs that matter.
		duration := t.(*types.Named).Obj().Pkg().Scope().Lookup("Duration")
		if duration == nil {
			return in, false
		}
		offset := p.column(cmp.Or(name, "time")+"Offset", duration.Type(), p.convert(duration.Type()))
		in.make = local(cmp.Or(name, "when"), wrap("time", "%[1]s.Date(2024, 1, 1, 0, 0, 0, 0, %[1]s.UTC).Add(%[2]s)", offset))
	case "*math/big.Int":
		digits := p.column(name, types.Typ[types.String], &value.Type{Kind: value.Int, Bits: 128})
		in.make = func(c Code) string {
			big, variable := c.Import("math/big"), c.Local(cmp.Or(name, "n"))
			c.Line("%s, _ := new(%s.Int).SetString(%s, 10)", variable, big, digits(c))
			return variable
		}
	case "*math/big.Float":
		in.make = local(cmp.Or(name, "f"), wrap("math/big", "%s.NewFloat(%s)", p.basicColumn(name, types.Float64)))
	case "context.Context":
		in.make = func(c Code) string { return c.Import("context") + ".Background()" }
	case "io.Reader", "io.ReaderAt", "io.ReadSeeker", "io.RuneReader", "io.ByteReader":
		in.make = wrap("strings", "%s.NewReader(%s)", p.basicColumn(name, types.String))
	case "io.Writer", "io.StringWriter", "*bytes.Buffer":
		in.make = local(cmp.Or(name, "w"), func(c Code) string { return "new(" + c.Import("bytes") + ".Buffer)" })
		in.effects, in.sink = []Output{selects("Written", types.Typ[types.String], "String()")}, true
	case "net/http.ResponseWriter":
		in = recorder(cmp.Or(name, "w"))
	case "*net/http.Request":
		in.make, p.serves = p.request(cmp.Or(name, "r")), true
	case "net/http.Handler":
		in.make = local(cmp.Or(name, "next"), func(c Code) string {
			return fmt.Sprintf("%[1]s.HandlerFunc(func(w %[1]s.ResponseWriter, _ *%[1]s.Request) { w.WriteHeader(%[1]s.StatusTeapot) })", c.Import("net/http"))
		})
	case "error":
		in.make = p.failure(cmp.Or(name, "err"))
	case "interface{}", "any":
		in.make = p.basicColumn(name, types.String)
	default:
		return in, false
	}
	return in, true
}

func typeName(t types.Type) string {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return "*" + typeName(pointer.Elem())
	}
	return types.TypeString(types.Unalias(t), nil)
}

// failure is an error with the column's text, or nil if that is empty.
func (p *planner) failure(name string) Expression {
	from := len(p.Columns)
	message := p.column(name, types.Typ[types.String], &value.Type{Kind: value.String, Declared: []value.Value{value.Of(""), value.Of("failed")}})
	return func(c Code) string {
		if c.Unused(from, from+1) {
			return "nil"
		}
		errors, variable := c.Import("errors"), c.Local("failure")
		c.Line("var %s error", variable)
		c.Line("if %s != \"\" {\n%s = %s.New(%[1]s)\n}", message(c), variable, errors)
		return variable
	}
}

// pointer covers a pointer to a plain value that is no struct, and so has no literal.
func (p *planner) pointer(name string, t types.Type) (input, bool) {
	pointer, ok := t.(*types.Pointer)
	if !ok || p.convert(pointer.Elem()) == nil {
		return input{}, false
	}
	column := p.column(name, pointer.Elem(), p.convert(pointer.Elem()))
	variable := local(cmp.Or(name, "v"), column)
	return input{make: func(c Code) string { return "&" + variable(c) }, effects: []Output{{Name: name, Type: pointer.Elem(), Read: itself}}}, true
}

func writeAll(c Code, expressions []Expression) []string {
	var texts []string
	for _, expression := range expressions {
		texts = append(texts, expression(c))
	}
	return texts
}
