package mutate

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

var assignments = map[token.Token]token.Token{
	token.ADD_ASSIGN: token.SUB_ASSIGN, token.SUB_ASSIGN: token.ADD_ASSIGN,
	token.MUL_ASSIGN: token.QUO_ASSIGN, token.QUO_ASSIGN: token.MUL_ASSIGN, token.REM_ASSIGN: token.MUL_ASSIGN,
}

func (f *finder) statement(statement ast.Stmt) {
	switch s := statement.(type) {
	case *ast.RangeStmt:
		f.orderedRange(s)
	case *ast.ReturnStmt:
		f.returns(s)
	case *ast.IncDecStmt:
		f.either(s, f.swap(opArith, s.TokPos, s.Tok, token.INC+token.DEC-s.Tok))
	case *ast.ExprStmt:
		f.drop(s)
	case *ast.AssignStmt:
		if swapped, ok := assignments[s.Tok]; ok && !f.isText(s.Lhs[0]) {
			f.either(s, f.swap(opArith, s.TokPos, s.Tok, swapped))
		} else if s.Tok != token.DEFINE && f.text(s.Lhs[0]) != "_" {
			f.drop(s)
		}
	}
}

// inList reports whether a statement stands where an if statement could.
func inList(statement ast.Stmt, parent ast.Node) bool {
	switch statement.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return false
	}
	switch parent := parent.(type) {
	case *ast.BlockStmt, *ast.CaseClause:
		return true
	case *ast.CommClause:
		return parent.Comm != statement
	}
	return false
}

func (f *finder) edited(s *site, e edit) string {
	return string(f.file.Content[s.start:e.start]) + e.text + string(f.file.Content[e.end:s.end])
}

// either switches between a simple statement and its edited copy.
func (f *finder) either(statement ast.Stmt, e edit) {
	s := f.add(statement, e)
	prefix, suffix := fmt.Sprintf("if %s { %s } else { ", on(s.id), f.edited(s, e)), " }"
	if !inList(statement, f.parent()) {
		prefix, suffix = "func() { "+prefix, suffix+" }()"
	}
	s.wrap(prefix, suffix)
}

func (f *finder) drop(statement ast.Stmt) {
	if inList(statement, f.parent()) {
		s := f.add(statement, f.rewrite(opDrop, statement, ""))
		s.wrap("if !"+on(s.id)+" { ", " }")
	}
}

// returns replaces each result by its zero value.
func (f *finder) returns(statement *ast.ReturnStmt) {
	results := f.signature().Results()
	if len(statement.Results) != results.Len() {
		return
	}
	for i, result := range statement.Results {
		zero, operator := zeroOf(results.At(i).Type())
		// Other constants have mutants of their own.
		known := f.pkg.Info.Types[result]
		if zero == "" || known.IsNil() || known.Value != nil &&
			(known.Value.Kind() != constant.String || constant.StringVal(known.Value) == "") {
			continue
		}
		e := f.rewrite(operator, result, zero)
		if !f.checker.compiles(f.function(), e) {
			// The result was the last use of a variable or an import, so keep it and throw its value away.
			returned := f.text(statement)
			from := f.offset(statement.Pos())
			e = f.rearrange(operator, statement,
				fmt.Sprintf("_ = %s; %s%s%s", f.text(result), returned[:e.start-from], zero, returned[e.end-from:]))
		}
		s := f.add(statement, e)
		// A block that ends in a return still ends the function.
		s.wrap(fmt.Sprintf("{ if %s { %s }; ", on(s.id), f.edited(s, e)), " }")
	}
}

func (f *finder) signature() *types.Signature {
	for _, node := range slices.Backward(f.stack) {
		if literal, ok := node.(*ast.FuncLit); ok {
			return f.pkg.Info.TypeOf(literal).(*types.Signature)
		}
	}
	return f.pkg.Info.Defs[f.function().Name].(*types.Func).Signature()
}

func zeroOf(t types.Type) (zero, operator string) {
	if types.Identical(t, types.Universe.Lookup("error").Type()) {
		return "nil", opDropError
	}
	if _, isParameter := t.(*types.TypeParam); isParameter {
		return "", ""
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		switch {
		case t.Info()&types.IsBoolean != 0:
			return "false", opReturn
		case t.Info()&types.IsString != 0:
			return `""`, opReturn
		case t.Info()&types.IsNumeric != 0:
			return "0", opReturn
		}
	case *types.Pointer, *types.Slice, *types.Map, *types.Interface, *types.Signature, *types.Chan:
		return "nil", opReturn
	}
	return "", ""
}
