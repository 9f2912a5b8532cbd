package site

import (
	"go/scanner"
	"go/token"
	"regexp"
	"slices"

	"github.com/fleetproof/fleetproof/report"
)

// highlight colours listings, in place, where it knows their language.
// It splits the source itself, since Hugo's highlighter takes longer than all the rest of a page.
func highlight(blocks []report.Block) {
	for i, block := range blocks {
		switch {
		case block.Fold != nil:
			highlight(block.Fold.Blocks)
		case block.Listing != nil && block.Listing.Language == "go":
			blocks[i].Listing = goListing(block.Listing.Text)
		case block.Listing != nil && block.Listing.Language == "py":
			blocks[i].Listing = pythonListing(block.Listing.Text)
		}
	}
}

var pythonToken = regexp.MustCompile(`(?P<comment>#.*)|(?P<string>"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|` +
	`\b(?P<keyword>import|from|as|class|def|return|assert|with|for|in|if|elif|else|is|or|and|not|lambda|None|True|False)\b`)

func pythonListing(source string) *report.Listing {
	listing, done := &report.Listing{Language: "python"}, 0
	for _, match := range pythonToken.FindAllStringSubmatchIndex(source, -1) {
		group := 1 + slices.IndexFunc(match[2:], func(at int) bool { return at >= 0 })/2
		listing.Tokens = append(listing.Tokens, report.Token{Text: source[done:match[0]]},
			report.Token{Class: pythonToken.SubexpNames()[group], Text: source[match[0]:match[1]]})
		done = match[1]
	}
	listing.Tokens = append(listing.Tokens, report.Token{Text: source[done:]})
	return listing
}

func goListing(source string) *report.Listing {
	listing := &report.Listing{Language: "go"}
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
		listing.Tokens = append(listing.Tokens, report.Token{Text: source[done:start]},
			report.Token{Class: class, Text: source[start : start+len(text)]})
		done = start + len(text)
	}
	listing.Tokens = append(listing.Tokens, report.Token{Text: source[done:]})
	return listing
}
