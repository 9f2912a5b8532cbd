package export

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/openvex/go-vex/pkg/vex"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// VEX merges the drafts of a repository's run with the decisions that hold. It is nil if there is no advisory, since
// OpenVEX has no empty document.
func VEX(repository string, standpoints []report.Standpoint, run *runs.Run) ([]byte, error) {
	drafts := map[[2]string]runs.Exposure{}
	for _, p := range run.Tested().Packages {
		for _, draft := range p.Drafts() {
			drafts[[2]string{draft.ID, p.PURL}] = draft
		}
	}
	document := vex.New()
	for _, s := range standpoints {
		for _, a := range s.Packages {
			if !s.Shut.IsZero() {
				break
			}
			product := vex.Product{Component: vex.Component{ID: report.Product(repository, run.Record.Head)}}
			if a.PURL != "" {
				product.Subcomponents = []vex.Subcomponent{{Component: vex.Component{ID: a.PURL}}}
			}
			statement := statementOn(exposureOf(a, drafts[[2]string{a.ID, a.PURL}]), product, s.Decision)
			if err := statement.Validate(); err != nil {
				return nil, fmt.Errorf("the VEX statement on %s in %s: %w", a.ID, repository, err)
			}
			document.Statements = append(document.Statements, statement)
		}
	}
	if len(document.Statements) == 0 {
		return nil, nil
	}
	document.ID, document.Timestamp = "urn:fleetproof:vex:"+run.Record.RunID+":merged", &run.Record.Started
	document.Author, document.AuthorRole = "fleetproof", "draft, for review by whoever answers for the product"
	var encoded bytes.Buffer
	err := document.ToJSON(&encoded)
	return encoded.Bytes(), err
}

// exposureOf is an advisory as the model last saw it, with the reasons of a draft that agrees. It is cleared only by such a draft.
func exposureOf(a report.OpenAdvisory, draft runs.Exposure) runs.Exposure {
	x := runs.Exposure{Status: string(vex.StatusUnderInvestigation), Advisory: runs.Advisory{
		ID: a.ID, Summary: a.Summary, Package: a.Package, Aliases: strings.Fields(a.Aliases), Fixed: strings.Fields(a.Fixed),
	}}
	if draft.Status == a.Status {
		x.Basis = draft.Basis
	}
	if a.Status == runs.VEXAffected {
		x.Status, x.Malicious = a.Status, a.Malicious
	} else if a.Status == runs.VEXNotAffected && draft.Status == a.Status {
		x.Status, x.Uncalled = a.Status, draft.Uncalled
	}
	return x
}

func statementOn(x runs.Exposure, product vex.Product, decision *report.Decision) vex.Statement {
	s := report.DraftVEX(x, product)
	switch {
	case decision == nil || x.Status == runs.VEXNotAffected:
	case decision.Status == runs.RiskAccepted:
		s.Status, s.ActionStatement = vex.StatusAffected, inWords(decision)
	default:
		s.Status, s.ActionStatement, s.ImpactStatement = vex.StatusNotAffected, "", inWords(decision)
	}
	return s
}

func inWords(d *report.Decision) string {
	term := ""
	if !d.Until.IsZero() {
		term = ", until " + day(d.Until)
	}
	return fmt.Sprintf("Decided as %s by %s%s: %s", d.Status, d.By, term, d.Reason)
}
