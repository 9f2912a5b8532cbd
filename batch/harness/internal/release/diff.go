// Package release compares two releases of a library by their declarations, and mixes them.
package release

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A Piece is a declaration with its text.
type Piece struct {
	adapter.Declaration
	Text   string
	InTest bool
	// For a piece of the newer release:
	Was     *Piece   // nil if it is new, or its file has not changed
	Changed bool     // its code is new, or differs
	Added   []string // the lines that it gained, trimmed
}

// A Diff holds the declarations of the files that differ, and of the tests beside those.
type Diff struct {
	Old, New adapter.Release
	// Pieces are the newer release's, and Gone those that only the older has.
	Pieces, Gone []*Piece
	library      adapter.Library
	files        []string // those that differ
	older        []*Piece
	code         []string // the files of production code, in either release
	allHunks     []*hunk  // nil until they are needed
}

// Compare reads two versions.
func Compare(ctx context.Context, library adapter.Library, oldVersion, newVersion string) (*Diff, error) {
	older, err := library.Release(ctx, oldVersion)
	if err != nil {
		return nil, err
	}
	newer, err := library.Release(ctx, newVersion)
	if err != nil {
		return nil, err
	}
	d := &Diff{Old: older, New: newer, library: library}
	all, err := d.findFiles()
	if err != nil {
		return nil, err
	}
	d.code = slices.DeleteFunc(slices.Clone(all), func(file string) bool { return library.Role(file) != adapter.Code })
	var changed, folders []string
	for _, file := range d.files {
		role := library.Role(file)
		if role == adapter.Code || role == adapter.TestCode {
			changed = append(changed, file)
		}
		if role != adapter.Code {
			folders = append(folders, file)
		}
	}
	beside := slices.DeleteFunc(all, func(file string) bool {
		return library.Role(file) != adapter.TestCode || d.differs(file) || !slices.ContainsFunc(folders, func(other string) bool { return Under(path.Dir(file), other) })
	})
	if d.older, err = d.outline(ctx, older, changed); err != nil {
		return nil, err
	}
	if d.Pieces, err = d.outline(ctx, newer, slices.Concat(changed, beside)); err != nil {
		return nil, err
	}
	d.pair()
	return d, nil
}

// Under reports whether a file lies in a folder, at any depth.
func Under(dir, file string) bool { return dir == "." || strings.HasPrefix(file, dir+"/") }

func (d *Diff) differs(file string) bool {
	_, found := slices.BinarySearch(d.files, file)
	return found
}

func (d *Diff) findFiles() (all []string, err error) {
	for _, side := range []adapter.Release{d.Old, d.New} {
		err = errors.Join(err, fs.WalkDir(side.Files(), ".", func(file string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && d.library.Role(file) != adapter.OtherFile {
				all = append(all, file)
			}
			return err
		}))
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	for _, file := range all {
		if was, is := content(d.Old, file), content(d.New, file); !bytes.Equal(was, is) || (was == nil) != (is == nil) {
			d.files = append(d.files, file)
		}
	}
	return all, err
}

// content is nil for a file that the release lacks.
func content(r adapter.Release, file string) []byte {
	data, _ := fs.ReadFile(r.Files(), file)
	return data
}

// Familiar returns text that the older release already had: that of the files that differ, and of the tests beside them.
func (d *Diff) Familiar() string {
	var text strings.Builder
	for _, p := range slices.Concat(d.older, where(d.Pieces, func(p *Piece) bool { return !d.differs(p.File) })) {
		text.WriteString(p.Text + "\n")
	}
	return text.String()
}

// Digest is that of a file of the newer release.
func (d *Diff) Digest(file string) string { return runs.Digest(content(d.New, file)) }

func (d *Diff) outline(ctx context.Context, r adapter.Release, files []string) ([]*Piece, error) {
	texts := map[string]string{}
	for _, file := range files {
		if data := content(r, file); data != nil {
			texts[file] = string(data)
		}
	}
	declarations, err := r.Outline(ctx, slices.Sorted(maps.Keys(texts)))
	var pieces []*Piece
	for _, declaration := range declarations {
		if text := texts[declaration.File]; 0 <= declaration.Start && declaration.Start <= declaration.End && declaration.End <= len(text) {
			pieces = append(pieces, &Piece{Declaration: declaration, Text: text[declaration.Start:declaration.End], InTest: d.library.Role(declaration.File) == adapter.TestCode})
		}
	}
	return pieces, err
}

// identity follows a declaration from file to file. Those of one name are paired in their order.
type identity struct {
	pkg, name, file string
	inTest          bool
}

func (p *Piece) identity() identity {
	id := identity{pkg: p.Package, name: p.Name, inTest: p.InTest}
	if p.Kind == adapter.KindImport {
		id.file = p.File
	}
	return id
}

// FullName is as a caller would write it.
func (p *Piece) FullName() string { return p.Package + "." + p.Name }

// shortName leaves out a method's type.
func (p *Piece) shortName() string { return p.Name[strings.LastIndex(p.Name, ".")+1:] }

func (d *Diff) pair() {
	unpaired, paired := map[identity][]*Piece{}, map[*Piece]bool{}
	for _, p := range d.older {
		unpaired[p.identity()] = append(unpaired[p.identity()], p)
	}
	for _, p := range d.Pieces {
		if !d.differs(p.File) {
			continue
		}
		before := &Piece{}
		if same := unpaired[p.identity()]; len(same) > 0 {
			p.Was, before, unpaired[p.identity()], paired[same[0]] = same[0], same[0], same[1:], true
		}
		p.Changed, p.Added = p.Digest != before.Digest, LinesOnlyIn(p.Text, before.Text)
	}
	d.Gone = slices.DeleteFunc(slices.Clone(d.older), func(p *Piece) bool { return paired[p] })
}

// LinesOnlyIn returns the trimmed lines of text that other lacks.
func LinesOnlyIn(text, other string) []string {
	known := map[string]bool{"": true}
	for line := range strings.Lines(other) {
		known[strings.TrimSpace(line)] = true
	}
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); !known[line] {
			lines, known[line] = append(lines, line), true
		}
	}
	return lines
}

var word = regexp.MustCompile(`[\pL_][\pL\pN_]*`)

// mentioned returns the candidates that the text of start names, and those that theirs do. A name in a string counts.
func mentioned(start, candidates []*Piece) []*Piece {
	byName := map[string][]*Piece{}
	for _, p := range candidates {
		byName[p.shortName()] = append(byName[p.shortName()], p)
	}
	all := slices.Clone(start)
	for i := 0; i < len(all); i++ {
		for _, name := range word.FindAllString(all[i].Text, -1) {
			all = append(all, byName[name]...)
			delete(byName, name)
		}
	}
	return all[len(start):]
}

func where(pieces []*Piece, keep func(*Piece) bool) []*Piece {
	return slices.DeleteFunc(slices.Clone(pieces), func(p *Piece) bool { return !keep(p) })
}
