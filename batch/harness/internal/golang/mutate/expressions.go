package mutate

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// The names of operators in records.
const (
	opNegate    = "negate-comparison"
	opBoundary  = "move-boundary"
	opArith     = "swap-arithmetic"
	opLogic     = "swap-logic"
	opDropSign  = "drop-negation"
	opConstant  = "change-constant"
	opReturn    = "return-zero"
	opDropError = runs.OperatorDropError
	opDrop      = "drop-statement"
)

var arithmetic = map[token.Token]struct {
	hook    string
	swapped token.Token
}{
	token.ADD: {"Add", token.SUB}, token.SUB: {"Sub", token.ADD},
	token.MUL: {"Mul", token.QUO}, token.QUO: {"Quo", token.MUL}, token.REM: {"Rem", token.MUL},
}

var ordering = map[token.Token]struct {
	hook           string
	negated, moved token.Token
}{
	token.LSS: {"Lss", token.GEQ, token.LEQ}, token.LEQ: {"Leq", token.GTR, token.LSS},
	token.GTR: {"Gtr", token.LEQ, token.GEQ}, token.GEQ: {"Geq", token.LSS, token.GTR},
}

func (f *finder) isText(e ast.Expr) bool {
	basic, ok := f.pkg.Info.TypeOf(e).Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

// swap is the edit that puts another operator at pos.
func (f *finder) swap(operator string, pos token.Pos, from, to token.Token) edit {
	e := edit{operator: operator, start: f.offset(pos), end: f.offset(pos) + len(from.String()), text: to.String()}
	// a+-b must not become a--b, nor a**p a/*p.
	if e.end < len(f.file.Content) && strings.ContainsRune("+-*", rune(f.file.Content[e.end])) {
		e.text += " "
	}
	return e
}

func (f *finder) binary(e *ast.BinaryExpr) {
	at := f.offset(e.OpPos)
	asCall := func(s *site, hook, open, closing string) {
		s.wrap(fmt.Sprintf("%s%s.%s(%d, ", open, hooksName, hook, s.id), closing)
		s.replace(at, at+len(e.Op.String()), ",")
		s.fixed = s.fixed || f.typedByContext(e)
	}
	if swap, ok := arithmetic[e.Op]; ok && !f.isText(e) {
		asCall(f.add(e, f.swap(opArith, e.OpPos, e.Op, swap.swapped)), swap.hook, "", ")")
	}
	if swap, ok := ordering[e.Op]; ok {
		// Comparing with true keeps the result an untyped boolean.
		asCall(f.add(e, f.swap(opNegate, e.OpPos, e.Op, swap.negated), f.swap(opBoundary, e.OpPos, e.Op, swap.moved)),
			swap.hook, "(", ") == (0 == 0))")
	}
	switch e.Op {
	case token.EQL, token.NEQ:
		s := f.add(e, f.swap(opNegate, e.OpPos, e.Op, token.EQL+token.NEQ-e.Op))
		s.wrap("(("+on(s.id)+") != (", "))")
	case token.LAND, token.LOR:
		// By De Morgan's law, which keeps the short circuit: a || b is !(!a && !b).
		s := f.add(e, f.swapLogic(e))
		flip := on(s.id) + " != ("
		s.wrap("("+flip+flip, ")))")
		s.replace(at, at+len(e.Op.String()), ") "+e.Op.String()+" "+flip)
	}
}

// swapLogic adds the parentheses that keep the grouping, since && and || differ in precedence.
func (f *finder) swapLogic(e *ast.BinaryExpr) edit {
	swapped := token.LAND + token.LOR - e.Op
	outer, _ := f.parent().(*ast.BinaryExpr)
	left, _ := e.X.(*ast.BinaryExpr)
	switch between := string(f.file.Content[f.offset(e.OpPos)+2 : f.offset(e.End())]); {
	case swapped == token.LOR && outer != nil && outer.Op == token.LAND:
		return f.rearrange(opLogic, e, "("+f.text(e.X)+" ||"+between+")")
	case swapped == token.LAND && left != nil && left.Op == token.LOR:
		return f.rearrange(opLogic, e, "("+f.text(e.X)+") &&"+between)
	}
	return f.swap(opLogic, e.OpPos, e.Op, swapped)
}

// typedByContext reports whether an expression such as 1<<n - 1 takes its type
// from its surroundings, which an argument of a generic hook could not.
func (f *finder) typedByContext(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		return f.typedByContext(e.X) && (e.Op == token.SHL || e.Op == token.SHR || f.typedByContext(e.Y))
	case *ast.UnaryExpr:
		return f.typedByContext(e.X)
	}
	return f.pkg.Info.Types[e].Value != nil
}

func (f *finder) unary(e *ast.UnaryExpr) {
	at := f.offset(e.OpPos)
	drop := edit{operator: opDropSign, start: at, end: at + 1}
	switch e.Op {
	case token.NOT:
		s := f.add(e, drop)
		s.wrap("("+on(s.id)+" != (", "))")
	case token.SUB:
		s := f.add(e, drop)
		s.wrap(fmt.Sprintf("%s.Neg(%d, ", hooksName, s.id), ")")
		s.replace(at, at+1, "")
		s.fixed = s.fixed || f.typedByContext(e)
	}
}

// constant mutates within a whole constant expression, and switches between its two values.
func (f *finder) constant(whole ast.Expr) {
	if f.isCapacity(whole) {
		return
	}
	for _, e := range f.constantEdits(whole) {
		s := f.add(whole, e)

		s.wrap(fmt.Sprintf("%s.Pick[%s](%d, %s, ", hooksName, f.spell(types.Default(f.pkg.Info.TypeOf(whole))), s.id,
			f.edited(s, e)), ")")
		s.fixed = s.fixed || f.mustBeConstant(whole)
	}
}

func (f *finder) constantEdits(whole ast.Expr) []edit {
	var edits []edit
	// Literals of package-level declarations are data, and a large table would swamp the count of sites.
	literals := f.inBody()
	for node := range ast.Preorder(whole) {
		switch node := node.(type) {
		case *ast.BinaryExpr:
			if swap, ok := arithmetic[node.Op]; ok && !f.isText(node) {
				edits = append(edits, f.swap(opArith, node.OpPos, node.Op, swap.swapped))
			}
		case *ast.UnaryExpr:
			if node.Op == token.SUB && literals {
				edits = append(edits, edit{operator: opDropSign, start: f.offset(node.OpPos), end: f.offset(node.OpPos) + 1})
			}
		case *ast.BasicLit:
			if next := successor(node); next != "" && literals {
				edits = append(edits, f.rewrite(opConstant, node, next))
			}
		case *ast.Ident:
			if used := f.pkg.Info.Uses[node]; literals &&
				(used == types.Universe.Lookup("true") || used == types.Universe.Lookup("false")) {
				edits = append(edits, f.rewrite(opConstant, node, strconv.FormatBool(node.Name == "false")))
			}
		}
	}
	return edits
}

// successor returns a number literal plus one, of the same kind.
func successor(literal *ast.BasicLit) string {
	if literal.Kind != token.INT && literal.Kind != token.FLOAT {
		return ""
	}
	next := constant.BinaryOp(constant.MakeFromLiteral(literal.Value, literal.Kind, 0), token.ADD, constant.MakeInt64(1))
	if literal.Kind == token.INT {
		return next.ExactString()
	}
	number, _ := constant.Float64Val(next)
	text := strconv.FormatFloat(number, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

// isCapacity reports whether e only sizes an allocation, so that no test could see it change.
func (f *finder) isCapacity(e ast.Expr) bool {
	call, ok := f.parent().(*ast.CallExpr)
	if !ok || f.text(call.Fun) != "make" || e != call.Args[len(call.Args)-1] {
		return false
	}
	_, isMap := f.pkg.Info.TypeOf(call).Underlying().(*types.Map)
	return isMap || len(call.Args) == 3
}

func (f *finder) mustBeConstant(e ast.Expr) bool {
	switch parent := f.parent().(type) {
	case *ast.ArrayType:
		return true
	case *ast.KeyValueExpr:
		_, isMap := f.pkg.Info.TypeOf(f.stack[len(f.stack)-2].(ast.Expr)).Underlying().(*types.Map)
		return parent.Key == e && !isMap
	}
	return slices.ContainsFunc(f.stack, func(node ast.Node) bool {
		declaration, ok := node.(*ast.GenDecl)
		return ok && declaration.Tok == token.CONST
	})
}

// spell writes a type as this file would. If the file cannot name it, the type check drops the site.
func (f *finder) spell(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == f.pkg.Types {
			return ""
		}
		for _, spec := range f.file.Syntax.Imports {
			if name := f.pkg.Info.PkgNameOf(spec); name != nil && name.Imported().Path() == p.Path() {
				return strings.TrimPrefix(name.Name(), ".")
			}
		}
		return p.Name()
	})
}
