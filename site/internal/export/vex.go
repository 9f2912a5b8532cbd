package export

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/openvex/go-vex/pkg/vex"
	"github.com/package-url/packageurl-go"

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
	product := packageurl.NewPackageURL(packageurl.TypeGeneric, "", repository, run.Record.Head, nil, "").ToString()
	document := vex.New()
	for _, s := range standpoints {
		for _, a := range s.Packages {
			if !s.Shut.IsZero() {
				break
			}
			statement := statementOn(a, s.Decision, drafts[[2]string{a.ID, a.PURL}])
			statement.Products = []vex.Product{{Component: vex.Component{ID: product}}}
			if a.PURL != "" {
				statement.Products[0].Subcomponents = []vex.Subcomponent{{Component: vex.Component{ID: a.PURL}}}
			}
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

func statementOn(a report.OpenAdvisory, decision *report.Decision, draft runs.Exposure) vex.Statement {
	s := vex.Statement{Vulnerability: vex.Vulnerability{Name: vex.VulnerabilityID(a.ID), Description: a.Summary}, Status: vex.StatusUnderInvestigation}
	for alias := range strings.FieldsSeq(a.Aliases) {
		s.Vulnerability.Aliases = append(s.Vulnerability.Aliases, vex.VulnerabilityID(alias))
	}
	if draft.Status == a.Status {
		s.StatusNotes = draft.Basis
	}
	switch {
	case a.Status == runs.VEXNotAffected && draft.Status == a.Status:
		s.Status = vex.StatusNotAffected
		s.Justification = map[bool]vex.Justification{true: vex.VulnerableCodeNotInExecutePath, false: vex.VulnerableCodeNotPresent}[draft.Uncalled]
	case decision != nil && decision.Status == runs.RiskAccepted:
		s.Status, s.ActionStatement = vex.StatusAffected, inWords(decision)
	case decision != nil:
		s.Status, s.ImpactStatement = vex.StatusNotAffected, inWords(decision)
	case a.Status == runs.VEXAffected && a.Malicious:
		s.Status, s.ActionStatement = vex.StatusAffected, "Remove this release, and look at every machine that has installed it."
	case a.Status == runs.VEXAffected:
		s.Status, s.ActionStatement = vex.StatusAffected, "Upgrade "+a.Package+" to a fixed version: "+cmp.Or(a.Fixed, "none is known")+"."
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
