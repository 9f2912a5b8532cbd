package report

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

func advisoryBlocks(run *runs.Run) []Block {
	if run.Lookup == nil {
		return nil
	}
	var rows [][]Line
	for _, advisory := range worstFirst(run) {
		cells := advisoryRow(advisory, line("none: out of this run's scope"), nil)
		if p, exposure := exposureTo(run, advisory); p != nil {
			cited := fromSource(run, Block{List: []Line{draftCell(p, exposure), proofCell(run, p, exposure)}})[0].List
			cells = advisoryRow(advisory, cited[0], cited[1])
		}
		rows = append(rows, cells)
	}
	for p, exposure := range leftBehind(run) {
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
		switch _, draft := exposureTo(run, a); {
		case a.Malicious:
			malicious = append(malicious, a)
		case draft.Status == runs.VEXAffected:
			affected = append(affected, a)
		case isCleared(a, draft):
			cleared = append(cleared, a)
		default:
			open = append(open, a)
		}
	}
	return slices.Concat(malicious, affected, open, cleared)
}

// leftBehind yields the advisories that applied at the run's base, and do not at its head.
// A quiet night repeats no news, so it has only those whose deferred attempts it made.
func leftBehind(run *runs.Run) iter.Seq2[*runs.Package, runs.Exposure] {
	return func(yield func(*runs.Package, runs.Exposure) bool) {
		for _, p := range run.Tested().Packages {
			for _, draft := range p.Drafts() {
				news := run.Carried == nil || p.Proofs != nil && slices.Contains(p.Proofs.CaughtUp, draft.ID)
				if draft.Left && news && !yield(p, draft) {
					return
				}
			}
		}
	}
}

const deferred = "deferred"

// proofOf is empty if no attempt is recorded or deferred.
func proofOf(run *runs.Run, p *runs.Package, advisory string) string {
	if proofWasPruned(run, p, advisory) {
		return prunedProof
	}
	if p != nil && p.Deferral(advisory) != nil {
		return deferred
	}
	return cmp.Or(cmp.Or(p, &runs.Package{}).Attempt(advisory), &runs.Attempt{}).Outcome
}

func proofCell(run *runs.Run, p *runs.Package, exposure runs.Exposure) Line {
	if proofWasPruned(run, p, exposure.ID) {
		return line(Span{Text: prunedProof, Tone: Unknown}, " The record of the attempt is gone.")
	}
	attempt := p.Attempt(exposure.ID)
	if deferral := p.Deferral(exposure.ID); deferral != nil {
		return line(link(deferred, p.Path(runs.ProofsFile)), ". ", deferral.Reason)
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

// exposureTo returns a nil package for an advisory that was out of the run's scope.
func exposureTo(run *runs.Run, advisory runs.Advisory) (*runs.Package, runs.Exposure) {
	for _, p := range run.Tested().Packages {
		if p.Exposures != nil && advisory.About(p.Item, p.Version) {
			for _, exposure := range p.Exposures.Advisories {
				if exposure.ID == advisory.ID {
					return p, exposure
				}
			}
		}
	}
	return nil, runs.Exposure{}
}

var advisoryHead = []string{"Advisory", "Package", "Fixed in", "Draft VEX status", "Proof"}

func advisoryRow(a runs.Advisory, draft, proof Line) []Line {
	name := line(code(a.ID), " ", a.Summary)
	if a.Malicious {
		name = line(Span{Text: "malicious", Tone: Bad}, " ", name)
	}
	if len(a.Aliases) > 0 {
		name = append(name, line(" (", strings.Join(a.Aliases, ", "), ")")...)
	}
	return row(name, code(a.Package+" "+a.Version), cmp.Or(strings.Join(a.Fixed, ", "), "no fix is named"), draft, proof)
}

func draftCell(p *runs.Package, exposure runs.Exposure) Line {
	status := draftStatus(exposure.Status)
	status.File = p.Path(runs.ExposuresFile)
	return line(status, " ", exposure.Basis)
}

func draftStatus(status string) Span {
	tone := map[string]Tone{runs.VEXAffected: Bad, runs.VEXNotAffected: Good, runs.VEXFixed: Good}[status]
	return Span{Text: strings.ReplaceAll(cmp.Or(status, "no draft"), "_", " "), Tone: cmp.Or(tone, Unknown)}
}
