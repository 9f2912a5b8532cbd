// Package plan holds what the sandbox's reader says of a function, and turns it into the search's types.
package plan

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A Shape is a Python type that the generator can write. It mirrors reading/shapes.py.
type Shape struct {
	Kind              string
	Items             []Shape
	Key               string
	Optional, Keyword bool
	Declared          []value.Value
	Constant          value.Value
	Module, Name      string
	// Path, if set, is the type as which the call gets a file or a folder. The shape is then that of its content.
	Path string
}

// A Plan says how to call a behaviour. It mirrors reading/behaviours.py.
type Plan struct {
	Module, Path, Method string
	IsProperty           bool `json:"is_property"`
	IsAsync              bool `json:"is_async"`
	Subject, Steps       *Shape
	Environment          *Shape // the variables that the call reads
	Params               []Shape
	Watched              []string
	// Tables are the module's variables that the call changes. The test puts empty containers, or their first values, in their place.
	Tables              []struct{ Symbol, Empty string }
	Lenient             bool
	Constants, Examples search.Examples
	// Inverse, if set, is a function of the module that must give back what this one was given.
	Inverse string `json:"-"`
}

// A Role is what a column is for.
type Role int

// The roles.
const (
	Subject Role = iota
	Steps
	Argument
	Options // all parameters that have defaults
	Environment
)

// A Column is one input of a table.
type Column struct {
	Role Role
	Shape
}

// Files is among the Watched if the test asserts what its folder holds afterwards.
const Files = "<files>"

// HasFiles reports whether a test needs a temporary folder.
func (p Plan) HasFiles() bool {
	return slices.ContainsFunc(p.Params, func(s Shape) bool { return s.Path != "" })
}

// Patches reports whether a test changes something that it must put back.
func (p Plan) Patches() bool { return len(p.Tables) > 0 || p.Environment != nil }

// Columns lists a plan's inputs.
func (p Plan) Columns() []Column {
	var columns []Column
	if p.Environment != nil {
		columns = append(columns, Column{Environment, *p.Environment})
	}
	if p.Subject != nil {
		columns = append(columns, Column{Subject, *p.Subject})
	}
	if p.Steps != nil {
		columns = append(columns, Column{Steps, *p.Steps})
	}
	options := Shape{Kind: "arguments"}
	for _, param := range p.Params {
		if param.Optional {
			options.Items = append(options.Items, param)
		} else {
			param.Keyword = param.Keyword || len(options.Items) > 0
			columns = append(columns, Column{Argument, param})
		}
	}
	if len(options.Items) > 0 {
		columns = append(columns, Column{Options, options})
	}
	return columns
}

// Type returns the values that stand for a shape. An entry that may be left out is a choice between nothing and it.
func (s Shape) Type() *value.Type {
	t := s.unnamedType()
	t.Name, t.Keywords = s.Key, s.Kind == "arguments"
	if slices.Contains([]string{"date", "datetime", "timedelta"}, s.Kind) {
		t.Name = "-" // its number is a distance in time, whatever it is called
	}
	return t
}

func (s Shape) unnamedType() *value.Type {
	var items []*value.Type
	for _, item := range s.Items {
		t := item.Type()
		if item.Optional {
			// A function's defaults are mostly left alone, where a dict's keys mostly need one another.
			t = &value.Type{Kind: value.Choice, Fields: []*value.Type{{Kind: value.Record}, t}}
			t.Optional = s.Kind != "keys"
		}
		items = append(items, t)
	}
	switch s.Kind {
	case "bool":
		return &value.Type{Kind: value.Bool}
	case "int":
		return &value.Type{Kind: value.Int, Bits: 64}
	case "date", "datetime":
		return &value.Type{Kind: value.Uint, Bits: 29}
	case "float", "Decimal", "timedelta":
		return &value.Type{Kind: value.Float, Bits: 64}
	case "str", "StringIO":
		return &value.Type{Kind: value.String, Declared: s.Declared}
	case "bytes", "BytesIO":
		return &value.Type{Kind: value.Bytes}
	case "list", "tuple", "set", "frozenset":
		return &value.Type{Kind: value.List, Elem: items[0]}
	case "dict":
		return &value.Type{Kind: value.Map, Key: items[0], Elem: items[1]}
	case "union":
		return &value.Type{Kind: value.Choice, Fields: items}
	}
	return &value.Type{Kind: value.Record, Fields: items}
}

// OverridesText reports whether a call sets a parameter that has a default to text.
// Most such take only a few words, or a format.
func (p Plan) OverridesText(args []value.Value) bool {
	columns := p.Columns()
	if last := len(columns) - 1; last >= 0 && columns[last].Role == Options {
		for i, option := range columns[last].Items {
			if args[last].Items[i].Chosen() > 0 && option.hasText() {
				return true
			}
		}
	}
	return false
}

func (s Shape) hasText() bool { return s.Kind == "str" || slices.ContainsFunc(s.Items, Shape.hasText) }
