package testrun

import (
	"go/ast"
	"go/doc"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// List returns the native names of the tests in some files, in the order in which their binary runs them.
// The files come as the go command takes them: the package's own by name, and then the external ones.
func List(files []*ast.File) []string {
	var tests, fuzzTargets, examples []string
	for _, file := range files {
		for _, declaration := range file.Decls {
			switch function, _ := declaration.(*ast.FuncDecl); {
			case function == nil || function.Recv != nil || isTestMain(function):
			case isNamed(function, "Test"):
				tests = append(tests, function.Name.Name)
			case isNamed(function, "Fuzz"):
				fuzzTargets = append(fuzzTargets, function.Name.Name)
			}
		}
		found := doc.Examples(file)
		slices.SortFunc(found, func(a, b *doc.Example) int { return a.Order - b.Order })
		for _, example := range found {
			if example.Output != "" || example.EmptyOutput {
				examples = append(examples, "Example"+example.Name)
			}
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(tests, fuzzTargets, examples), func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

func isNamed(function *ast.FuncDecl, prefix string) bool {
	rest, found := strings.CutPrefix(function.Name.Name, prefix)
	next, _ := utf8.DecodeRuneInString(rest)
	return found && !unicode.IsLower(next)
}

// isTestMain is false for a TestMain that takes a *testing.T, which is an ordinary test.
func isTestMain(function *ast.FuncDecl) bool {
	if function.Name.Name == "TestMain" {
		for node := range ast.Preorder(function.Type) {
			if name, _ := node.(*ast.Ident); name != nil && name.Name == "M" {
				return true
			}
		}
	}
	return false
}

// SetsUp reports whether a test file has code that runs around every test in its binary.
func SetsUp(file *ast.File) bool {
	return slices.ContainsFunc(file.Decls, func(declaration ast.Decl) bool {
		function, _ := declaration.(*ast.FuncDecl)
		return function != nil && function.Recv == nil && (function.Name.Name == "init" || isTestMain(function))
	})
}
