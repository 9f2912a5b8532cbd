package site

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report"
)

// A row is about a kilobyte, and a page has a few tables, so this keeps a page under 500 KB.
const rowsOnAPage = 100

// queueSplit queues a document whose links are final. Each long table keeps its first rows, and has the others on pages beside it.
func (p *press) queueSplit(address string, to target, layout string, document report.Document, data params) {
	s := splitter{press: p, address: address, to: to, title: document.Title, current: data.Current}
	for _, d := range []*report.Document{data.Answers, &document} {
		for i := 0; d != nil && i < len(d.Sections); i++ {
			s.section = d.Sections[i]
			d.Sections[i].Blocks = s.split(s.section.Blocks)
		}
	}
	data.Story = &document
	p.queue(address, to, document.Title, layout, data)
}

// A splitter goes through the blocks of one page.
type splitter struct {
	*press
	address, title, current string
	to                      target
	section                 report.Section
	tables                  int // that it has split
}

func (s *splitter) split(blocks []report.Block) (kept []report.Block) {
	for _, block := range blocks {
		if len(block.List) > rowsOnAPage {
			block = report.Block{Table: tableOf(s.section.Title, block.List)}
		}
		kept = append(kept, block)
		switch {
		case block.Fold != nil:
			block.Fold.Blocks = s.split(block.Fold.Blocks)
		case block.Chart != nil && s.Theme == "": // only a user's layout may draw them, and Hugo is slow to read them
			block.Chart.Bars = nil
		case block.Table != nil && len(block.Table.Rows) > rowsOnAPage:
			kept = append(kept, s.splitTable(block.Table))
		}
		if block.Table != nil {
			s.draw(block.Table)
		}
	}
	return kept
}

func (s *splitter) draw(table *report.Table) {
	if s.Theme == "" {
		drawRows(table)
	}
}

func tableOf(title string, list []report.Line) *report.Table {
	table := &report.Table{Head: []string{title}}
	for _, item := range list {
		table.Rows = append(table.Rows, []report.Line{item})
	}
	return table
}

// splitTable returns the links to the table's pages. They are a plain paragraph, so that any theme shows them.
func (s *splitter) splitTable(table *report.Table) report.Block {
	s.tables++
	first, parts := path.Base(s.address), slices.Collect(slices.Chunk(table.Rows, rowsOnAPage))
	// No slug has a dot, so these names are free.
	stem := fmt.Sprintf("%s.table-%d.", strings.TrimSuffix(first, ".html"), s.tables)
	names := []string{first + "#" + s.section.ID}
	for i := range parts[1:] {
		names = append(names, fmt.Sprint(stem, i+2, ".html"))
	}
	for i := 1; i < len(parts); i++ {
		rest := report.Document{Title: fmt.Sprintf("%s, page %d", s.title, i+1)}
		further := &report.Table{Head: table.Head, Rows: parts[i], Compact: table.Compact}
		rest.Add(continuedRows, s.section.Title, report.Block{Table: further}, pageLinks(names, i))
		s.draw(further)
		s.queue(path.Join(path.Dir(s.address), names[i]), target{s.to.folder, path.Join(path.Dir(s.to.name), names[i]), true}, rest.Title, "story",
			params{Story: &rest, Current: s.current, Parent: &parent{Title: s.title, Page: names[0]}})
	}
	table.Total, table.Pages, table.Stem, table.Rows = len(table.Rows), len(parts), stem, parts[0]
	return pageLinks(names, 0)
}

func pageLinks(names []string, current int) report.Block {
	links := report.Line{{Text: fmt.Sprintf("Page %d of %d. Go to page", current+1, len(names))}}
	for i, name := range names {
		if i != current {
			links = append(links, report.Span{Text: " "}, report.Span{Text: fmt.Sprint(i + 1), File: name})
		}
	}
	return report.Block{Paragraph: links}
}

// continuedRows is the id of the one section on a further page of a table.
const continuedRows = "continued"

// rowsScript hands the rows of a further page to tables.js, which sorts and filters all pages as one.
// It is a script because a page that is opened from disk cannot fetch another.
func rowsScript(page []byte) []byte {
	_, rows, _ := bytes.Cut(page, []byte("<tbody>"))
	rows, _, _ = bytes.Cut(rows, []byte("</tbody>"))
	script := bytes.NewBufferString("document.currentScript.rows = ")
	encoder := json.NewEncoder(script)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(string(rows)) // any string can be encoded
	return script.Bytes()
}
