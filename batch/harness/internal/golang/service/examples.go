package service

import (
	"encoding/json"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// examples are the texts of one kind in the repository's own tests, without those that fleetproof has written.
func (p *Program) examples(wanted func(string) bool) (texts []string) {
	const most = 2000
	for _, pkg := range p.Linked {
		for _, file := range pkg.Tests {
			for node := range ast.Preorder(file.Syntax) {
				if literal, _ := node.(*ast.BasicLit); literal != nil && literal.Kind == token.STRING && !isPrinted(file) {
					if text, _ := strconv.Unquote(literal.Value); wanted(text) {
						texts = append(texts, text)
					}
				}
			}
		}
	}
	texts = slices.Compact(slices.Sorted(slices.Values(texts)))
	return texts[:min(len(texts), most)]
}

var pathText, escape = regexp.MustCompile(`^/[!$-z|~]{0,200}$`), regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

func isPath(text string) bool {
	return pathText.MatchString(text) && !strings.Contains(escape.ReplaceAllString(text, ""), "%")
}

func isBody(text string) bool {
	const longest = 1000
	return len(text) <= longest && strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}
