package report

import (
	"go/scanner"
	"go/token"
)

// A Token is a stretch of source. Its class is keyword, string, comment or empty.
type Token struct {
	Class string `json:"class,omitempty"`
	Text  string `json:"text"`
}

// sourceListing splits Go with its own scanner, since Hugo's highlighter takes longer than all the rest of a page.
func sourceListing(language, source string) *Listing {
	if language != "go" {
		return &Listing{Language: language, Text: source}
	}
	listing := &Listing{Language: language}
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, []byte(source), nil, scanner.ScanComments)
	done := 0
	for at, kind, text := s.Scan(); kind != token.EOF; at, kind, text = s.Scan() {
		var class string
		switch {
		case kind.IsKeyword():
			class = "keyword"
		case kind == token.STRING, kind == token.CHAR:
			class = "string"
		case kind == token.COMMENT:
			class = "comment"
		default:
			continue
		}
		// The text is cut from the source, because the scanner drops carriage returns from its copy.
		start := file.Offset(at)
		listing.Tokens = append(listing.Tokens, Token{Text: source[done:start]}, Token{class, source[start : start+len(text)]})
		done = start + len(text)
	}
	listing.Tokens = append(listing.Tokens, Token{Text: source[done:]})
	return listing
}
