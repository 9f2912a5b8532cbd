package document

import (
	"path"

	"github.com/fleetproof/fleetproof/runs"
)

// MarkWithheld says, in place, which of the files that a document names or offers are not published.
// Other links to such a file only cite it, and stay unmarked.
func (d Document) MarkWithheld(withheld func(file string) bool) {
	for _, section := range d.Sections {
		markWithheld(section.Blocks, withheld)
	}
}

func markWithheld(blocks []Block, withheld func(file string) bool) {
	mark := func(l *Line) {
		var marked Line
		for _, span := range *l {
			marked = append(marked, span)
			name := path.Base(span.File)
			if offered := name == runs.PatchFile.Name ||
				name == runs.PacketTextFile.Name; (offered || span.Text == span.File) && withheld(span.File) {
				marked = append(marked, Span{Text: " "}, Span{Text: "withheld", Tone: Neutral})
			}
		}
		*l = marked
	}
	markAll := func(lines []Line) {
		for i := range lines {
			mark(&lines[i])
		}
	}
	for i, block := range blocks {
		mark(&blocks[i].Paragraph)
		markAll(block.List)
		if block.Table != nil {
			for _, cells := range block.Table.Rows {
				markAll(cells)
			}
		}
		if block.Fold != nil {
			markWithheld(block.Fold.Blocks, withheld)
		}
	}
}
