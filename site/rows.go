package site

import (
	"strings"

	"github.com/fleetproof/fleetproof/report"
)

// Most of a site's bytes are rows of tables, and Hugo takes ten times as long over a cell as the code here does.
// So rows come to the built-in theme as HTML, with the same bytes as its blocks.html and line.html would give.
// A user's theme gets them as data, since it may draw them otherwise.

// escaper escapes what Go's templates do, in text and in quoted attributes.
var escaper = strings.NewReplacer("\x00", "\uFFFD", `"`, "&#34;", "&", "&amp;", "'", "&#39;", "+", "&#43;", "<", "&lt;", ">", "&gt;")

// drawRows replaces a table's rows by their HTML. It leaves to the theme a table with a drawing, or with a link that needs escaping.
func drawRows(table *report.Table) {
	var html strings.Builder
	labelled := len(table.Head) > 2 && !table.Compact // on a phone, each row of such a table is a card
	for _, row := range table.Rows {
		html.WriteString("\n<tr>")
		for i, cell := range row {
			if html.WriteString("<td"); labelled && i > 0 {
				html.WriteString(` data-label="` + escaper.Replace(table.Head[i]) + `"`)
			}
			html.WriteString(">")
			for _, span := range cell {
				if span.Extent != nil || span.Spark != nil || strings.ContainsFunc(span.File, needsEscaping) {
					return
				}
				drawSpan(&html, span)
			}
			html.WriteString("</td>")
		}
		html.WriteString("</tr>")
	}
	table.Rows, table.HTML = nil, html.String()
}

// needsEscaping is true of a colon too, so no link that is drawn here can have a scheme.
func needsEscaping(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("/.-_#", r)
}

func drawSpan(html *strings.Builder, span report.Span) {
	write := func(parts ...string) {
		for _, part := range parts {
			html.WriteString(part)
		}
	}
	if span.File != "" {
		write(`<a href="`, span.File, `">`)
	}
	if span.Order != "" {
		write(`<data value="`, escaper.Replace(span.Order), `"></data>`)
	}
	switch text := escaper.Replace(span.Text); {
	case span.Tone != "":
		write(`<span class="tone `, escaper.Replace(string(span.Tone)), `">`, text, "</span>")
	case span.Strong:
		write(`<strong class="headline">`, text, "</strong> ")
	case span.Code:
		write("<code>", text, "</code>")
	default:
		write(text)
	}
	if span.File != "" {
		write("</a>")
	}
}
