package proof

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/release"
	"github.com/fleetproof/fleetproof/runs"
)

// ties says what connects a library's code and tests with an advisory.
type ties struct {
	advisory runs.Advisory
	citation *regexp.Regexp
	subject  subject
	patched  map[string][]string // the lines that the fix adds or removes, trimmed, by file
}

var (
	issueAddress = regexp.MustCompile(`/issues?/(\d{3,})$`)
	// Names of functions have underscores for hyphens.
	anyAdvisory = regexp.MustCompile(`(?i)(CVE|GO|PYSEC)[-_]20\d\d[-_]\d+|GHSA([-_]\w{4}){3}`)
)

func newTies(a runs.Advisory, patch []byte, familiar map[string]bool) (ties, error) {
	var patterns []string
	for _, id := range advisory.IDs(a) {
		patterns = append(patterns, strings.ReplaceAll(regexp.QuoteMeta(id), "-", "[-_]?"))
	}
	for _, address := range a.References {
		if issue := issueAddress.FindStringSubmatch(address); issue != nil {
			patterns = append(patterns, `issues?[ /#_-]*`+issue[1])
		}
	}
	t := ties{advisory: a, subject: subjectOf(a, familiar), citation: regexp.MustCompile(`(?i)(` + strings.Join(patterns, "|") + `)(\D|$)`), patched: map[string][]string{}}
	files, _, err := gitdiff.Parse(bytes.NewReader(patch))
	if err != nil || patch != nil && len(files) == 0 {
		return t, &adapter.BuildError{Output: "the fix that was supplied cannot be read as a patch"}
	}
	for _, file := range files {
		for _, fragment := range file.TextFragments {
			for _, line := range fragment.Lines {
				if line.Op != gitdiff.OpContext {
					t.patched[file.NewName] = append(t.patched[file.NewName], strings.TrimSpace(line.Line))
				}
			}
		}
	}
	return t, nil
}

// inPatch returns those of a file's lines that the fix has too. A repository may keep the file in a further folder.
func (t ties) inPatch(file string, lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		for name, patched := range t.patched {
			if strings.HasSuffix("/"+name, "/"+file) && slices.Contains(patched, line) {
				return false
			}
		}
		return true
	})
}

func (t ties) names(p *release.Piece) bool {
	return slices.ContainsFunc(t.advisory.Imports, func(named runs.AdvisoryImport) bool {
		return slices.ContainsFunc(named.Symbols, func(symbol string) bool { return named.Path+"."+symbol == p.FullName() })
	})
}

// explains reports whether all that changed in a piece is this advisory's fix, which leaves no room for another.
// That holds if the fix commit has every changed line, or if the change is one insertion that cites the advisory.
func (t ties) explains(p *release.Piece) bool {
	removed, added := release.LinesOnlyIn(p.Was.Text, p.Text), strings.Join(p.Added, "\n")
	if changed := slices.Concat(removed, p.Added); len(changed) > 0 && len(t.inPatch(p.File, changed)) == len(changed) {
		return true
	}
	return len(removed) == 0 && t.citation.MatchString(added) && strings.Contains(strings.Join(release.LinesOnlyIn(p.Text, ""), "\n"), added)
}

// The ways in which an advisory points to code.
const (
	byPatch     = "the code that the fix commit changed"
	byName      = "the changed code that the advisory names"
	byCitation  = "the changed code that cites the advisory"
	byReach     = "one change to code that the advisory's symbols reach"
	bySignature = "the changed code that the advisory points to, with what it needs to compile,"
)

// suspects returns the edited code that the advisory points to, and how it does. The most exact pointer wins.
func (t ties) suspects(d *release.Diff) ([]*release.Piece, string) {
	for _, pointer := range []struct {
		words  string
		points func(*release.Piece) bool
	}{
		{byPatch, func(p *release.Piece) bool {
			return slices.ContainsFunc(t.inPatch(p.File, append(release.LinesOnlyIn(p.Was.Text, p.Text), p.Added...)), func(line string) bool { return len(line) >= release.Distinctive })
		}},
		// An advisory also names each exported function or method that leads to the flaw, and those change for many other reasons.
		{byName, func(p *release.Piece) bool { return t.names(p) && p.Private }},
		{byName, t.names},
		{byCitation, func(p *release.Piece) bool { return t.citation.MatchString(strings.Join(p.Added, "\n")) }},
	} {
		if found := slices.DeleteFunc(d.Edited(), func(p *release.Piece) bool { return !pointer.points(p) }); len(found) > 0 {
			return found, pointer.words
		}
	}
	return nil, ""
}

// A claim is what a test's own text says of its purpose.
type claim int

const (
	aboutAnother claim = iota - 1 // it cites other advisories only
	silent
	fromFixCommit
	citesIt
)

func (t ties) claimOf(test release.Test) claim {
	ofPatch := func(p *release.Piece) bool { return 2*len(t.inPatch(p.File, p.Added)) > len(p.Added) }
	switch own := strings.Join(test.Added, "\n"); {
	case t.citation.MatchString(own):
		return citesIt
	case ofPatch(test.Piece), slices.ContainsFunc(test.Support, func(p *release.Piece) bool { return p.Kind == adapter.KindData && ofPatch(p) }):
		return fromFixCommit
	case anyAdvisory.MatchString(own):
		return aboutAnother
	case t.citation.MatchString(test.Gained()):
		return citesIt
	case anyAdvisory.MatchString(test.Gained()):
		return aboutAnother
	}
	return silent
}

// nearness orders tests by how likely they are to run the named code. It is zero for one that has nothing to do with it.
func (t ties) nearness(test release.Test, suspects []*release.Piece) int {
	inNamed := func(importPath string) bool {
		return slices.ContainsFunc(t.advisory.Imports, func(named runs.AdvisoryImport) bool { return named.Path == importPath }) ||
			slices.ContainsFunc(suspects, func(p *release.Piece) bool { return p.Package == importPath })
	}
	switch {
	case t.claimOf(test) > silent:
		return 4
	case inNamed(test.Package):
		return 3
	case slices.ContainsFunc(test.Imports, inNamed):
		return 2
	case len(t.advisory.Imports) == 0, slices.ContainsFunc(suspects, func(p *release.Piece) bool { return release.Under(path.Dir(test.File), p.File) }):
		return 1
	}
	return 0
}
