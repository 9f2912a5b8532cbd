package site

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A lower number takes precedence, and goldmark's own renderer has 1000.
var markdown = goldmark.New(goldmark.WithExtensions(extension.Table),
	goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(verbatim{}, 100))))

// renderMarkdown renders an untrusted file. A link stays one only if address gives its target a place.
// An image becomes such a link, so a page loads nothing from elsewhere. With keepTargets, any other link shows its target as text.
func renderMarkdown(source []byte, address func(target string) string, keepTargets bool) (string, error) {
	source = bytes.TrimPrefix(source, []byte("\uFEFF"))
	document := markdown.Parser().Parse(text.NewReader(source))
	targets := map[ast.Node]string{}
	var links []ast.Node
	err := ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			node.Level = max(node.Level, 2) // the page has its own first heading
		case *tables.Table:
			labelCells(node, source)
		case *ast.Image:
			links, targets[node] = append(links, node), string(node.Destination)
		case *ast.Link:
			links, targets[node] = append(links, node), string(node.Destination)
		case *ast.AutoLink:
			if links, targets[node] = append(links, node), string(node.URL(source)); node.AutoLinkType == ast.AutoLinkEmail {
				targets[node] = "mailto:" + targets[node]
			}
			node.AppendChild(node, ast.NewString(node.Label(source)))
			return ast.WalkSkipChildren, nil
		}
		return ast.WalkContinue, nil
	})
	if err != nil {
		return "", err
	}
	for _, node := range links {
		relink(node, targets[node], address(targets[node]), keepTargets)
	}
	var html strings.Builder
	err = markdown.Renderer().Render(&html, source, document)
	return html.String(), err
}

// relink puts a link to an address, or else plain text, in the place of a link or an image.
func relink(node ast.Node, target, address string, keepTarget bool) {
	parent := node.Parent()
	if _, nested := parent.(*ast.Link); address != "" && !nested {
		link := ast.NewLink()
		link.Destination = []byte(address)
		for node.HasChildren() {
			link.AppendChild(link, node.FirstChild())
		}
		if !link.HasChildren() {
			link.AppendChild(link, ast.NewString([]byte(target)))
		}
		parent.ReplaceChild(parent, node, link)
		return
	}
	for node.HasChildren() {
		parent.InsertBefore(parent, node, node.FirstChild())
	}
	if keepTarget && address == "" && target != "" && node.Kind() != ast.KindAutoLink {
		parent.InsertBefore(parent, node, ast.NewString([]byte(" ("+target+")")))
	}
	parent.RemoveChild(parent, node)
}

// webAddress lets a write-up link to the web and to mail. The site has none of the files beside it.
func webAddress(target string) string {
	if parsed, err := url.Parse(target); err != nil || !slices.Contains([]string{"http", "https", "mailto"}, parsed.Scheme) {
		return ""
	}
	return target
}

// labelCells lets a phone show each row of a wide table as a card, as on the other pages.
func labelCells(table *tables.Table, source []byte) {
	head := table.FirstChild()
	if head.ChildCount() <= 2 {
		return
	}
	table.SetAttributeString("class", []byte("wide"))
	for row := head.NextSibling(); row != nil; row = row.NextSibling() {
		title := head.FirstChild().NextSibling()
		for cell := row.FirstChild().NextSibling(); cell != nil && title != nil; cell, title = cell.NextSibling(), title.NextSibling() {
			cell.SetAttributeString("data-label", title.Lines().Value(source))
		}
	}
}

// titleOf takes the first heading off a file that starts with one.
func titleOf(source []byte) (title string, rest []byte) {
	first, rest, _ := bytes.Cut(source, []byte("\n"))
	heading, found := bytes.CutPrefix(first, []byte("# "))
	if !found {
		return "", source
	}
	return string(util.UnescapePunctuations(bytes.TrimSpace(heading))), rest
}

// verbatim renders code as the theme does, and raw HTML as the text that it is.
type verbatim struct{}

func (verbatim) RegisterFuncs(register renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindHTMLBlock, ast.KindCodeBlock, ast.KindFencedCodeBlock} {
		register.Register(kind, renderListing)
	}
	register.Register(ast.KindRawHTML, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (status ast.WalkStatus, err error) {
		if entering {
			_, err = w.Write(util.EscapeHTML(node.(*ast.RawHTML).Segments.Value(source)))
		}
		return ast.WalkSkipChildren, err
	})
}

func renderListing(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	content, isDiff := node.Lines().Value(source), false
	switch node := node.(type) {
	case *ast.HTMLBlock:
		if node.HasClosure() {
			content = append(content, node.ClosureLine.Value(source)...)
		}
	case *ast.FencedCodeBlock:
		isDiff = string(node.Language(source)) == "diff"
	}
	fmt.Fprint(w, `<pre tabindex="0"><code>`)
	for line := range bytes.Lines(content) {
		if class := map[byte]string{'+': "added", '-': "removed", '@': "muted"}[line[0]]; isDiff && class != "" {
			fmt.Fprintf(w, `<span class="%s">%s</span>`, class, util.EscapeHTML(line))
		} else {
			fmt.Fprintf(w, "%s", util.EscapeHTML(line))
		}
	}
	_, err := fmt.Fprintln(w, "</code></pre>")
	return ast.WalkContinue, err
}
