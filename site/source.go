package site

import (
	"fmt"
	"path"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// addSource writes the source view of a repository, and returns its address, or nothing if it has none.
// run holds the repository's latest test evidence. A file's page does not name that run, so it stays as it is while the file's results do.
func (p *press) addSource(name string, run *runs.Run) (string, error) {
	if p.Evidence == EvidenceNone {
		return "", nil
	}
	home := strings.TrimSuffix(address("source", name), ".html")
	tree, runPage := path.Join(home, "index.html"), path.Join(p.homeOf(run.Dir), "index.html")
	source := report.SourceOf(run)
	if len(source.Files()) == 0 {
		return "", nil
	}
	out, err := p.top.sub(home)
	if err != nil {
		return "", err
	}
	p.open, runPage = append(p.open, out), rootFrom(tree)+runPage
	document := source.Tree(runPage, func(file string) string { return sourcePage(file, 0) })
	document.Title = "Source of " + name
	p.queueSplit(tree, target{folder: out, name: "index.html"}, "story", document,
		params{Parent: &parent{Title: name, Page: rootFrom(tree) + address("repositories", name)}})
	for _, file := range source.Files() {
		parts := splitLines(source.Lines(file))
		var names []string
		for i := range parts {
			names = append(names, sourcePage(file, i))
		}
		for i, lines := range parts {
			summary := source.Summary(file, "index.html")
			if len(parts) > 1 {
				summary.Sections[0].Blocks = append(summary.Sections[0].Blocks, pageLinks(names, i))
			}
			p.queue(path.Join(home, names[i]), target{folder: out, name: names[i]}, file, "source",
				params{Story: &summary, Lines: lines, Parent: &parent{Title: document.Title, Page: "index.html"}})
		}
	}
	return tree, nil
}

func sourcePage(file string, part int) string {
	stem := "file-" + slug(strings.ReplaceAll(file, "/", "\x00"))
	if part > 0 {
		return fmt.Sprint(stem, ".", part+1, ".html")
	}
	return stem + ".html"
}

// splitLines keeps the page of a large file under 500 KB.
func splitLines(lines []report.SourceLine) (parts [][]report.SourceLine) {
	// Escaping can double a text, and markup is what the layout adds to each piece.
	const room, escaped, markup = 400 << 10, 2, 350
	used := room
	for _, l := range lines {
		size := markup + escaped*len(l.Text)
		for _, edit := range l.Edits {
			size += markup + escaped*len(edit.Before+edit.After)
		}
		for _, test := range l.Tests {
			size += markup + escaped*len(test.Text)
		}
		if used += size; used > room {
			parts, used = append(parts, nil), size
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], l)
	}
	return parts
}
