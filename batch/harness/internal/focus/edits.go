package focus

import (
	"slices"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// An Edit is what a change did to one function or other declaration of the head.
type Edit struct {
	File, Name, Kind string
	First, Last      int
	Lines            []int // those that are new or differ; none if lines were only taken out
	Added            bool  // the base has nothing of this name in the file
}

// Line is the one to point a reader to.
func (e *Edit) Line() int {
	if len(e.Lines) > 0 {
		return e.Lines[0]
	}
	return e.First
}

// piecesOf divides a file into its declarations.
func piecesOf(lines []adapter.CodeLine) (pieces [][]adapter.CodeLine) {
	for i, line := range lines {
		if i == 0 || line.Name != lines[i-1].Name || line.Kind != lines[i-1].Kind {
			pieces = append(pieces, nil)
		}
		pieces[len(pieces)-1] = append(pieces[len(pieces)-1], line)
	}
	return pieces
}

func textOf(piece []adapter.CodeLine) string {
	var text strings.Builder
	for _, line := range piece {
		text.WriteString(line.Tokens)
	}
	return text.String()
}

// editsIn compares a file declaration by declaration, so that one which only moved or was wrapped otherwise is no edit.
// gone are the declarations that the head lacks.
func editsIn(file string, base, head []adapter.CodeLine) (edits []*Edit, gone []adapter.CodeLine) {
	older := piecesOf(base)
	take := func(piece []adapter.CodeLine, alike func(old []adapter.CodeLine) bool) (old []adapter.CodeLine) {
		if at := slices.IndexFunc(older, func(old []adapter.CodeLine) bool { return old[0].Name == piece[0].Name && alike(old) }); at >= 0 {
			old = older[at]
			older = slices.Delete(older, at, at+1)
		}
		return old
	}
	changed := slices.DeleteFunc(piecesOf(head), func(piece []adapter.CodeLine) bool {
		return take(piece, func(old []adapter.CodeLine) bool { return textOf(old) == textOf(piece) }) != nil
	})
	for _, piece := range changed {
		old := take(piece, func([]adapter.CodeLine) bool { return true })
		edits = append(edits, &Edit{
			File: file, Name: piece[0].Name, Kind: piece[0].Kind, First: piece[0].Number, Last: piece[len(piece)-1].Number,
			Lines: newLines(old, piece), Added: old == nil && (piece[0].Name != "" || len(base) == 0),
		})
	}
	for _, old := range older {
		gone = append(gone, old[0])
	}
	return edits, gone
}

func newLines(old, piece []adapter.CodeLine) (numbers []int) {
	const pastSurrogates = 0x10000 // the library compares letters, so each distinct line becomes one
	letters := map[string]rune{}
	spell := func(lines []adapter.CodeLine) (text []rune) {
		for _, line := range lines {
			if letters[line.Tokens] == 0 {
				letters[line.Tokens] = pastSurrogates + rune(len(letters))
			}
			text = append(text, letters[line.Tokens])
		}
		return text
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // the result must not depend on the machine's speed
	for _, part := range differ.DiffMainRunes(spell(old), spell(piece), false) {
		for range part.Text {
			if part.Type == diffmatchpatch.DiffInsert {
				numbers = append(numbers, piece[0].Number)
			}
			if part.Type != diffmatchpatch.DiffDelete {
				piece = piece[1:]
			}
		}
	}
	return numbers
}
