package document

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"
)

// Markdown renders the document for the file at the given path in the run
// folder, which decides where its links point. All text stays text.
func (d Document) Markdown(file string) []byte {
	w := markdownWriter{toRoot: strings.Repeat("../", strings.Count(file, "/"))}
	fmt.Fprintf(&w, "# %s\n", escape(d.Title))
	for _, section := range d.Sections {
		fmt.Fprintf(&w, "\n## %s\n", escape(section.Title))
		w.blocks(section.Blocks)
	}
	return []byte(w.String())
}

type markdownWriter struct {
	strings.Builder
	toRoot string
}

func (w *markdownWriter) blocks(blocks []Block) {
	for _, block := range blocks {
		w.WriteString("\n")
		switch {
		case block.Heading != "":
			fmt.Fprintf(w, "### %s\n", escape(block.Heading))
		case block.Table != nil:
			w.table(block.Table)
		case block.Listing != nil:
			fence := fenceFor(block.Listing.Text, 3)
			fmt.Fprintf(w, "%s%s\n%s\n%[1]s\n", fence, block.Listing.Language, strings.TrimRight(block.Listing.Text, "\n"))
		case block.Fold != nil:
			fmt.Fprintf(w, "#### %s\n", escape(block.Fold.Title))
			w.blocks(block.Fold.Blocks)
		case len(block.List) > 0:
			for _, item := range block.List {
				fmt.Fprintf(w, "- %s\n", w.line(item, false))
			}
		default:
			fmt.Fprintf(w, "%s\n", w.line(block.Paragraph, false))
		}
	}
}

func (w *markdownWriter) table(t *Table) {
	fmt.Fprintf(w, "| %s |\n|%s\n", strings.Join(t.Head, " | "), strings.Repeat("---|", len(t.Head)))
	for _, cells := range t.Rows {
		for _, cell := range cells {
			fmt.Fprintf(w, "| %s ", w.line(cell, true))
		}
		w.WriteString("|\n")
	}
}

var (
	lineBreaks = regexp.MustCompile(`[\x00-\x1f\x7f]+`)
	listMarker = regexp.MustCompile(`^(\d*)([-+=]|[.)](?: |$))`)
	backticks  = regexp.MustCompile("`+")
)

func (w *markdownWriter) line(l Line, inTable bool) string {
	var rendered strings.Builder
	for i, span := range l {
		text := escape(span.Text)
		if span.Code {
			text = codeSpan(span.Text, inTable)
		}
		if span.Strong {
			text = "**" + text + "**"
		}
		if span.File != "" {
			target := &url.URL{Path: path.Join(w.toRoot, span.File)}
			text = fmt.Sprintf("[%s](<%s>)", text, target)
		}
		if rendered.WriteString(text); labelsSentence(span, l[i+1:]) {
			rendered.WriteString(":")
		}
	}
	text := strings.TrimSpace(rendered.String())
	if marker := listMarker.FindStringSubmatchIndex(text); marker != nil {
		return text[:marker[3]] + `\` + text[marker[3]:]
	}
	return text
}

var sentenceStart = regexp.MustCompile(`^ [A-Z]`)

// labelsSentence reports whether a span is a badge before a sentence. Markdown draws no badge, so the two would run together.
func labelsSentence(span Span, rest Line) bool {
	return span.Tone != "" && !strings.HasSuffix(span.Text, ".") && len(rest) > 0 && sentenceStart.MatchString(rest[0].Text)
}

// markup has the characters that mean something within a line of Markdown.
const markup = "\\`*_[]<>|&~#!$"

var escaper = func() *strings.Replacer {
	var pairs []string
	for _, c := range markup {
		pairs = append(pairs, string(c), `\`+string(c))
	}
	return strings.NewReplacer(pairs...)
}()

func escape(text string) string { return escaper.Replace(onOneLine(text)) }

// onOneLine looks first, since few texts have a break and the pattern is slow.
func onOneLine(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	return lineBreaks.ReplaceAllString(text, " ")
}

func codeSpan(text string, inTable bool) string {
	text = onOneLine(text)
	if inTable {
		text = strings.ReplaceAll(text, "|", `\|`)
	}
	fence := fenceFor(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// fenceFor returns more backticks than any run of them in text.
func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
