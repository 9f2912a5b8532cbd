package printer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

// A scope is a place in a body, and what a plan's expressions mean there.
type scope struct {
	*body
	subject string
	inLoop  bool
	entry   []string // in a loop, the columns of one entry
}

// write adds the statements that an expression needs, and returns its text. That is empty for one that is left out.
func (s scope) write(e callplan.Expr) string {
	switch {
	case e.Column != nil && s.inLoop:
		return s.entry[*e.Column]
	case e.Column != nil:
		return s.input(*e.Column)
	case e.Subject:
		return itself(s.subject)
	case e.Spy != nil:
		return s.spies[*e.Spy]
	case e.Source != nil:
		return s.source(*e.Source)
	case e.Optional != nil && !s.inLoop && s.unused(e.Optional.From, e.Optional.To):
		return e.Optional.Else
	case e.Optional != nil:
		return s.write(e.Optional.Value)
	case e.Call != nil:
		return s.call(*e.Call)
	case e.Struct != nil:
		return s.Spell(e.Struct.Type) + s.keyed(e.Struct.Fields)
	case e.Stub != nil:
		return s.stub(*e.Stub)
	case e.Request != nil:
		return s.request(*e.Request)
	case e.Sequence != nil:
		return s.sequence(*e.Sequence)
	case e.Options != nil:
		return s.options(*e.Options)
	}
	return ""
}

func (s scope) writeAll(exprs []callplan.Expr) (texts []string) {
	for _, e := range exprs {
		texts = append(texts, s.write(e))
	}
	return texts
}

// itself is the variable that an argument is or points to.
func itself(arg string) string { return strings.TrimPrefix(arg, "&") }

func (s scope) source(source callplan.Source) string {
	operands := s.operands(source)
	if source.Variable == "" {
		return fmt.Sprintf(source.Format, operands...)
	}
	variable := s.local(source.Variable)
	s.line(source.Format, append(operands, variable)...)
	return variable
}

func (s scope) operands(source callplan.Source) (operands []any) {
	if helper := source.Helper; helper != nil {
		operands = append(operands, s.declare(helper.Variable, func(name string) string {
			return fmt.Sprintf(helper.Format, append(s.operands(*helper), name)...)
		}))
	}
	for _, importPath := range source.Imports {
		operands = append(operands, s.name(importPath, path.Base(importPath)))
	}
	for _, t := range source.Types {
		operands = append(operands, s.Spell(t))
	}
	for _, arg := range source.Args {
		operands = append(operands, s.write(arg))
	}
	return operands
}

func (s scope) keyed(fields []callplan.Keyed) string {
	var pairs []string
	for _, field := range fields {
		if text := s.write(field.Value); text != "" {
			pairs = append(pairs, field.Name+": "+text)
		}
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func (s scope) call(c callplan.Call) string {
	if c.Receiver == nil {
		s.Qualifier(c.Package) // named before any variable can take its name
	}
	return s.callWith(c, s.writeAll(c.Inputs()))
}

// callWith takes the texts of a call's inputs. It returns the last call, or the variable that keeps its value.
func (s scope) callWith(c callplan.Call, inputs []string) string {
	var callee string
	if c.Receiver != nil {
		callee, inputs = itself(inputs[0])+"."+c.Name, inputs[1:]
	} else if callee = s.Qualified(c.Package, c.Name); len(c.TypeArgs) > 0 {
		callee += "[" + s.List(c.TypeArgs, false) + "]"
	}
	text := applied(callee, inputs[:len(c.Args)], c.Spread)
	if c.Variable == "" {
		return text
	}
	variable := s.local(c.Variable)
	switch {
	case !c.Fails:
		s.line("%s := %s", variable, text)
	case s.inLoop:
		s.line("%s, err := %s\nif err != nil {\ncontinue\n}", variable, text)
	default:
		s.hasErr = true
		s.line("%s, err := %s\nif err != nil {\n%s\n}", variable, text, s.onError)
	}
	if c.Then == nil {
		if s.driver != "" && s.plan.RoundTrip == nil {
			s.line("%s.Made(%s)", s.driver, variable)
		}
		return variable
	}
	return applied(strings.TrimSuffix(variable+"."+c.Then.Name, "."), inputs[len(c.Args):], c.Then.Spread)
}

// applied leaves out a last argument that is empty, as options are when no row has any.
func applied(callee string, args []string, spread bool) string {
	if spread && args[len(args)-1] != "" {
		return callee + "(" + strings.Join(args, ", ") + "...)"
	}
	return callee + "(" + strings.TrimSuffix(strings.Join(args, ", "), ", ") + ")"
}

// loop writes the header for a loop's column, and returns the scope inside it.
func (s scope) loop(l callplan.Loop) scope {
	inner := scope{body: s.body, subject: s.subject, inLoop: true}
	for _, selector := range l.Selectors {
		inner.entry = append(inner.entry, "each"+selector)
	}
	s.line(map[callplan.Kind]string{
		callplan.Bool: "if %s {", callplan.Integer: "for i := 0; i < %s; i++ {",
		callplan.Slice: "for _, each := range %s {",
	}[s.inputs[l.Column].typ.Kind], s.input(l.Column))
	return inner
}

func (s scope) used(loops []callplan.Loop) []callplan.Loop {
	return slices.DeleteFunc(slices.Clone(loops), func(l callplan.Loop) bool { return s.unused(l.Column, l.Column+1) })
}

func (s scope) sequence(sequence callplan.Sequence) string {
	s.subject = s.write(sequence.Object)
	for _, step := range s.used(sequence.Steps) {
		text := s.loop(step).call(step.Call)
		if n := step.Call.Results; n > 0 {
			text = strings.Repeat("_, ", n-1) + "_ = " + text
		}
		s.line("%s", text)
		if pause := sequence.Pause; pause != nil && !s.unused(*pause, *pause+1) {
			s.line("if %s {", s.input(*pause))
			time := s.name("time", "time")
			s.line("%s.Sleep(%s.Millisecond)\n}", cmp.Or(s.driver, time), time)
		}
		s.line("}")
	}
	return s.subject
}

func (s scope) options(options callplan.Options) (variable string) {
	for _, each := range s.used(options.Loops) {
		if variable == "" {
			variable = s.local("options")
			s.line("var %s %s", variable, s.Spell(options.Type))
		}
		s.line("%s = append(%[1]s, %s)\n}", variable, s.loop(each).call(each.Call))
	}
	return variable
}

// roundTrip returns the variable that must equal the first column.
func (s scope) roundTrip(trip callplan.RoundTrip) string {
	if s.subject = s.call(trip.There); !trip.Fills {
		return s.call(trip.Back)
	}
	back := s.local("decoded")
	s.line("var %s %s", back, s.Spell(s.inputs[0].typ))
	s.line("if err := %s.%s(%s); err != nil {\n%s\n}", back, trip.Back.Name, s.subject, s.onError)
	return back
}
