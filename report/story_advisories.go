package report

import (
	"cmp"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

func advisoryBlocks(run *runs.Run) []Block {
	if run.Lookup == nil || len(run.Lookup.Advisories) == 0 {
		return nil
	}
	var rows [][]Line
	for _, advisory := range run.Lookup.Advisories {
		draft := line("none: out of this run's scope")
		if p, exposure := exposureTo(run, advisory); p != nil {
			draft = fromSource(run, Block{Paragraph: draftCell(p, exposure)})[0].Paragraph
		}
		rows = append(rows, advisoryRow(advisory, draft))
	}
	return []Block{paragraph("Looked up in ", link(run.Lookup.Source, runs.LookupFile), "."), table(rows, advisoryHead...)}
}

// exposureTo returns a nil package for an advisory that was out of the run's scope.
func exposureTo(run *runs.Run, advisory runs.Advisory) (*runs.Package, runs.Exposure) {
	for _, p := range run.Tested().Packages {
		if p.Exposures != nil && p.Package == advisory.Package && p.Version == advisory.Version {
			for _, exposure := range p.Exposures.Advisories {
				if exposure.ID == advisory.ID {
					return p, exposure
				}
			}
		}
	}
	return nil, runs.Exposure{}
}

var advisoryHead = []string{"Advisory", "Package", "Fixed in", "Draft VEX status"}

func advisoryRow(a runs.Advisory, draft Line) []Line {
	name := line(code(a.ID), " ", a.Summary)
	if len(a.Aliases) > 0 {
		name = append(name, line(" (", strings.Join(a.Aliases, ", "), ")")...)
	}
	return row(name, code(a.Package+" "+a.Version), cmp.Or(strings.Join(a.Fixed, ", "), "no fix is named"), draft)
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
