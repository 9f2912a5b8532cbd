package focus

import (
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// Evidence is the code that ran in calls which both commits got. It is safe for concurrent use.
type Evidence struct {
	mu      sync.Mutex
	differs map[adapter.Block]bool // has each block that ran; true if it did so in a function or route whose results differ
	ranBy   map[string][]adapter.Block
}

// Note takes the blocks that the compared calls of one function or route ran.
func (e *Evidence) Note(symbol string, blocks []adapter.Block, differs bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.differs == nil {
		e.differs, e.ranBy = map[adapter.Block]bool{}, map[string][]adapter.Block{}
	}
	e.ranBy[symbol] = append(e.ranBy[symbol], blocks...)
	for _, block := range blocks {
		e.differs[block] = e.differs[block] || differs
	}
}

func (e *Evidence) over(file string, first, last int) (ran, differs bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for block, differed := range e.differs {
		if block.File == file && block.First <= last && first <= block.Last {
			ran, differs = true, differs || differed
		}
	}
	return ran, differs
}

// Kept reports whether compared calls ran a line, and nothing that they showed has changed.
func (e *Evidence) Kept(file string, line int) bool {
	ran, differs := e.over(file, line, line)
	return ran && !differs
}

// Uncompared returns the first changed line of an edit that no compared call ran, or 0. blocks are all of its file's.
// What is new has nothing to be compared with, and an import shows in the functions that use it.
func (f *Focus) Uncompared(edit *Edit, blocks []adapter.Block) int {
	ran := func(e *Edit) bool {
		ran, _ := f.over(e.File, e.First, e.Last)
		return ran
	}
	switch {
	case edit.Added || edit.Kind == adapter.KindImport:
		return 0
	case !ran(edit) && !slices.ContainsFunc(f.users[edit], ran):
		return edit.Line()
	}
	for _, line := range edit.Lines {
		isStatement := slices.ContainsFunc(blocks, func(b adapter.Block) bool { return b.First <= line && line <= b.Last })
		if edit.Kind == adapter.KindFunction && isStatement && !ran(&Edit{File: edit.File, First: line, Last: line}) {
			return line
		}
	}
	return 0
}

// RunBy returns the first edit that the compared calls of a function or a route ran, or nil.
func (f *Focus) RunBy(symbol string) *Edit {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, block := range f.ranBy[symbol] {
		if edit := f.EditAt(block.File, block.First, block.First); edit != nil {
			return edit
		}
	}
	return nil
}
