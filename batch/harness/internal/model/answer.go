package model

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/fleetproof/fleetproof/runs"
)

// What can be wrong with an answer, whatever its code says.
const (
	Empty        = "the answer is empty"
	Looping      = "the answer repeats itself"
	CutOff       = "the answer was cut off; write fewer and shorter tests"
	SeveralFiles = "the answer holds several files, and only one test file is taken"
)

// Code returns the code of an answer, or what is wrong with it.
func Code(call runs.ModelCall, language string) (code, flaw string) {
	answer := call.Answer
	if _, after, thought := strings.Cut(answer, "</think>"); thought {
		answer = after
	}
	switch answer = strings.TrimSpace(answer); {
	case call.Fault != "":
		return "", call.Fault
	case loops(strings.TrimRight(answer, "`\n")):
		return "", Looping
	case call.Finish == "length":
		return "", CutOff
	case answer == "":
		return "", Empty
	}
	switch blocks := codeBlocks([]byte(answer), language); len(blocks) {
	case 0:
		return answer, ""
	case 1:
		return blocks[0], ""
	}
	return "", SeveralFiles
}

// codeBlocks passes over other languages, such as the command that runs the tests.
func codeBlocks(answer []byte, language string) []string {
	byLabel := map[bool][]string{}
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(answer)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if block, ok := node.(*ast.FencedCodeBlock); ok && entering {
			// A label may be shorter or longer, as py and golang are.
			if label := strings.ToLower(string(block.Language(answer))); strings.HasPrefix(label, language) || strings.HasPrefix(language, label) {
				byLabel[label != ""] = append(byLabel[label != ""], string(block.Lines().Value(answer)))
			}
		}
		return ast.WalkContinue, nil
	})
	if labelled := byLabel[true]; len(labelled) > 0 {
		return labelled
	}
	return byLabel[false]
}

// loops reports whether text ends in one piece over and over.
func loops(text string) bool {
	const leastTimes, leastBytes, longestPiece = 4, 300, 1000
	for piece := 1; piece <= longestPiece; piece++ {
		if n := max(leastTimes*piece, leastBytes); n <= len(text) && text[len(text)-n:len(text)-piece] == text[len(text)-n+piece:] {
			return true
		}
	}
	return false
}
