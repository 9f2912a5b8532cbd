package report

import (
	"go/scanner"
	"go/token"
	"path"
	"regexp"
	"slices"
)

// A Token is a stretch of source. Its class is keyword, string, comment or empty.
type Token struct {
	Class string `json:"class,omitempty"`
	Text  string `json:"text"`
}

// sourceListing splits the source itself, since Hugo's highlighter takes longer than all the rest of a page.
func sourceListing(file, source string) *Listing {
	switch path.Ext(file) {
	case ".go":
		return goListing(source)
	case ".py":
		return pythonListing(source)
	}
	return &Listing{Text: source}
}

var pythonToken = regexp.MustCompile(`(?P<comment>#.*)|(?P<string>"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|` +
	`\b(?P<keyword>import|from|as|class|def|return|assert|with|for|in|if|elif|else|is|or|and|not|lambda|None|True|False)\b`)

func pythonListing(source string) *Listing {
	listing, done := &Listing{Language: "python"}, 0
	for _, match := range pythonToken.FindAllStringSubmatchIndex(source, -1) {
		group := 1 + slices.IndexFunc(match[2:], func(at int) bool { return at >= 0 })/2
		listing.Tokens = append(listing.Tokens, Token{Text: source[done:match[0]]}, Token{pythonToken.SubexpNames()[group], source[match[0]:match[1]]})
		done = match[1]
	}
	listing.Tokens = append(listing.Tokens, Token{Text: source[done:]})
	return listing
}

func goListing(source string) *Listing {
	listing := &Listing{Language: "go"}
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
