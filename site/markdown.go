package site

import (
	"net/url"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Raw HTML is left out, which is goldmark's default.
var markdown = goldmark.New(goldmark.WithExtensions(extension.Table))

// renderMarkdown renders an untrusted file. A link stays one only if address
// knows its target, and an image becomes its text, so a page loads nothing from elsewhere.
func renderMarkdown(source []byte, address func(target string) string) (string, error) {
	document := markdown.Parser().Parse(text.NewReader(source))
	var unwrap []ast.Node
	err := ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			node.Level = max(node.Level, 2) // the page has its own first heading
		case *ast.Image:
			unwrap = append(unwrap, node)
		case *ast.AutoLink:
			node.AppendChild(node, ast.NewString(node.Label(source)))
			unwrap = append(unwrap, node)
			return ast.WalkSkipChildren, nil
		case *ast.Link:
			target, _ := url.PathUnescape(string(node.Destination)) // a bad escape is no known file
			if node.Destination = []byte(address(target)); len(node.Destination) == 0 {
				unwrap = append(unwrap, node)
			}
		}
		return ast.WalkContinue, nil
	})
	if err != nil {
		return "", err
	}
	for _, node := range unwrap {
		for node.HasChildren() {
			node.Parent().InsertBefore(node.Parent(), node, node.FirstChild())
		}
		node.Parent().RemoveChild(node.Parent(), node)
	}
	var html strings.Builder
	err = markdown.Renderer().Render(&html, source, document)
	return html.String(), err
}
