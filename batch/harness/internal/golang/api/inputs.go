package api

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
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
		in.make = p.column(name, tabled(t), search)
		if slices.Contains([]value.Kind{value.Bytes, value.List, value.Map, value.Pointer}, search.Kind) {
			in.effects = []callplan.Output{{Name: name, Type: tabled(t), Read: &subject}}
		}
		return in, true
	}
	recipes := []func(string, types.Type) (input, bool){p.standard, p.pointer, p.inert}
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

// standard covers the types of the standard library that APIs ask for.
func (p *planner) standard(name string, t types.Type) (in input, ok bool) {
	switch typeName(t) {
	case "time.Time":
		// As an offset, so that the source's durations are inputs that matter.
		duration := t.(*types.Named).Obj().Pkg().Scope().Lookup("Duration")
		if duration == nil {
			return in, false
		}
		const format = "%[1]s.Date(2024, 1, 1, 0, 0, 0, 0, %[1]s.UTC).Add(%[2]s)"
		offset := p.column(cmp.Or(name, "time")+"Offset", tabled(duration.Type()), p.convert(duration.Type()))
		in.make = local(cmp.Or(name, "when"), imported("time", format, offset))
	case "*math/big.Int":
		const format = "%[3]s, _ := new(%[1]s.Int).SetString(%[2]s, 10)"
		digits := p.column(name, stringType, &value.Type{Kind: value.Int, Bits: 128})
		in.make = declaring(cmp.Or(name, "n"), imported("math/big", format, digits))
	case "*math/big.Float":
		in.make = local(cmp.Or(name, "f"), imported("math/big", "%s.NewFloat(%s)", p.basicColumn(name, types.Float64)))
	case "context.Context":
		in.make = imported("context", "%s.Background()")
	case "io.Reader", "io.ReaderAt", "io.ReadSeeker", "io.RuneReader", "io.ByteReader":
		in.make = imported("strings", "%s.NewReader(%s)", p.basicColumn(name, types.String))
	case "io.Writer", "io.StringWriter", "*bytes.Buffer":
		in.make = local(cmp.Or(name, "w"), imported("bytes", "new(%s.Buffer)"))
		in.effects, in.sink = []callplan.Output{selects("Written", stringType, "String()")}, true
	case "net/http.ResponseWriter":
		in = recorder(cmp.Or(name, "w"))
	case "*net/http.Request":
		in.make, p.serves = p.request(cmp.Or(name, "r")), true
	case "net/http.Handler":
		const format = "%[1]s.HandlerFunc(func(w %[1]s.ResponseWriter, _ *%[1]s.Request) " +
			"{ w.WriteHeader(%[1]s.StatusTeapot) })"
		in.make = local(cmp.Or(name, "next"), imported("net/http", format))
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
func (p *planner) failure(name string) expr {
	const format = "var %[3]s error\nif %[2]s != \"\" {\n%[3]s = %[1]s.New(%[2]s)\n}"
	from, declared := len(p.Columns), []value.Value{value.Of(""), value.Of("failed")}
	message := p.column(name, stringType, &value.Type{Kind: value.String, Declared: declared})
	made := declaring("failure", imported("errors", format, message))
	return expr{Optional: &callplan.Optional{From: from, To: from + 1, Value: made, Else: "nil"}}
}

// pointer covers a pointer to a plain value that is no struct, and so has no literal.
func (p *planner) pointer(name string, t types.Type) (input, bool) {
	pointer, ok := t.(*types.Pointer)
	if !ok || p.convert(pointer.Elem()) == nil {
		return input{}, false
	}
	elem := tabled(pointer.Elem())
	variable := local(cmp.Or(name, "v"), p.column(name, elem, p.convert(pointer.Elem())))
	effects := []callplan.Output{{Name: name, Type: elem, Read: &subject}}
	return input{make: written("&%s", variable), effects: effects}, true
}
