package stage

import (
	"github.com/package-url/packageurl-go"

	"github.com/fleetproof/fleetproof/runs"
)

// Product is the package URL of the repository at its commit. Scanners match VEX statements to the SBOM by it.
func Product(record runs.Record) string {
	return packageurl.NewPackageURL(packageurl.TypeGeneric, "", record.Repository, record.Head, nil, "").ToString()
}
