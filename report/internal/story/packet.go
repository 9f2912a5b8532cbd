package story

import (
	"fmt"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/runs"
)

// Recommendation says in a sentence or two what to do about a package.
func Recommendation(p *runs.Package) Line {
	if p.FirstParty() {
		return packageLead(p)
	}
	return dependencyLead(p)
}

// Packet is packet.md: all that a reviewer needs for one package.
func Packet(run *runs.Run, p *runs.Package) Document {
	d := Document{Title: Title(run)}
	if p.Package != run.Record.Repository {
		d.Title = fmt.Sprintf("%s in %s", p.Package, d.Title)
	}
	d.Add("recommendation", "Recommendation", paragraph(stoppedNotice(run)), paragraph(failingSentence(true, p)),
		paragraph(packageHeadline(p)), paragraph(Recommendation(p)))
	d.Add("gaps", "What was left out", gapBlocks(append(figures.PackageGaps(p), figures.UndoneGaps(run, p)...))...)
	var rows [][]Line
	for _, exposure := range p.Drafts() {
		rows = append(rows, advisoryRow(exposure.Advisory, draftCell(p, exposure), proofCell(run, p, exposure)))
	}
	d.Add("advisories", "Advisories", table(rows, advisoryHead...))
	d.Add("review", "Review", packageBlocks(run, p)...)
	return d
}
