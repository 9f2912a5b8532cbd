package outline

import (
	"bytes"
	"cmp"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// Lines returns the lines of a file that have code. A directive counts as code, and so does every comment beside C.
func Lines(name string, content []byte) (lines []adapter.CodeLine) {
	declarations := File("", name, content)
	hasC := slices.ContainsFunc(declarations, func(d adapter.Declaration) bool { return d.Imports == "C" })
	file := token.NewFileSet().AddFile(name, -1, len(content))
	var s scanner.Scanner
	s.Init(file, bytes.Clone(content), nil, scanner.ScanComments)
	for at, kind, text := s.Scan(); kind != token.EOF; at, kind, text = s.Scan() {
		if kind == token.SEMICOLON && text == "\n" || kind == token.COMMENT && !hasC && !strings.HasPrefix(text, "//go:") {
			continue
		}
		offset := file.Offset(at)
		for len(declarations) > 0 && declarations[0].End <= offset {
			declarations = declarations[1:]
		}
		number := file.PositionFor(at, false).Line
		for part := range strings.SplitSeq(cmp.Or(text, kind.String()), "\n") {
			if len(lines) == 0 || lines[len(lines)-1].Number != number {
				lines = append(lines, adapter.CodeLine{Number: number, Kind: adapter.KindData})
			}
			line := &lines[len(lines)-1]
			line.Tokens, number = line.Tokens+part+" ", number+1
			// A directive lies before what it is about.
			if len(declarations) > 0 && declarations[0].Name != "" && line.Name == "" && (declarations[0].Start <= offset || kind == token.COMMENT) {
				line.Name, line.Kind = declarations[0].Name, declarations[0].Kind
			}
		}
	}
	// The package clause declares nothing, and nor does what only opens or closes a group.
	return slices.DeleteFunc(lines, func(line adapter.CodeLine) bool {
		return line.Name == "" && (strings.HasPrefix(line.Tokens, "package ") ||
			slices.Contains([]string{"import ( ", "const ( ", "var ( ", "type ( ", ") "}, line.Tokens))
	})
}
