package stage

import (
	"github.com/package-url/packageurl-go"

	"github.com/fleetproof/fleetproof/runs"
)

// Product is the package URL of the repository at its commit. It ties the VEX drafts to the SBOM.
func Product(record runs.Record) string {
	return packageurl.NewPackageURL(packageurl.TypeGeneric, "", record.Repository, record.Head, nil, "").ToString()
}
