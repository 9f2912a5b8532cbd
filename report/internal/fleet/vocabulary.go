package fleet

import "github.com/fleetproof/fleetproof/report/internal/document"

// Nearly every line here builds a document, so its parts have short names.
//
//nolint:revive // package document describes each
type (
	Document = document.Document
	Block    = document.Block
	Line     = document.Line
	Span     = document.Span
	Listing  = document.Listing
	Tone     = document.Tone
)

// The tones.
const (
	Good    = document.Good
	Bad     = document.Bad
	Unknown = document.Unknown
	Neutral = document.Neutral
)

var (
	line      = document.Join
	code      = document.Code
	link      = document.Link
	paragraph = document.Paragraph
	table     = document.TableOf
	row       = document.Row
	fold      = document.Folded
	clause    = document.Clause
)
