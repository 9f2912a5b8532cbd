package report

import (
	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/words"
)

// A Document is text as values, rendered both as Markdown and as a page.
// No string in it is markup.
type Document = document.Document

// A Section is a titled run of blocks.
type Section = document.Section

// A Block has exactly one of its parts set.
type Block = document.Block

// A Table has one cell in each row for each column of Head.
type Table = document.Table

// A Listing is preformatted text.
type Listing = document.Listing

// A Token is a stretch of source. Its class is keyword, string, comment or empty.
type Token = document.Token

// A Fold is detail that a page shows on request.
type Fold = document.Fold

// A Line is a sentence or a table cell.
type Line = document.Line

// A Span is a piece of text.
type Span = document.Span

// An Extent is a stretch of a timeline, in percent.
type Extent = document.Extent

// A Tone marks a span as a status. The text alone must already say the same.
type Tone = document.Tone

// The tones.
const (
	Good    = document.Good
	Bad     = document.Bad
	Unknown = document.Unknown
	Neutral = document.Neutral
)

// A Chart is stacked bars, one stack for each day, placed in percent of the drawing.
type Chart = document.Chart

// A Bar is one part of a stack.
type Bar = document.Bar

// Count returns a number with its noun, such as "1 test" or "3 advisories".
func Count(n int, noun string) string {
	return words.Count(n, noun)
}

// ShortCommit abbreviates a commit id.
func ShortCommit(commit string) string {
	return words.ShortCommit(commit)
}
