// Package document is text as values, which is rendered both as Markdown and as a page.
package document

import "slices"

// A Document is text as values, rendered both as Markdown and as a page.
// No string in it is markup.
type Document struct {
	Title    string    `json:"title"`
	Sections []Section `json:"sections"`
	// Keywords find its page in a search, beside its title.
	Keywords string `json:"-"`
}

// A Section is a titled run of blocks.
type Section struct {
	ID     string  `json:"id"`
	Title  string  `json:"title"`
	Blocks []Block `json:"blocks"`
	// Folded means that a page shows it on request.
	Folded bool `json:"folded,omitempty"`
}

// A Block has exactly one of its parts set.
type Block struct {
	Heading   string   `json:"heading,omitempty"`
	Paragraph Line     `json:"paragraph,omitempty"`
	List      []Line   `json:"list,omitempty"`
	Table     *Table   `json:"table,omitempty"`
	Listing   *Listing `json:"listing,omitempty"`
	Fold      *Fold    `json:"fold,omitempty"`
	Chart     *Chart   `json:"chart,omitempty"`   // only pages draw it
	Figures   []Figure `json:"figures,omitempty"` // only pages draw them
}

// A Table has one cell in each row for each column of Head.
type Table struct {
	Head []string `json:"head"`
	Rows [][]Line `json:"rows"`
	// Compact means that its cells are short, so it stays a table on a phone.
	Compact bool `json:"compact,omitempty"`
	// Pages is set if a site has split it. The address of each further page is Stem, the page's number and an extension.
	Pages int    `json:"pages,omitempty"`
	Stem  string `json:"stem,omitempty"`
	Total int    `json:"total,omitempty"` // rows on all pages
	// HTML takes the place of Rows if a site has drawn them already.
	HTML string `json:"html,omitempty"`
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
	// Spark is drawn on a page in place of the text.
	Spark *Spark `json:"spark,omitempty"`
	// Order is a number by which a page sorts the span's cell.
	Order string `json:"order,omitempty"`
	// Section is the id of the section that tells what File holds. On a page, the link leads there.
	Section string `json:"-"`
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
		for _, l := range LinesOf(section.Blocks) {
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

// LinesOf returns every line of some blocks. They share their spans with the blocks.
func LinesOf(blocks []Block) []Line {
	var lines []Line
	for _, block := range blocks {
		lines = append(append(lines, block.Paragraph), block.List...)
		if block.Table != nil {
			lines = append(lines, slices.Concat(block.Table.Rows...)...)
		}
		for _, figure := range block.Figures {
			lines = append(lines, figure.Label, figure.Change, figure.Note)
		}
		if block.Fold != nil {
			lines = append(lines, LinesOf(block.Fold.Blocks)...)
		}
	}
	return lines
}

// Relink replaces the file of every link, in place, by where a reader will find it.
func (d Document) Relink(address func(file string) string) {
	for _, section := range d.Sections {
		for _, l := range LinesOf(section.Blocks) {
			for i := range l {
				if l[i].File != "" {
					l[i].File = address(l[i].File)
				}
			}
		}
	}
}
