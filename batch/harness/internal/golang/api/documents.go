package api

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"strings"
)

// jsonFor returns documents that a call of encoding/json would accept, which no search would hit on by chance.
func jsonFor(info *types.Info, syntax ast.Node) []string {
	if name := callee(info, syntax); name != "encoding/json.Unmarshal" && name != "encoding/json.Decoder.Decode" {
		return nil
	}
	args := syntax.(*ast.CallExpr).Args
	documents := []string{"{}", `{"a":1}`, "[1]"}
	pointer, _ := info.TypeOf(args[len(args)-1]).Underlying().(*types.Pointer)
	if pointer == nil {
		return documents
	}
	if members := jsonMembers(pointer.Elem(), 0); len(members) > 0 {
		documents = append(documents[:1], "{"+strings.Join(members, ",")+"}")
		for _, member := range members {
			documents = append(documents, "{"+member+"}")
		}
	}
	return documents
}

func jsonMembers(t types.Type, depth int) []string {
	fields, _ := t.Underlying().(*types.Struct)
	var members []string
	for i := 0; fields != nil && depth < 2 && i < fields.NumFields(); i++ {
		name, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
		sample := jsonSample(fields.Field(i).Type(), depth)
		if sample != "" && name != "-" && fields.Field(i).Exported() {
			members = append(members, fmt.Sprintf("%q:%s", cmp.Or(name, fields.Field(i).Name()), sample))
		}
	}
	return members
}

func jsonSample(t types.Type, depth int) string {
	switch underlying := t.Underlying().(type) {
	case *types.Basic:
		return cmp.Or(map[types.BasicKind]string{types.String: `"a"`, types.Bool: "true"}[underlying.Kind()], "1")
	case *types.Slice:
		if element := jsonSample(underlying.Elem(), depth+1); element != "" && depth < 2 {
			return "[" + element + "]"
		}
	case *types.Struct:
		if members := jsonMembers(t, depth+1); len(members) > 0 {
			return "{" + members[0] + "}"
		}
	}
	return ""
}
