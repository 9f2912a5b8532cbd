package callplan

import (
	"fmt"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A Package is one that a test can import.
type Package struct {
	Path string `json:"path"`
	Name string `json:"name"`
}

// A Kind is what a type is underneath its name.
type Kind string

// The kinds.
const (
	Bool      Kind = "bool"
	Integer   Kind = "integer"
	Float32   Kind = "float32"
	Float64   Kind = "float64"
	String    Kind = "string"
	Slice     Kind = "slice"
	Array     Kind = "array"
	Map       Kind = "map"
	Record    Kind = "struct"
	Pointer   Kind = "pointer"
	Function  Kind = "func"
	Interface Kind = "interface"
	Channel   Kind = "chan"
	Other     Kind = "other"
)

// A Type is a Go type with its aliases resolved, since an alias may be unexported.
// A named type has its parts only where a table holds its values.
type Type struct {
	Kind Kind `json:"kind"`
	// Name is that of a named or a predeclared type. Only the former has a Package.
	Name      string     `json:"name,omitempty"`
	Package   Package    `json:"package,omitzero"`
	TypeArgs  []Type     `json:"type_args,omitempty"`
	Constants []Constant `json:"constants,omitempty"`
	// Local marks the struct of a loop's entries, which the test declares.
	Local bool `json:"local,omitempty"`

	Key      *Type   `json:"key,omitempty"`
	Elem     *Type   `json:"elem,omitempty"`
	Len      int64   `json:"len,omitempty"`
	Fields   []Field `json:"fields,omitempty"`
	Params   []Type  `json:"params,omitempty"`
	Results  []Type  `json:"results,omitempty"`
	Variadic bool    `json:"variadic,omitempty"`
	Arrow    string  `json:"arrow,omitempty"` // a channel's words before its element
}

// A Field is one of a struct.
type Field struct {
	Name     string `json:"name"`
	Type     Type   `json:"type"`
	Tag      string `json:"tag,omitempty"`
	Embedded bool   `json:"embedded,omitempty"`
}

// A Constant is an exported one of a named type.
type Constant struct {
	Name string     `json:"name"`
	Text value.Text `json:"text"`
}

// Item returns the type of a composite's i-th item. A map's alternate between key and value.
func (t Type) Item(i int) Type {
	switch {
	case t.Kind == Record:
		return t.Fields[i].Type
	case t.Kind == Map && i%2 == 0:
		return *t.Key
	}
	return *t.Elem
}

// Is reports whether t is the predeclared type of a name.
func (t Type) Is(name string) bool { return t.Name == name && t.Package.Path == "" && !t.Local }

// IsError reports whether t is the predeclared error.
func (t Type) IsError() bool { return t.Is("error") }

// IsBytes reports whether t is a slice of plain bytes, under any name.
func (t Type) IsBytes() bool { return t.Kind == Slice && (t.Elem.Is("byte") || t.Elem.Is("uint8")) }

// IsFloat reports whether t is a floating-point number.
func (t Type) IsFloat() bool { return t.Kind == Float32 || t.Kind == Float64 }

// IsScalar reports whether t is a truth value, a real number or a string.
func (t Type) IsScalar() bool {
	return t.Kind == Bool || t.Kind == Integer || t.IsFloat() || t.Kind == String
}

// String names packages by their paths.
func (t Type) String() string {
	return Speller{Qualifier: func(p Package) string { return p.Path }}.Spell(t)
}

// A Speller writes types as Go.
type Speller struct {
	Qualifier func(Package) string
	// InlineLocals spells out the struct of a loop's entries, where no declaration of it is at hand.
	InlineLocals bool
}

// Qualified writes a name of a package. The Qualifier gives nothing for the package that the text is in.
func (s Speller) Qualified(p Package, name string) string {
	return strings.TrimPrefix(s.Qualifier(p)+"."+name, ".")
}

// Spell writes a type.
func (s Speller) Spell(t Type) string {
	if t.Name == "" || t.Local && s.InlineLocals {
		return s.Underlying(t)
	}
	name := t.Name
	if t.Package.Path != "" {
		name = s.Qualified(t.Package, name)
	}
	if len(t.TypeArgs) > 0 {
		name += "[" + s.List(t.TypeArgs, false) + "]"
	}
	return name
}

// Underlying writes a composite type without its name.
func (s Speller) Underlying(t Type) string {
	switch t.Kind {
	case Function:
		return fmt.Sprintf("func(%s) (%s)", s.List(t.Params, t.Variadic), s.List(t.Results, false))
	case Pointer:
		return "*" + s.Spell(*t.Elem)
	case Slice:
		return "[]" + s.Spell(*t.Elem)
	case Array:
		return fmt.Sprintf("[%d]%s", t.Len, s.Spell(*t.Elem))
	case Map:
		return fmt.Sprintf("map[%s]%s", s.Spell(*t.Key), s.Spell(*t.Elem))
	case Channel:
		if t.Elem.Kind == Channel {
			return t.Arrow + " (" + s.Spell(*t.Elem) + ")"
		}
		return t.Arrow + " " + s.Spell(*t.Elem)
	case Record:
		var fields []string
		for _, field := range t.Fields {
			fields = append(fields, s.field(field))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	}
	return "interface{}" // the planner lets only the empty one through
}

func (s Speller) field(field Field) string {
	text := s.Spell(field.Type)
	if !field.Embedded {
		text = field.Name + " " + text
	}
	if field.Tag != "" {
		text += fmt.Sprintf(" %q", field.Tag)
	}
	return text
}

// List writes types with commas between them.
func (s Speller) List(types []Type, variadic bool) string {
	var spelled []string
	for i, t := range types {
		if spelled = append(spelled, s.Spell(t)); variadic && i == len(types)-1 {
			spelled[i] = "..." + strings.TrimPrefix(spelled[i], "[]")
		}
	}
	return strings.Join(spelled, ", ")
}
