package packet

import (
	"bytes"
	"fmt"

	"github.com/openvex/go-vex/pkg/vex"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// WriteVEX drafts a statement for each of the package's advisories. The product is the repository at its commit.
func WriteVEX(env *stage.Env, p *runs.Package) error {
	product := vex.Product{
		Component:     vex.Component{ID: report.Product(env.Run.Record.Repository, env.Run.Record.Head)},
		Subcomponents: []vex.Subcomponent{{Component: vex.Component{ID: p.PURL}}},
	}
	var statements []vex.Statement
	for _, exposure := range p.Drafts() {
		statements = append(statements, report.DraftVEX(exposure, product))
	}
	return writeStatements(env, p.Path(runs.VEXFile), p.Folder, statements)
}

// writeScannerVEX has all drafts again, with each dependency as the product. Trivy and Grype drop an SBOM's root, and match nothing else.
// In that form a statement would clear the dependency for every repository, so it is kept apart from the drafts that a team publishes.
func writeScannerVEX(env *stage.Env) error {
	var statements []vex.Statement
	for _, p := range env.Run.Packages {
		for _, exposure := range p.Drafts() {
			statement := report.DraftVEX(exposure, vex.Product{Component: vex.Component{ID: p.PURL}})
			statement.StatusNotes = "Only as used in " + report.Product(env.Run.Record.Repository, env.Run.Record.Head) + ". " + statement.StatusNotes
			statements = append(statements, statement)
		}
	}
	return writeStatements(env, runs.ScannerVEXFile, "for:scanners", statements)
}

func writeStatements(env *stage.Env, file, name string, statements []vex.Statement) error {
	if len(statements) == 0 { // OpenVEX has no empty document
		return nil
	}
	for _, statement := range statements {
		if err := statement.Validate(); err != nil {
			return fmt.Errorf("drafting VEX for %s: %w", statement.Vulnerability.Name, err)
		}
	}
	record := env.Run.Record
	document := vex.New()
	document.ID, document.Statements = fmt.Sprintf("urn:fleetproof:vex:%s:%s", record.RunID, name), statements
	document.Author, document.AuthorRole = "fleetproof", "draft, for review by whoever answers for the product"
	document.Tooling, document.Timestamp = "fleetproof "+record.HarnessVersion, new(stage.Now())
	var encoded bytes.Buffer
	if err := document.ToJSON(&encoded); err != nil {
		return err
	}
	return env.File(file, encoded.Bytes())
}
