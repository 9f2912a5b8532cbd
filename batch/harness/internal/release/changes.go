package release

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

const (
	// Distinctive is the length from which a line is unlikely to be in two changes by chance.
	Distinctive = 16
	// Changed lines with no more than this many others between them are one hunk.
	hunkGap = 3
	// Comparing two texts takes a table of this many cells at most.
	mostCells = 1 << 22
)

// A hunk is the lines of code that were removed and added in one place of an edited piece.
type hunk struct {
	piece          *Piece
	removed, added []string
	links          []string // what it may share with another
}

// OneChange reports whether all that was edited in some pieces hangs together, so that it is unlikely to have two purposes.
func (d *Diff) OneChange(pieces []*Piece) bool {
	found := 0
	for _, group := range connected(d.hunks(), func(h *hunk) []string { return h.links }) {
		if slices.ContainsFunc(group, func(h *hunk) bool { return slices.Contains(pieces, h.piece) }) {
			found++
		}
	}
	return found == 1
}

// Changes splits some edited pieces into the sets that were edited together.
func (d *Diff) Changes(pieces []*Piece) (changes [][]*Piece) {
	hunks := slices.DeleteFunc(slices.Clone(d.hunks()), func(h *hunk) bool { return !slices.Contains(pieces, h.piece) })
	for _, group := range connected(hunks, func(h *hunk) []string { return append(slices.Clip(h.links), h.piece.FullName()) }) {
		changes = append(changes, where(pieces, func(p *Piece) bool {
			return slices.ContainsFunc(group, func(h *hunk) bool { return h.piece == p })
		}))
	}
	return changes
}

func (d *Diff) hunks() []*hunk {
	if d.allHunks == nil {
		for _, p := range d.Edited() {
			d.allHunks = append(d.allHunks, hunksOf(p)...)
		}
		fresh := d.freshNames()
		for _, h := range d.allHunks {
			h.link(fresh)
		}
	}
	return d.allHunks
}

var (
	stringOrComment = regexp.MustCompile(`"(\\.|[^"\\])*"|(//|#).*`)
	assigned        = regexp.MustCompile(`(?m)^\s*(var \w+|\w+(, \w+)* :?= )`)
	commonplace     = regexp.MustCompile(`^return\b|err != nil \{$`)
)

func namesIn(code string) []string {
	return word.FindAllString(stringOrComment.ReplaceAllString(code, ""), -1)
}

// freshNames are the declarations and fields that the newer release brings in.
func (d *Diff) freshNames() map[string]bool {
	fresh := map[string]bool{}
	for _, p := range where(d.Pieces, func(p *Piece) bool { return p.Changed && !p.InTest && p.Kind != adapter.KindImport }) {
		if fresh[p.shortName()] = true; p.Kind == adapter.KindData {
			for _, line := range p.Added {
				if names := namesIn(line); len(names) > 0 {
					fresh[names[0]] = true
				}
			}
		}
	}
	for _, p := range where(d.older, func(p *Piece) bool { return !p.InTest }) {
		for _, name := range namesIn(p.Text) {
			delete(fresh, name)
		}
	}
	return fresh
}

// link notes the fresh names and new local variables that a hunk uses, and the long lines that it may move or repeat.
func (h *hunk) link(fresh map[string]bool) {
	for _, line := range slices.Concat(h.removed, h.added) {
		if len(line) >= Distinctive && !commonplace.MatchString(line) {
			h.links = append(h.links, h.piece.Package+" "+line)
		}
	}
	locals, before := namesIn(strings.Join(assigned.FindAllString(h.piece.Text, -1), " ")), namesIn(h.piece.Was.Text)
	for _, name := range namesIn(strings.Join(h.added, "\n")) {
		if fresh[name] {
			h.links = append(h.links, name)
		} else if len(name) > len("err") && slices.Contains(locals, name) && !slices.Contains(before, name) {
			h.links = append(h.links, h.piece.FullName()+" "+name)
		}
	}
}

// connected groups the hunks that share a link, directly or through others.
func connected(hunks []*hunk, links func(*hunk) []string) (groups [][]*hunk) {
	of, having := map[*hunk][]string{}, map[string][]*hunk{}
	for _, h := range hunks {
		of[h] = links(h)
		for _, link := range of[h] {
			having[link] = append(having[link], h)
		}
	}
	placed := map[*hunk]bool{}
	for _, first := range hunks {
		var group []*hunk
		for queue := []*hunk{first}; len(queue) > 0; queue = queue[1:] {
			if h := queue[0]; !placed[h] {
				placed[h], group = true, append(group, h)
				for _, link := range of[h] {
					queue = append(queue, having[link]...)
					delete(having, link)
				}
			}
		}
		if group != nil {
			groups = append(groups, group)
		}
	}
	return groups
}

// codeLines leaves out blank lines and comments, and evens out spacing.
func codeLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.Join(strings.Fields(line), " "); line != "" && !strings.HasPrefix(line, "//") && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// hunksOf compares a piece's two texts by their longest common subsequence of lines.
func hunksOf(p *Piece) (hunks []*hunk) {
	was, is := codeLines(p.Was.Text), codeLines(p.Text)
	if len(was)*len(is) > mostCells {
		return []*hunk{{piece: p}, {piece: p}} // nothing shows that it is one change
	}
	common := make([][]int32, len(was)+1)
	for i := len(was); i >= 0; i-- {
		common[i] = make([]int32, len(is)+1)
		for j := len(is) - 1; j >= 0 && i < len(was); j-- {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); was[i] == is[j] {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	for i, j, gap := 0, 0, hunkGap+1; i < len(was) || j < len(is); {
		if i < len(was) && j < len(is) && was[i] == is[j] {
			i, j, gap = i+1, j+1, gap+1
			continue
		}
		if gap > hunkGap {
			hunks = append(hunks, &hunk{piece: p})
		}
		h := hunks[len(hunks)-1]
		if gap = 0; j == len(is) || i < len(was) && common[i+1][j] >= common[i][j+1] {
			h.removed, i = append(h.removed, was[i]), i+1
		} else {
			h.added, j = append(h.added, is[j]), j+1
		}
	}
	return hunks
}
