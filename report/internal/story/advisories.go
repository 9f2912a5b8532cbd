package story

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/runs"
)

func advisoryBlocks(run *runs.Run) []Block {
	if run.Lookup == nil {
		return nil
	}
	var rows [][]Line
	for _, advisory := range worstFirst(run) {
		cells := advisoryRow(advisory, line("none: out of this run's scope"), nil)
		if p, exposure := figures.ExposureTo(run, advisory); p != nil {
			cited := fromSource(run, Block{List: []Line{draftCell(p, exposure), proofCell(run, p, exposure)}})[0].List
			cells = advisoryRow(advisory, cited[0], cited[1])
		}
		rows = append(rows, cells)
	}
	for p, exposure := range figures.LeftBehind(run) {
		cited := fromSource(run, Block{List: []Line{draftCell(p, exposure), proofCell(run, p, exposure)}})[0].List
		rows = append(rows, advisoryRow(exposure.Advisory, cited[0], cited[1]))
	}
	if len(rows) == 0 {
		return nil
	}
	return []Block{table(rows, advisoryHead...)}
}

// worstFirst puts malicious packages first, and cleared advisories last.
func worstFirst(run *runs.Run) []runs.Advisory {
	var malicious, affected, open, cleared []runs.Advisory
	for _, a := range run.Lookup.Advisories {
		switch _, draft := figures.ExposureTo(run, a); {
		case a.Malicious:
			malicious = append(malicious, a)
		case draft.Status == runs.VEXAffected:
			affected = append(affected, a)
		case figures.IsCleared(a, draft):
			cleared = append(cleared, a)
		default:
			open = append(open, a)
		}
	}
	return slices.Concat(malicious, affected, open, cleared)
}

func proofCell(run *runs.Run, p *runs.Package, exposure runs.Exposure) Line {
	if figures.ProofWasPruned(run, p, exposure.ID) {
		return line(Span{Text: figures.PrunedProof, Tone: Unknown}, " The record of the attempt is gone.")
	}
	attempt := p.Attempt(exposure.ID)
	if deferral := p.Deferral(exposure.ID); deferral != nil {
		return line(link(figures.Deferred, p.Path(runs.ProofsFile)), ". ", deferral.Reason)
	} else if attempt == nil && !p.NeedsAttempt(exposure) {
		return line("none is needed")
	} else if attempt == nil {
		return nil
	}
	outcome := link(attempt.Outcome, p.Path(runs.ProofsFile))
	if attempt.Basis == exposure.Basis {
		return line(outcome)
	}
	return line(outcome, ". ", attempt.Basis)
}

var advisoryHead = []string{"Advisory", "Package", "Fixed in", "Draft VEX status", "Proof"}

func advisoryRow(a runs.Advisory, draft, proof Line) []Line {
	name := line(code(a.ID), " ", cmp.Or(a.Summary, a.Excerpt))
	if a.Malicious {
		name = line(Span{Text: "malicious", Tone: Bad}, " ", name)
	}
	if len(a.Aliases) > 0 {
		name = append(name, line(" (", strings.Join(a.Aliases, ", "), ")")...)
	}
	return row(name, code(a.Package+" "+a.Version), cmp.Or(strings.Join(a.Fixed, ", "), "no fix is named"), draft, proof)
}

func draftCell(p *runs.Package, exposure runs.Exposure) Line {
	status := figures.DraftStatus(exposure.Status)
	status.File = p.Path(runs.ExposuresFile)
	return line(status, " ", exposure.Basis)
}
