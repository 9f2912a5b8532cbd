package packet

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/openvex/go-vex/pkg/vex"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// WriteVEX drafts a statement for each of the package's advisories. The product is the repository at its commit.
func WriteVEX(env *stage.Env, p *runs.Package) error {
	record := env.Run.Record
	document := vex.New()
	document.ID = fmt.Sprintf("urn:fleetproof:vex:%s:%s", record.RunID, p.Folder)
	document.Author, document.AuthorRole = "fleetproof", "draft, for review by whoever answers for the product"
	document.Tooling, document.Timestamp = "fleetproof "+record.HarnessVersion, new(stage.Now())
	product := vex.Product{
		Component:     vex.Component{ID: stage.Product(record)},
		Subcomponents: []vex.Subcomponent{{Component: vex.Component{ID: p.PURL}}},
	}
	for _, exposure := range p.Drafts() {
		statement := draft(exposure, product)
		if err := statement.Validate(); err != nil {
			return fmt.Errorf("drafting VEX for %s: %w", exposure.ID, err)
		}
		document.Statements = append(document.Statements, statement)
	}
	if len(document.Statements) == 0 { // OpenVEX has no empty document
		return nil
	}
	var encoded bytes.Buffer
	if err := document.ToJSON(&encoded); err != nil {
		return err
	}
	return env.File(p.Path(runs.VEXFile), encoded.Bytes())
}

func draft(exposure runs.Exposure, product vex.Product) vex.Statement {
	statement := vex.Statement{
		Vulnerability: vex.Vulnerability{Name: vex.VulnerabilityID(exposure.ID), Description: exposure.Summary},
		Products:      []vex.Product{product}, Status: vex.Status(exposure.Status), StatusNotes: exposure.Basis,
	}
	for _, alias := range exposure.Aliases {
		statement.Vulnerability.Aliases = append(statement.Vulnerability.Aliases, vex.VulnerabilityID(alias))
	}
	switch {
	case exposure.Uncalled:
		statement.Justification = vex.VulnerableCodeNotInExecutePath
	case exposure.Malicious && !exposure.Left:
		statement.ActionStatement = "Remove this release, and look at every machine that has installed it."
	case exposure.Status == runs.VEXNotAffected:
		statement.Justification = vex.VulnerableCodeNotPresent
	case exposure.Status == runs.VEXAffected && len(exposure.Fixed) > 0:
		statement.ActionStatement = fmt.Sprintf("Upgrade %s to a fixed version: %s.", exposure.Package, strings.Join(exposure.Fixed, ", "))
	case exposure.Status == runs.VEXAffected:
		statement.ActionStatement = "The advisory names no fixed version. Stop using the symbols that it names."
	}
	return statement
}
