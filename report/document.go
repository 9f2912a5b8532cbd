// Package report turns a run's records into goals, a story and packet text.
// Its functions are pure: they read no file and no clock.
package report

import (
	"fmt"
	"slices"
)

// A Document is text as values, rendered both as Markdown and as a page.
// No string in it is markup.
type Document struct {
	Title    string    `json:"title"`
	Sections []Section `json:"sections"`
}

// A Section is a titled run of blocks.
type Section struct {
	ID     string  `json:"id"`
	Title  string  `json:"title"`
	Blocks []Block `json:"blocks"`
}

// A Block has exactly one of its parts set.
type Block struct {
	Heading   string   `json:"heading,omitempty"`
	Paragraph Line     `json:"paragraph,omitempty"`
	List      []Line   `json:"list,omitempty"`
	Table     *Table   `json:"table,omitempty"`
	Listing   *Listing `json:"listing,omitempty"`
	Fold      *Fold    `json:"fold,omitempty"`
	Chart     *Chart   `json:"chart,omitempty"` // only pages draw it
}

// A Table has one cell in each row for each column of Head.
type Table struct {
	Head []string `json:"head"`
	Rows [][]Line `json:"rows"`
}

// A Listing is preformatted text.
type Listing struct {
	Language string  `json:"language"`
	Text     string  `json:"text"`
	Tokens   []Token `json:"tokens,omitempty"` // instead of Text; only pages draw them
}

// A Token is a stretch of source. Its class is keyword, string, comment or empty.
type Token struct {
	Class string `json:"class,omitempty"`
	Text  string `json:"text"`
}

// A Fold is detail that a page shows on request.
type Fold struct {
	Title  string  `json:"title"`
	Blocks []Block `json:"blocks"`
}

// A Line is a sentence or a table cell.
type Line []Span

// A Span is a piece of text.
type Span struct {
	Text   string  `json:"text"`
	Code   bool    `json:"code,omitempty"`
	File   string  `json:"file,omitempty"` // the file of the run folder that it links to
	Tone   Tone    `json:"tone,omitempty"`
	Extent *Extent `json:"extent,omitempty"` // only pages draw it
	// Strong marks a headline.
	Strong bool `json:"strong,omitempty"`
}

// An Extent is a stretch of a timeline, in percent.
type Extent struct {
	From  float64 `json:"from"`
	Width float64 `json:"width"`
}

// A Tone marks a span as a status. The text alone must already say the same.
type Tone string

// The tones.
const (
	Good    Tone = "good"
	Bad     Tone = "bad"
	Unknown Tone = "unknown"
	Neutral Tone = "neutral"
)

// String returns the line's plain text.
func (l Line) String() string {
	var text []byte
	for _, span := range l {
		text = append(text, span.Text...)
	}
	return string(text)
}

// Cites lists the files that the document links to.
func (d Document) Cites() []string {
	var files []string
	for _, section := range d.Sections {
		for _, l := range linesOf(section.Blocks) {
			for _, span := range l {
				if span.File != "" {
					files = append(files, span.File)
				}
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func linesOf(blocks []Block) []Line {
	var lines []Line
	for _, block := range blocks {
		lines = append(append(lines, block.Paragraph), block.List...)
		if block.Table != nil {
			lines = append(lines, slices.Concat(block.Table.Rows...)...)
		}
		if block.Fold != nil {
			lines = append(lines, linesOf(block.Fold.Blocks)...)
		}
	}
	return lines
}

// add appends a section, unless it has nothing to show.
func (d *Document) add(id, title string, blocks ...Block) {
	if blocks = filled(blocks); len(blocks) > 0 {
		d.Sections = append(d.Sections, Section{ID: id, Title: title, Blocks: blocks})
	}
}

func filled(blocks []Block) []Block {
	return slices.DeleteFunc(blocks, func(b Block) bool {
		return b.Heading == "" && len(b.Paragraph) == 0 && len(b.List) == 0 && b.Table == nil && b.Listing == nil && b.Fold == nil && b.Chart == nil
	})
}

// line joins spans, lines and plain values.
func line(parts ...any) Line {
	var joined Line
	for _, part := range parts {
		switch part := part.(type) {
		case Span:
			joined = append(joined, part)
		case Line:
			joined = append(joined, part...)
		default:
			joined = append(joined, Span{Text: fmt.Sprint(part)})
		}
	}
	// Fewer spans make a page quicker to render.
	merged := joined[:0]
	for _, span := range joined {
		if last := len(merged) - 1; last >= 0 && span.plain() && merged[last].plain() {
			merged[last].Text += span.Text
		} else if span.Text != "" {
			merged = append(merged, span)
		}
	}
	return merged
}

func (s Span) plain() bool { return s == Span{Text: s.Text} }

func code(text string) Span { return Span{Text: text, Code: true} }

func link(text, file string) Span { return Span{Text: text, File: file} }

func paragraph(parts ...any) Block { return Block{Paragraph: line(parts...)} }

func table(rows [][]Line, head ...string) Block {
	if len(rows) == 0 {
		return Block{}
	}
	// Records differ in what they hold, and a column with nothing in it is only in the way.
	for i := len(head) - 1; i >= 0; i-- {
		if !slices.ContainsFunc(rows, func(cells []Line) bool { return len(cells[i]) > 0 }) {
			head = slices.Delete(slices.Clone(head), i, i+1)
			for r := range rows {
				rows[r] = slices.Delete(rows[r], i, i+1)
			}
		}
	}
	return Block{Table: &Table{Head: head, Rows: rows}}
}

func row(cells ...any) []Line {
	lines := make([]Line, len(cells))
	for i, cell := range cells {
		lines[i] = line(cell)
	}
	return lines
}

func fold(title string, blocks ...Block) Block {
	if blocks = filled(blocks); len(blocks) == 0 {
		return Block{}
	}
	return Block{Fold: &Fold{Title: title, Blocks: blocks}}
}

// Relink replaces the file of every link, in place, by where a reader will find it.
func (d Document) Relink(address func(file string) string) {
	for _, section := range d.Sections {
		for _, l := range linesOf(section.Blocks) {
			for i := range l {
				if l[i].File != "" {
					l[i].File = address(l[i].File)
				}
			}
		}
	}
}
