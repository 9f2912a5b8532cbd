package printer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

const stubHeading = `// %s gives the same answers to every call, and notes the calls.
type %[1]s struct {
calls []string
`

func (s scope) stub(stub callplan.Stub) string {
	typeName := s.declare("stub"+stub.Interface, func(name string) string {
		text := fmt.Sprintf(stubHeading, name)
		for _, method := range stub.Methods {
			for i, field := range method.Returns {
				text += field + " " + s.Spell(method.Signature.Results[i]) + "\n"
			}
		}
		text += "}\n"
		for _, method := range stub.Methods {
			text += s.stubMethod(name, method)
		}
		return text
	})
	fields, variable := s.keyed(stub.Fields), s.local(stub.Variable)
	s.line("%s := &%s%s", variable, typeName, fields)
	if stub.Spy != nil {
		s.spies[*stub.Spy] = variable
	}
	return variable
}

// stubMethod notes its name, and those of its arguments that are simple enough to compare.
func (s scope) stubMethod(stub string, method callplan.StubMethod) string {
	var params, noted []string
	for i, param := range method.Signature.Params {
		name, spelled := "_", s.Spell(param)
		if slices.Contains([]callplan.Kind{callplan.String, callplan.Integer, callplan.Bool}, param.Kind) {
			name = fmt.Sprint("arg", i+1)
			noted = append(noted, name)
		} else if method.Signature.Variadic && i == len(method.Signature.Params)-1 {
			spelled = "..." + spelled[len("[]"):]
		}
		params = append(params, name+" "+spelled)
	}
	results, note := s.List(method.Signature.Results, false), strconv.Quote(method.Name)
	if len(noted) > 0 {
		format := method.Name + strings.Repeat(" %v", len(noted))
		note = fmt.Sprintf("%s.Sprintf(%q, %s)", s.name("fmt", "fmt"), format, strings.Join(noted, ", "))
	}
	body := "s.calls = append(s.calls, " + note + ")"
	if len(method.Returns) > 0 {
		body += "\nreturn s." + strings.Join(method.Returns, ", s.")
	}
	return fmt.Sprintf("\nfunc (s *%s) %s(%s) (%s) {\n%s\n}\n",
		stub, method.Name, strings.Join(params, ", "), results, body)
}
