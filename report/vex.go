package report

import (
	"fmt"
	"strings"

	"github.com/openvex/go-vex/pkg/vex"
	"github.com/package-url/packageurl-go"

	"github.com/fleetproof/fleetproof/runs"
)

// Product is the package URL of a repository at a commit. It ties the VEX drafts to the SBOM.
func Product(repository, commit string) string {
	return packageurl.NewPackageURL(packageurl.TypeGeneric, "", repository, commit, nil, "").ToString()
}

// DraftVEX words an exposure as an OpenVEX statement.
func DraftVEX(exposure runs.Exposure, product vex.Product) vex.Statement {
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
