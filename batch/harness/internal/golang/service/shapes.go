package service

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

const deepestShape, mostFields = 4, 40

func pointedTo(t types.Type) types.Type {
	for {
		pointer, is := types.Unalias(t).(*types.Pointer)
		if !is {
			return types.Unalias(t)
		}
		t = pointer.Elem()
	}
}

// kindOf is false for a type that JSON or a setting cannot hold.
func kindOf(t types.Type) (scenario.Kind, bool) {
	if kind, is := map[string]scenario.Kind{"time.Time": scenario.Time, "time.Duration": scenario.Duration}[t.String()]; is {
		return kind, true
	} else if parse, _, _ := types.LookupFieldOrMethod(t, true, nil, "UnmarshalText"); parse != nil {
		return scenario.String, true
	}
	switch under := t.Underlying().(type) {
	case *types.Struct:
		return scenario.Object, true
	case *types.Slice:
		return scenario.List, true
	case *types.Basic:
		for flag, kind := range map[types.BasicInfo]scenario.Kind{
			types.IsString: scenario.String, types.IsInteger: scenario.Integer,
			types.IsFloat: scenario.Decimal, types.IsBoolean: scenario.Boolean,
		} {
			if under.Info()&flag != 0 {
				return kind, true
			}
		}
	}
	return 0, false
}

// shapeOf is nil for what a request need not have, such as a library's struct.
func (r *reader) shapeOf(t types.Type, depth int) *scenario.Shape {
	t = pointedTo(t)
	kind, holds := kindOf(t)
	named, _ := t.(*types.Named)
	foreign := named != nil && !r.own(named.Obj().Pkg()) && (depth > 0 || !isMessage(t))
	if !holds || depth > deepestShape || kind == scenario.Object && foreign {
		return nil
	}
	shape := &scenario.Shape{Kind: kind}
	switch kind {
	case scenario.Object:
		shape.Parts = r.fieldsOf(t.Underlying().(*types.Struct), depth)
	case scenario.List:
		element := r.shapeOf(t.Underlying().(*types.Slice).Elem(), depth+1)
		if element == nil || t.Underlying().String() == "[]byte" {
			return nil
		}
		shape.Parts = []*scenario.Shape{element}
	case scenario.String:
		if named != nil && named.Obj().Name() == "UUID" {
			shape.Format = "uuid"
		}
	}
	return shape
}

func tagName(tag string, keys ...string) (name string) {
	for _, key := range keys {
		first, _, _ := strings.Cut(reflect.StructTag(tag).Get(key), ",")
		name = cmp.Or(name, first)
	}
	return name
}

func (r *reader) fieldsOf(s *types.Struct, depth int) (parts []*scenario.Shape) {
	for i := range s.NumFields() {
		field, name := s.Field(i), tagName(s.Tag(i), "json")
		shape := r.shapeOf(field.Type(), depth+1)
		switch {
		case shape == nil || name == "-" || name == "" && tagName(s.Tag(i), "uri", "param", "query") != "":
		case field.Embedded() && name == "" && shape.Kind == scenario.Object:
			parts = append(parts, shape.Parts...)
		case field.Exported() && len(parts) < mostFields && !strings.Contains(name, "."):
			shape.Name = cmp.Or(name, tagName(s.Tag(i), "form"), field.Name())
			addRules(shape, s.Tag(i))
			parts = append(parts, shape)
		}
	}
	return parts
}

// rulesIn reads the tags of go-playground's validator, which gin and most others use.
func rulesIn(tag string) []string {
	rules := reflect.StructTag(tag).Get("binding") + "," + reflect.StructTag(tag).Get("validate")
	return strings.FieldsFunc(rules, func(c rune) bool { return c == ',' })
}

func hasRules(t types.Type) bool {
	s, _ := pointedTo(t).Underlying().(*types.Struct)
	for i := 0; s != nil && i < s.NumFields(); i++ {
		if len(rulesIn(s.Tag(i))) > 0 {
			return true
		}
	}
	return false
}

func addRules(shape *scenario.Shape, tag string) {
	for _, rule := range rulesIn(tag) {
		name, value, _ := strings.Cut(rule, "=")
		n, _ := strconv.ParseInt(value, 10, 64) // other rules have no number
		switch name {
		case "dive": // the rest is about elements
			return
		case "min", "gte":
			shape.Min = &n
		case "max", "lte":
			shape.Max = &n
		case "gt":
			shape.Min = new(n + 1)
		case "lt":
			shape.Max = new(n - 1)
		case "len":
			shape.Min, shape.Max = &n, &n
		case "oneof":
			shape.OneOf = strings.Fields(value)
		case "datetime":
			for day := range 3 {
				shape.OneOf = append(shape.OneOf, time.Date(2099, 1, day+1, 12, 0, 0, 0, time.UTC).Format(value))
			}
		default:
			if slices.Contains(strings.Fields("email url uri uuid uuid4 e164 alpha alphanum numeric"), name) {
				shape.Format = name
			}
		}
	}
}

// keysIn returns the fields of a struct that a framework fills from a query or a form, and not from JSON.
func keysIn(t types.Type) (keys []scenario.Key) {
	s, _ := pointedTo(t).Underlying().(*types.Struct)
	for i := 0; s != nil && i < s.NumFields(); i++ {
		if name := tagName(s.Tag(i), "query"); keyName.MatchString(name) {
			keys = append(keys, scenario.Key{In: scenario.Query, Name: name})
		} else if name := tagName(s.Tag(i), "form", "schema"); keyName.MatchString(name) && tagName(s.Tag(i), "json") == "" {
			keys = append(keys, scenario.Key{In: scenario.Form, Name: name})
		}
	}
	return keys
}
