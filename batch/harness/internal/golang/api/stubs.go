package api

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

const mostStubMethods = 8

func resultName(of string, result *types.Var) string {
	if IsError(result.Type()) {
		return of + "Err"
	}
	return of + cmp.Or(UpperFirst(strings.Trim(result.Name(), "_")), "Result")
}

// stub is a function that ignores its arguments, and returns what the row says.
func (p *planner) stub(name string, t types.Type) (input, bool) {
	signature, ok := t.Underlying().(*types.Signature)
	if !ok || !p.spellable(signature) {
		return input{}, false
	}
	var results []input
	for result := range signature.Results().Variables() {
		in, ok := p.input(resultName(cmp.Or(name, "f"), result), result.Type())
		if !ok {
			return input{}, false
		}
		results = append(results, in)
	}
	return input{make: local(cmp.Or(name, "f"), func(c Code) string {
		if len(results) == 0 {
			return c.Spell(signature) + " {}"
		}
		return c.Spell(signature) + " { return " + strings.Join(makeAll(c, results), ", ") + " }"
	})}, true
}

// stubType implements one of the module's interfaces in the same way, with a field for each result.
func (p *planner) stubType(name string, t types.Type) (input, bool) {
	named, isPointer := p.ownType(t)
	if named == nil || isPointer || !types.IsInterface(named) {
		return input{}, false
	}
	methods := slices.Collect(named.Underlying().(*types.Interface).Methods())
	if len(methods) > mostStubMethods || slices.ContainsFunc(methods, func(m *types.Func) bool { return !m.Exported() || !p.spellable(m.Signature()) }) {
		return input{}, false
	}
	var fields []*types.Var
	returned := make([][]string, len(methods))
	for i, method := range methods {
		for result := range method.Signature().Results().Variables() {
			field := resultName(lowerFirst(method.Name()), result)
			for slices.Contains(returned[i], "s."+field) {
				field += "Next"
			}
			fields, returned[i] = append(fields, types.NewField(0, nil, field, result.Type(), false)), append(returned[i], "s."+field)
		}
	}
	// Its answers may break what the interface promises.
	p.partial = true
	pairs := p.keyed(fields)
	watched := &spy{name: cmp.Or(name, "stub")}
	if !p.inLoop {
		p.spies = append(slices.Clip(p.spies), watched)
	}
	made := local(watched.name, func(c Code) string {
		return "&" + c.Declare("stub"+named.Obj().Name(), func(stub string) string {
			text := fmt.Sprintf("// %s gives the same answers to every call, and notes the calls.\ntype %[1]s struct {\ncalls []string\n", stub)
			for _, field := range fields {
				text += field.Name() + " " + c.Spell(field.Type()) + "\n"
			}
			text += "}\n"
			for i, method := range methods {
				text += stubMethod(c, stub, method, returned[i])
			}
			return text
		}) + pairs(c)
	})
	return input{make: func(c Code) string {
		watched.variable = made(c)
		return watched.variable
	}}, true
}

// stubMethod notes its name, and those of its arguments that are simple enough to compare.
func stubMethod(c Code, stub string, method *types.Func, returned []string) string {
	signature := method.Signature()
	var params, results, noted []string
	for i, param := range slices.Collect(signature.Params().Variables()) {
		name, spelled := "_", c.Spell(param.Type())
		if basic, ok := param.Type().Underlying().(*types.Basic); ok && basic.Info()&(types.IsString|types.IsInteger|types.IsBoolean) != 0 {
			name = fmt.Sprint("arg", i+1)
			noted = append(noted, name)
		} else if signature.Variadic() && i == signature.Params().Len()-1 {
			spelled = "..." + spelled[len("[]"):]
		}
		params = append(params, name+" "+spelled)
	}
	for result := range signature.Results().Variables() {
		results = append(results, c.Spell(result.Type()))
	}
	note := strconv.Quote(method.Name())
	if len(noted) > 0 {
		note = fmt.Sprintf("%s.Sprintf(%q, %s)", c.Import("fmt"), method.Name()+strings.Repeat(" %v", len(noted)), strings.Join(noted, ", "))
	}
	body := "s.calls = append(s.calls, " + note + ")"
	if len(returned) > 0 {
		body += "\nreturn " + strings.Join(returned, ", ")
	}
	return fmt.Sprintf("\nfunc (s *%s) %s(%s) (%s) {\n%s\n}\n", stub, method.Name(), strings.Join(params, ", "), strings.Join(results, ", "), body)
}

// A spy is a stub whose calls are asserted, however deep in the inputs it lies.
type spy struct {
	name     string
	variable string // in the body that is being written
}

func (s *spy) forget(c Code) { c.Line("%s.calls = nil", s.variable) }

func (s *spy) calls() Output {
	return Output{
		Name: s.name + "Calls", Type: types.NewSlice(types.Typ[types.String]), OfArg: true, EvenOnError: true,
		Read: func(Code, string) string { return s.variable + ".calls" },
	}
}

// keyed writes the braces of a struct literal, with those of the fields that can be built and that some row sets.
func (p *planner) keyed(fields []*types.Var) Expression {
	const mostFields = 10
	var pairs []Expression
	for _, field := range fields {
		if _, isFunction := field.Type().Underlying().(*types.Signature); isFunction || len(pairs) == mostFields {
			continue
		}
		from := len(p.Columns)
		in, ok := p.input(lowerFirst(field.Name()), field.Type())
		if !ok {
			continue
		}
		unused := func(Code) bool { return false }
		if p.convert(field.Type()) != nil || IsError(field.Type()) {
			unused = p.optional(from)
		}
		pairs = append(pairs, func(c Code) string {
			if unused(c) {
				return ""
			}
			return field.Name() + ": " + in.make(c)
		})
	}
	return func(c Code) string {
		return "{" + strings.Join(slices.DeleteFunc(writeAll(c, pairs), func(pair string) bool { return pair == "" }), ", ") + "}"
	}
}
