package adapter

import (
	"context"

	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/runs"
)

// Repository is the key in Inventory.Edges for what a project requires that is no item itself, such as the root of a workspace.
const Repository = "repository"

// Inventory is the resolved dependency graph, first-party packages included.
type Inventory struct {
	Resolver string
	Items    []runs.Item
	Edges    map[string][]string // from a package URL to all those that it requires; no entry where that is unknown
	// Files are the manifests and lock files that Items accounts for. Any other is offered to the listers.
	// One that was not read whole makes the count of advisories partial, and needs no entry in Gaps.
	Files    []runs.DependencyFile
	Gaps     []runs.Gap // dependencies are missing, and no one file is the cause
	Untested []runs.Gap // nothing is missing, but code cannot be tested
	Omitted  []runs.Exclusion
	Mended   []runs.Provided // what the commit lacked to be built, and the run's copy of it was given
	Upgraded Upgraded        // for a workspace with an Upgrade
}

// A Lister gives the dependencies of files that belong to no code that is tested.
type Lister interface {
	// Language is empty for a file that is not the lister's, by its path in the repository.
	Language(file string) string
	// List gives each file an entry in Files. A fault in a file is a cause there, and never an error.
	// First-party items have a package URL without a version, and no Dir.
	List(ctx context.Context, workspace Workspace, files []string) (Inventory, error)
}

// Whole is a file of which every dependency is known.
func Whole(file string, packages int) runs.DependencyFile {
	return runs.DependencyFile{Path: file, Read: runs.ReadWhole, Packages: packages}
}

// Partial is a file that has dependencies beyond the packages that it gave.
func Partial(file string, packages int, cause string) runs.DependencyFile {
	if packages == 0 {
		return runs.DependencyFile{Path: file, Read: runs.NotRead, Cause: cause}
	}
	return runs.DependencyFile{Path: file, Read: runs.ReadInPart, Cause: cause, Packages: packages}
}

// Failed is Partial for a cause that may be passing.
func Failed(file string, packages int, cause error) runs.DependencyFile {
	partial := Partial(file, packages, cause.Error())
	partial.Passing = fault.IsPassing(cause)
	return partial
}
