package release

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// Edits are new contents by file. Nil removes one.
type Edits = map[string][]byte

// TestsOver returns the edits that give one release the tests of another.
func TestsOver(library adapter.Library, to, from adapter.Release) (Edits, error) {
	d := &Diff{Old: to, New: from, library: library}
	_, err := d.findFiles()
	edits := Edits{}
	for _, file := range d.files {
		if library.Role(file) != adapter.Code {
			edits[file] = content(from, file)
		}
	}
	return edits, err
}

// Revert returns the edits that put the older text of some edited pieces back into the newer release,
// with the imports and helpers of theirs that it has dropped.
func (d *Diff) Revert(pieces []*Piece) Edits {
	s, restored := splices{}, map[*Piece]bool{}
	for _, p := range pieces {
		needed := mentioned([]*Piece{p.Was}, where(d.Gone, func(gone *Piece) bool {
			return gone.Package == p.Package && !gone.InTest && gone.Kind != adapter.KindImport && !restored[gone]
		}))
		text := p.Was.Text
		var apart []*Piece
		for _, helper := range needed {
			// A method may have to stand within its class.
			if restored[helper] = true; helper.owner() == p.owner() && p.Kind == adapter.KindFunction {
				text += "\n" + helper.Keyword + helper.Text
			} else {
				apart = append(apart, helper)
			}
		}
		s[p.File] = append(s[p.File], splice{p.Start, p.End, text})
		s.add(p.File, append(needed, p.Was), apart, d.older, d.Pieces)
	}
	for _, p := range d.strandedImports(pieces, slices.Collect(maps.Keys(restored))) {
		s[p.File] = append(s[p.File], splice{p.Start, p.End, p.Unused})
	}
	return s.apply(d.New)
}

// Entangled adds to some edited pieces those without which their older text cannot compile in the newer release:
// the functions that it calls by an older signature, and the other callers of those.
func (d *Diff) Entangled(pieces []*Piece) []*Piece {
	all, edited := slices.Clone(pieces), d.Edited()
	resigned := func(p *Piece) bool {
		return p.Kind == adapter.KindFunction && !slices.Equal(p.Promises, p.Was.Promises)
	}
	calls := func(caller, callee *Piece) bool {
		return caller.Package == callee.Package && resigned(callee) && slices.Contains(namesIn(caller.Was.Text), callee.shortName())
	}
	for i := 0; i < len(all); i++ {
		all = append(all, where(edited, func(p *Piece) bool { return (calls(all[i], p) || calls(p, all[i])) && !slices.Contains(all, p) })...)
	}
	return all
}

// strandedImports returns the imports that only the newer text of some reverted pieces uses.
func (d *Diff) strandedImports(reverted, restored []*Piece) []*Piece {
	return where(where(d.Pieces, func(p *Piece) bool { return p.Unused != "" }), func(imported *Piece) bool {
		use := regexp.MustCompile(`\b` + regexp.QuoteMeta(imported.Name) + `\.\pL`)
		uses := func(p *Piece) bool { return use.MatchString(p.Text) }
		inFile := func(p *Piece) bool { return p.File == imported.File && p.Kind != adapter.KindImport }
		if !slices.ContainsFunc(where(reverted, inFile), uses) || slices.ContainsFunc(restored, uses) {
			return false
		}
		return !slices.ContainsFunc(where(d.Pieces, inFile), func(p *Piece) bool {
			if slices.Contains(reverted, p) {
				p = p.Was
			}
			return uses(p)
		})
	})
}

// Borrow returns the edits that give the older release the new constants, variables and types that some tests
// name, and their names. The older code refers to none of them, so it behaves as it did.
func (d *Diff) Borrow(tests []Test) (Edits, []string) {
	var start []*Piece
	for _, test := range tests {
		start = append(append(start, test.Piece), test.Support...)
	}
	s := splices{}
	var names []string
	for _, p := range mentioned(start, where(d.Pieces, func(p *Piece) bool {
		return p.Changed && p.Was == nil && !p.InTest && p.Kind == adapter.KindData && !strings.Contains(p.Name, ".") && content(d.Old, p.File) != nil
	})) {
		names = append(names, p.FullName())
		s.add(p.File, []*Piece{p}, []*Piece{p}, d.Pieces, d.older)
	}
	return s.apply(d.Old), names
}

type splice struct {
	start, end int // past the file's end to append
	text       string
}

type splices map[string][]splice

// add appends pieces to a file, and gives it the imports that users had in their own files. from and to are the two releases' pieces.
func (s splices) add(file string, users, pieces, from, to []*Piece) {
	insert := func(at int, p *Piece) {
		if one := (splice{at, at, "\n" + p.Keyword + p.Text + "\n"}); !slices.Contains(s[file], one) {
			s[file] = append(s[file], one)
		}
	}
	for _, p := range pieces {
		insert(math.MaxInt, p)
	}
	present := where(to, func(p *Piece) bool { return p.File == file })
	first := slices.IndexFunc(present, func(p *Piece) bool { return p.Kind == adapter.KindImport && p.Imports == "" })
	if first < 0 {
		return
	}
	for _, p := range mentioned(users, where(from, func(p *Piece) bool {
		return p.Kind == adapter.KindImport && slices.ContainsFunc(users, func(user *Piece) bool { return user.File == p.File }) &&
			!slices.ContainsFunc(present, func(has *Piece) bool { return has.Name == p.Name })
	})) {
		insert(present[first].Start, p)
	}
}

func (s splices) apply(r adapter.Release) Edits {
	edits := Edits{}
	for file, all := range s {
		text := content(r, file)
		slices.SortStableFunc(all, func(a, b splice) int { return cmp.Or(cmp.Compare(b.start, a.start), cmp.Compare(b.end, a.end)) })
		size := len(text)
		for _, one := range all {
			text = slices.Concat(text[:min(one.start, size)], []byte(one.text), text[min(one.end, size):])
		}
		edits[file] = text
	}
	return edits
}
