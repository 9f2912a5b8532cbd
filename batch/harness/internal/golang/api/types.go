package api

import (
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

const longestArray = 32

// A typeMapper turns Go types into the search's, for those that a test can write as literals.
type typeMapper struct {
	module   string
	imported map[string]bool // by the module's code
	home     *types.Package  // for a test inside a package
	sizes    types.Sizes
	inside   []*types.Named // the named types being mapped, to stop at a recursive one
}

// convert returns nil for a type that the generator does not cover.
func (m *typeMapper) convert(t types.Type) *value.Type {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return m.named(t)
	case *types.Basic:
		return m.basic(t)
	case *types.Slice:
		if types.Identical(t.Elem(), types.Typ[types.Byte]) {
			return &value.Type{Kind: value.Bytes}
		}
		return complete(&value.Type{Kind: value.List, Elem: m.convert(t.Elem())})
	case *types.Map:
		// Only these keys are equal exactly when they are written alike.
		key := m.convert(t.Key())
		if key != nil && slices.Contains([]value.Kind{value.Bool, value.Int, value.Uint, value.String}, key.Kind) {
			return complete(&value.Type{Kind: value.Map, Key: key, Elem: m.convert(t.Elem())})
		}
	case *types.Array:
		if element := m.convert(t.Elem()); element != nil && t.Len() <= longestArray {
			return &value.Type{Kind: value.Record, Fields: slices.Repeat([]*value.Type{element}, int(t.Len()))}
		}
	case *types.Struct:
		return m.record(t)
	case *types.Pointer:
		if _, isStruct := t.Elem().Underlying().(*types.Struct); isStruct {
			return complete(&value.Type{Kind: value.Pointer, Elem: m.convert(t.Elem())})
		}
	}
	return nil
}

func complete(t *value.Type) *value.Type {
	if t.Elem == nil {
		return nil
	}
	return t
}

func (m *typeMapper) basic(t *types.Basic) *value.Type {
	kind := value.Int
	switch info := t.Info(); {
	case info&types.IsBoolean != 0:
		return &value.Type{Kind: value.Bool}
	case info&types.IsString != 0:
		return &value.Type{Kind: value.String}
	case info&types.IsFloat != 0:
		kind = value.Float
	case info&types.IsInteger == 0 || t.Kind() == types.Uintptr:
		return nil
	case info&types.IsUnsigned != 0:
		kind = value.Uint
	}
	return &value.Type{Kind: kind, Bits: 8 * int(m.sizes.Sizeof(t))}
}

func (m *typeMapper) record(t *types.Struct) *value.Type {
	record := &value.Type{Kind: value.Record}
	for field := range t.Fields() {
		converted := m.convert(field.Type())
		if converted == nil || !field.Exported() {
			return nil
		}
		converted.Name, converted.Elided = field.Name(), true
		record.Fields = append(record.Fields, converted)
	}
	return record
}

func (m *typeMapper) named(t *types.Named) *value.Type {
	_, isPointer := t.Underlying().(*types.Pointer)
	if isPointer || !m.visible(t.Obj()) || t.TypeArgs().Len() > 0 || !m.importable(t.Obj().Pkg().Path()) ||
		slices.Contains(m.inside, t) {
		return nil
	}
	m.inside = append(m.inside, t)
	converted := m.convert(t.Underlying())
	m.inside = m.inside[:len(m.inside)-1]
	if converted != nil {
		for _, declared := range constantsOf(t) {
			converted.Declared = append(converted.Declared, value.Value{Text: declared.Text})
		}
	}
	return converted
}

func (m *typeMapper) visible(object types.Object) bool {
	return object.Exported() || m.home != nil && object.Pkg() == m.home
}

// spellable reports whether a test can name a type.
func (m *typeMapper) spellable(t types.Type) bool {
	var parts []types.Type
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return t.Kind() != types.UnsafePointer
	case *types.Interface:
		return t.Empty()
	case *types.Named:
		if t.Obj().Pkg() != nil && (!m.visible(t.Obj()) || !m.importable(t.Obj().Pkg().Path())) {
			return false
		}
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Signature:
		parts = slices.Concat(typesOf(t.Params()), typesOf(t.Results()))
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	default:
		return false
	}
	return !slices.ContainsFunc(parts, func(part types.Type) bool { return !m.spellable(part) })
}

// importable refuses a package of another module that the code does not import, since that could change go.mod.
func (m *typeMapper) importable(importPath string) bool {
	if importPath == m.module || strings.HasPrefix(importPath, m.module+"/") || m.imported[importPath] {
		return true
	}
	parts := strings.Split(importPath, "/")
	return !strings.Contains(parts[0], ".") && !slices.Contains(parts, "internal")
}

func constantValue(c constant.Value) (value.Value, bool) {
	switch c.Kind() {
	case constant.String:
		return value.Of(constant.StringVal(c)), true
	case constant.Int:
		return value.Of(c.ExactString()), true
	case constant.Float:
		f, _ := constant.Float64Val(c)
		return value.Of(value.FormatFloat(f, 64)), true
	}
	return value.Value{}, false
}
