package figures

import (
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// FindingsOf returns a package's findings of one class.
func FindingsOf(p *runs.Package, class string) []runs.Finding {
	if p.Triage == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.Triage.Findings), func(f runs.Finding) bool { return f.Class != class })
}

// IsTested reports whether tests are generated for a package.
func IsTested(run *runs.Run, p *runs.Package) bool {
	return IsOwn(run, p) || p.API != nil || p.Manifest != nil
}

// IsOwn takes in all of another harness's packages, since it scores them alike.
func IsOwn(run *runs.Run, p *runs.Package) bool {
	return p.FirstParty() || run.Record.Format != runs.Format
}

// OwnCode is what a repository's score is about, so that an upgrade does not move its trend.
func OwnCode(run *runs.Run) []*runs.Package {
	return slices.DeleteFunc(slices.Clone(run.Packages), func(p *runs.Package) bool { return !IsOwn(run, p) })
}
