// Package focus works out which code a change can affect, so that a check does no other work. It knows no language.
package focus

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A Diff is what differs between two commits.
type Diff struct {
	Files      []string // added, edited and removed
	Base, Head map[string][]adapter.CodeLine
	IsTest     func(file string) bool
	// Dependencies are the head's that the base lacks in that version, and Manifests are the files that list any.
	Dependencies []runs.Item
	Manifests    []string
}

// A Focus is the part of the head that a check looks at.
type Focus struct {
	Edits []*Edit
	// Others are changed files that are no code, no test, no document and no list of dependencies, such as templates.
	Others       []string
	TestsChanged bool
	TestData     bool // a file that tests may read has changed
	Dependencies []runs.Item
	// users are the functions that mention an edited declaration, which may be unchanged themselves.
	users map[*Edit][]*Edit
	// reshaped are the files in which more than functions and imports changed.
	reshaped []string
	Evidence
}

// New compares the two commits' code.
func New(diff Diff) *Focus {
	f := &Focus{Dependencies: diff.Dependencies, users: map[*Edit][]*Edit{}}
	for _, file := range diff.Files {
		base, wasCode := diff.Base[file]
		head, isCode := diff.Head[file]
		switch {
		case wasCode || isCode:
			edits, gone := editsIn(file, base, head)
			f.Edits = append(f.Edits, edits...)
			if unseen := slices.ContainsFunc(gone, func(old adapter.CodeLine) bool { return goesUnseen(old, diff.Base) }); unseen && len(head) > 0 {
				f.Edits = append(f.Edits, &Edit{File: file, Kind: adapter.KindData, First: head[0].Number, Last: head[0].Number})
			} else if unseen {
				f.Others = append(f.Others, file)
			}
		case diff.IsTest(file):
			f.TestsChanged = true
		case IsDocument(file) || slices.Contains(diff.Manifests, file) || followsManifest.MatchString(file) && len(diff.Dependencies) > 0,
			path.Ext(file) == ".sum":
		case testFolder.MatchString(file) || isTooling(file):
			f.TestData = f.TestData || !strings.HasPrefix(file, ".git")
		default:
			f.Others = append(f.Others, file)
		}
	}
	for _, edit := range f.Edits {
		if edit.Kind != adapter.KindFunction {
			f.users[edit] = usersOf(edit, diff.Head)
		}
		if edit.Kind == adapter.KindData && (!edit.Added || strings.Contains(edit.Name, ".")) {
			f.reshaped = append(f.reshaped, edit.File)
		}
	}
	return f
}

// goesUnseen reports whether a declaration can go without a change to any caller. That is so for a statement without a name,
// for a member of a type, and for a function that nothing names, such as a hook that a framework calls.
func goesUnseen(old adapter.CodeLine, base map[string][]adapter.CodeLine) bool {
	switch {
	case old.Kind == adapter.KindImport:
		return false
	case old.Name == "" || strings.Contains(old.Name, "."):
		return true
	}
	for _, lines := range base {
		if mentions(slices.DeleteFunc(slices.Clone(lines), func(line adapter.CodeLine) bool { return line.Name == old.Name }), []string{old.Name}) {
			return false
		}
	}
	return old.Kind == adapter.KindFunction
}

// usersOf looks in an import's file, and for anything else in its folder or, failing that, everywhere.
func usersOf(edit *Edit, code map[string][]adapter.CodeLine) (users []*Edit) {
	const mostElsewhere = 40 // a name such as "id" is everywhere
	names := strings.Fields(edit.Name[strings.LastIndex(edit.Name, ".")+1:])
	search := func(within func(file string) bool) {
		for _, file := range slices.Sorted(maps.Keys(code)) {
			if !within(file) {
				continue
			}
			for _, piece := range piecesOf(code[file]) {
				if piece[0].Kind == adapter.KindFunction && (len(names) == 0 || mentions(piece, names)) {
					users = append(users, &Edit{File: file, Name: piece[0].Name, First: piece[0].Number, Last: piece[len(piece)-1].Number})
				}
			}
		}
	}
	if edit.Kind == adapter.KindImport || len(names) == 0 {
		search(func(file string) bool { return file == edit.File })
	} else if search(func(file string) bool { return path.Dir(file) == path.Dir(edit.File) }); len(users) == 0 {
		search(func(string) bool { return true })
		users = users[:min(len(users), mostElsewhere)]
	}
	return users
}

// mentions also looks into texts, by which settings are often named.
func mentions(piece []adapter.CodeLine, names []string) bool {
	return slices.ContainsFunc(piece, func(line adapter.CodeLine) bool {
		return slices.ContainsFunc(strings.FieldsFunc(line.Tokens, func(c rune) bool { return strings.ContainsRune(` '"{}.`, c) }),
			func(word string) bool { return slices.Contains(names, word) })
	})
}

// Changed reports whether the change wrote a line.
func (f *Focus) Changed(file string, line int) bool {
	return slices.ContainsFunc(f.Edits, func(e *Edit) bool { return e.File == file && slices.Contains(e.Lines, line) })
}

// Affects reports whether some lines overlap an edited declaration, or a function that mentions one.
func (f *Focus) Affects(file string, first, last int) bool { return f.EditAt(file, first, last) != nil }

// EditAt returns the edit that affects some lines, or nil.
func (f *Focus) EditAt(file string, first, last int) *Edit {
	overlaps := func(e *Edit) bool { return e.File == file && e.First <= last && first <= e.Last }
	if i := slices.IndexFunc(f.Edits, overlaps); i >= 0 {
		return f.Edits[i]
	}
	if i := slices.IndexFunc(f.Edits, func(e *Edit) bool { return slices.ContainsFunc(f.users[e], overlaps) }); i >= 0 {
		return f.Edits[i]
	}
	return nil
}

// Reaches reports whether a unit with these inputs has any affected code.
func (f *Focus) Reaches(inputs adapter.Inputs) bool {
	return slices.ContainsFunc(f.Edits, func(e *Edit) bool { return among(inputs.Paths, e.File) })
}

// Beneath reports whether something has changed that any function of a unit may depend on: a dependency, or a file of data.
func (f *Focus) Beneath(inputs adapter.Inputs, reads []string) bool {
	paths := slices.Concat(inputs.Paths, reads)
	return slices.ContainsFunc(f.Others, func(file string) bool { return among(paths, file) }) ||
		slices.ContainsFunc(inputs.Facts, func(fact string) bool {
			words := strings.Fields(fact)
			return slices.ContainsFunc(f.Dependencies, func(item runs.Item) bool {
				return slices.Contains(words, item.Version) &&
					slices.ContainsFunc(words, func(word string) bool { return adapter.Canonical(word) == adapter.Canonical(item.Package) })
			})
		})
}

// Reshapes reports whether a type, a class or a setting of some inputs has changed. Any response may show that.
func (f *Focus) Reshapes(inputs adapter.Inputs) bool {
	return slices.ContainsFunc(f.reshaped, func(file string) bool { return among(inputs.Paths, file) })
}
