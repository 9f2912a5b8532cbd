package site

import (
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// The site's copy of a patch has a longer name than the run folder's. Earlier versions wrote the command with a placeholder.
var (
	applyPatch = "git apply " + runs.PatchFile.Name
	applyCopy  = "git apply " + path.Base(rawPath(runs.PatchFile.Name))
	toCopy     = strings.NewReplacer(applyPatch+"\n", applyCopy+"\n", "git apply path/to/"+runs.PatchFile.Name+"\n", applyCopy+"\n")
)

// nameTheCopies makes each command that follows a link to a published patch apply the file that the link gives.
func nameTheCopies(document report.Document) {
	published := false
	follow := func(l report.Line) {
		for i, span := range l {
			if span.Text == "the patch" {
				published = span.File != ""
			} else if published && span.Code && span.Text == applyPatch {
				l[i].Text = applyCopy
			}
		}
	}
	for _, section := range document.Sections {
		for _, block := range section.Blocks {
			follow(block.Paragraph)
			for _, item := range block.List {
				follow(item)
			}
			if published && block.Listing != nil && block.Listing.Text == applyPatch {
				block.Listing.Text = applyCopy
			}
		}
	}
}

// addOffer links a repository's page to its source view and its patches. run holds its latest test evidence.
func (p *press) addOffer(name string, run *runs.Run, page *report.Document) error {
	tree, err := p.addSource(name, run)
	var lines []report.Line
	if tree != "" {
		lines = append(lines, report.Line{{Text: "Browse the source", File: tree}, {Text: " to see which lines the tests check, and which edits they miss."}})
	}
	for _, pkg := range run.Packages {
		file := pkg.Path(runs.PatchFile)
		if !pkg.FirstParty() || !run.Has(file) || len(pkg.Accepted()) == 0 {
			continue
		}
		home := p.homeOf(run.Dir)
		offer := report.Line{
			{Text: "This run", File: path.Join(home, "index.html")}, {Text: " offers "},
			{Text: "a patch of " + report.Count(len(pkg.Accepted()), "test")}, {Text: " for "}, {Text: pkg.Package, Code: true},
		}
		if pkg.Patch == nil || p.Evidence == EvidenceNone || uncopyable(run, file) != "" {
			lines = append(lines, append(offer, report.Span{Text: ". This site has no copy of the patch. The run folder has it."}))
			continue
		}
		offer[2].File = path.Join(home, rawAddress(file))
		lines = append(lines, slices.Concat(offer,
			report.Line{{Text: ". To take it, save it in the repository's root and run "}, {Text: applyCopy, Code: true}, {Text: "."}}))
	}
	if status := &page.Sections[0]; len(lines) > 0 {
		status.Blocks = append(status.Blocks, report.Block{Heading: "Its tests"}, report.Block{List: lines})
	}
	return err
}
