package pipeline

import (
	"errors"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
)

// longestExpression is GitHub's own limit.
const longestExpression = 21_000

// A reference is a path into a context, in lower case. A * stands for any key.
type reference struct {
	path  []string
	whole bool // it went through toJSON, without which an object becomes the word Object
}

// references are those whose value can become part of a text.
func references(text string) (all []reference, _ error) {
	for {
		_, rest, found := strings.Cut(text, "${{")
		if !found {
			return all, nil
		}
		lexer := actionlint.NewExprLexer(rest[:min(len(rest), longestExpression)])
		expression, err := actionlint.NewExprParser().Parse(lexer)
		if err != nil {
			return all, errors.New("an expression cannot be parsed")
		}
		all, text = append(all, flows(expression)...), rest[lexer.Offset():]
	}
}

// flows leaves out what only decides a condition.
func flows(expression actionlint.ExprNode) []reference {
	switch e := expression.(type) {
	case *actionlint.VariableNode:
		return []reference{{path: []string{strings.ToLower(e.Name)}}}
	case *actionlint.ObjectDerefNode:
		return member(e.Receiver, e.Property)
	case *actionlint.ArrayDerefNode:
		return member(e.Receiver, "*")
	case *actionlint.IndexAccessNode:
		if key, isLiteral := e.Index.(*actionlint.StringNode); isLiteral {
			return member(e.Operand, key.Value)
		}
		return member(e.Operand, "*")
	case *actionlint.LogicalOpNode:
		if e.Kind == actionlint.LogicalOpNodeKindAnd { // its left side is the result only when it is empty
			return flows(e.Right)
		}
		return append(flows(e.Left), flows(e.Right)...)
	case *actionlint.FuncCallNode:
		return results(strings.ToLower(e.Callee), e.Args)
	}
	return nil
}

func member(object actionlint.ExprNode, key string) []reference {
	members := flows(object)
	for i := range members {
		members[i] = reference{path: append(members[i].path, strings.ToLower(key))}
	}
	return members
}

func results(function string, args []actionlint.ExprNode) (all []reference) {
	if slices.Contains([]string{"contains", "startswith", "endswith", "hashfiles"}, function) {
		return nil
	}
	for i, arg := range args {
		if isCondition := function == "case" && i%2 == 0 && i < len(args)-1; !isCondition {
			all = append(all, flows(arg)...)
		}
	}
	for i := range all {
		all[i].whole = all[i].whole || function == "tojson"
	}
	return all
}

// reaches is true if the reference may give the value at a path, or a part of it.
func (r reference) reaches(path string) bool {
	keys := strings.Split(path, ".")
	for i := range min(len(keys), len(r.path)) {
		if keys[i] != r.path[i] && keys[i] != "*" && r.path[i] != "*" {
			return false
		}
	}
	return len(r.path) >= len(keys) || r.whole
}

func (r reference) String() string {
	if r.whole {
		return "toJSON(" + strings.Join(r.path, ".") + ")"
	}
	return strings.Join(r.path, ".")
}
