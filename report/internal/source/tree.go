package source

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
)

// A node is a file, or a folder whose path ends in a slash.
type node struct {
	path string
	tally
	children map[string]*node
}

func (v View) tree() *node {
	root := &node{children: map[string]*node{}}
	for file, mutants := range v.files {
		at := root
		for name := range strings.SplitAfterSeq(file, "/") {
			if at.children[name] == nil {
				at.children[name] = &node{path: at.path + name, children: map[string]*node{}}
			}
			at = at.children[name]
			at.add(mutants)
		}
	}
	return root
}

func (t tally) share() int { return words.Hundredths(t.by[caught], t.all()) }

// rows lists what is below a folder, the weakest first. A folder that holds only one entry needs no row.
func (n *node) rows(depth int, address func(file string) string) (rows [][]document.Line) {
	for _, child := range slices.SortedFunc(maps.Values(n.children), func(a, b *node) int {
		return cmp.Or(a.share()-b.share(), b.all()-a.all(), strings.Compare(a.path, b.path))
	}) {
		if len(child.children) == 1 {
			rows = append(rows, child.rows(depth, address)...)
			continue
		}
		name := document.Code(child.path)
		if len(child.children) == 0 {
			name.File = address(child.path)
		}
		share := document.Span{Text: words.Percent(child.by[caught], child.all()), Extent: &document.Extent{Width: float64(child.share())}}
		withPatch := words.Percent(child.by[caught]+child.gained, child.all())
		if child.by[unknown] == child.all() {
			share, withPatch = badges[unknown], ""
		}
		const emSpace = "\u2003"
		rows = append(rows, document.Row(document.Join(strings.Repeat(emSpace, depth), name), share, withPatch,
			child.all(), child.by[survived], child.by[notReached], child.by[unknown]))
		rows = append(rows, child.rows(depth+1, address)...)
	}
	return rows
}

// origin dates the view, which may be older than the repository's latest run.
func (v View) origin(runPage string) document.Line {
	r := v.run.Record
	return document.Join("From ", document.Link("the run of "+words.Moment(r.Started), runPage),
		document.Clause(", at commit ", document.Code(words.ShortCommit(r.Head)), ""), ".", v.partialNotice())
}

func (v View) partialNotice() document.Line {
	if len(v.run.Record.Stopped) == 0 {
		return nil
	}
	return document.Join(" ", document.Span{Text: "The run was stopped at its deadline, so this is partial.", Tone: document.Unknown})
}

// Tree is the page that lists the files. address gives the page of each.
func (v View) Tree(runPage string, address func(file string) string) document.Document {
	var d document.Document
	var headline document.Line
	if len(v.run.Record.Stopped) == 0 {
		headline = figures.CatchOfRun(v.run).Headline(figures.ThisPatch)
	}
	d.Add("outcome", "What the tests catch", document.Paragraph(headline), document.Paragraph(v.origin(runPage)))
	d.Add("tree", "Files, the weakest first",
		document.Paragraph("A mutant survived if your tests ran it and still passed. It is not reached if none of them runs its line. ",
			"It is unknown if it has no verdict, as when it was outside a sample or only made a test time out. An unknown mutant counts as not caught."),
		document.TableOf(v.tree().rows(0, address), "File", "Caught", "With the patch", "Mutants", "Survived", "Not reached", "Unknown"))
	return d
}

// Summary heads the page of a file.
func (v View) Summary(file, treePage string) document.Document {
	var t tally
	t.add(v.files[file])
	claim := "Your tests catch " + words.Percent(t.by[caught], t.all())
	if t.by[unknown] == t.all() {
		claim = "What your tests catch here is unknown"
	} else if t.gained > 0 {
		claim += ", and " + words.Percent(t.by[caught]+t.gained, t.all()) + " with the patch"
	}
	counts := document.Join(document.Span{Text: claim + ".", Strong: true}, "Of ", words.Count(t.all(), "mutant"), ":")
	for is, badge := range badges {
		if badge.Text = document.Join(t.by[is], " ", badge.Text).String(); t.by[is] > 0 {
			counts = document.Join(counts, " ", badge)
		}
	}
	d := document.Document{Title: file}
	d.Add("outcome", "What the tests catch", document.Paragraph(counts),
		document.Paragraph("Only the lines that have a mutant are shown. Open a line to see the edits that your tests miss. ",
			document.Link("The list of files", treePage), " names the run and the commit that this is from.", v.partialNotice()))
	return d
}
