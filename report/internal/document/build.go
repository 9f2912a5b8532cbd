package document

import (
	"fmt"
	"slices"
)

// Add appends a section, unless it has nothing to show.
func (d *Document) Add(id, title string, blocks ...Block) {
	if blocks = Filled(blocks); len(blocks) > 0 {
		d.Sections = append(d.Sections, Section{ID: id, Title: title, Blocks: blocks})
	}
}

// Filled removes the blocks that have nothing to show.
func Filled(blocks []Block) []Block {
	return slices.DeleteFunc(blocks, func(b Block) bool {
		return b.Heading == "" && len(b.Paragraph) == 0 && len(b.List) == 0 && b.Table == nil && b.Listing == nil &&
			b.Fold == nil && b.Chart == nil && len(b.Figures) == 0
	})
}

// Join joins spans, lines and plain values.
func Join(parts ...any) Line {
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

// Code is a span in a fixed font.
func Code(text string) Span { return Span{Text: text, Code: true} }

// Link is a span that leads to a file.
func Link(text, file string) Span { return Span{Text: text, File: file} }

// Paragraph is a block of one line.
func Paragraph(parts ...any) Block { return Block{Paragraph: Join(parts...)} }

// TableOf is empty without rows, and leaves out each empty column.
func TableOf(rows [][]Line, head ...string) Block {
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

// Row makes a cell of each value.
func Row(cells ...any) []Line {
	lines := make([]Line, len(cells))
	for i, cell := range cells {
		lines[i] = Join(cell)
	}
	return lines
}

// Folded is empty if its blocks are.
func Folded(title string, blocks ...Block) Block {
	if blocks = Filled(blocks); len(blocks) == 0 {
		return Block{}
	}
	return Block{Fold: &Fold{Title: title, Blocks: blocks}}
}

// Clause is nothing if its fact is missing.
func Clause(before string, fact Span, after string) Line {
	if fact.Text == "" {
		return nil
	}
	return Join(before, fact, after)
}
