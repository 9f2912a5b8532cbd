// Package mutate finds a package's mutants and compiles them all into one
// source, where a switch selects one at run time.
package mutate

import (
	"bytes"
	"go/ast"
	"go/token"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/runs"
)

// hooksName is what instrumented files import the hooks package as.
const hooksName = "_fleetproof"

// An edit is a mutant as a person would type it: the bytes from start to end become text.
type edit struct {
	operator   string
	start, end int
	text       string
	kept       bool // text still holds every name that it replaces
}

// A site is a place in a file that gets instrumented. One with no edits only observes.
type site struct {
	file       *source.File
	function   *ast.FuncDecl // nil in a package-level declaration
	start, end int
	id         int // of its first edit; the others follow
	edits      []edit
	patches    []patch
	isEntry    bool            // it marks the start of function
	block      []ast.Stmt      // the statements whose start it marks
	branch     *adapter.Branch // if those run under a condition
	fixed      bool            // it cannot be switched at run time
}

// A patch is a change to the source. One that opens goes inside those of
// earlier sites at the same offset; one that closes goes before them.
type patch struct {
	start, end int
	text       string
	closes     bool
}

func (s *site) wrap(prefix, suffix string) {
	s.patches = append(s.patches, patch{start: s.start, end: s.start, text: prefix},
		patch{start: s.end, end: s.end, text: suffix, closes: true})
}

func (s *site) replace(start, end int, text string) {
	s.patches = append(s.patches, patch{start: start, end: end, text: text})
}

func (s *site) mutant(p *source.Package, e edit) runs.Mutant {
	content := s.file.Content
	lineStart := bytes.LastIndexByte(content[:e.start], '\n') + 1
	lineEnd := len(content)
	if i := bytes.IndexByte(content[e.end:], '\n'); i >= 0 {
		lineEnd = e.end + i
	}
	excerpt := func(middle string) string {
		const longest = 600
		text := strings.TrimSpace(string(content[lineStart:e.start]) + middle + string(content[e.end:lineEnd]))
		return strings.ToValidUTF8(text[:min(len(text), longest)], "")
	}
	position := p.Position(s.file.Syntax.FileStart + token.Pos(e.start))
	return runs.Mutant{
		File: s.file.Path, Line: position.Line, Column: position.Column, Function: functionName(p, s.function),
		Operator: e.operator,
		Before:   excerpt(string(content[e.start:e.end])), After: excerpt(e.text), KilledBy: []string{},
	}
}
