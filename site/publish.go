package site

import (
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// Values of Options.Evidence.
const (
	EvidenceSafe = "safe" // without model transcripts, and reproducers of defects
	EvidenceAll  = "all"
	EvidenceNone = "none"
)

// published returns the files of a run that a setting lets onto the site.
func published(run *runs.Run, evidence string) []string {
	switch evidence {
	case EvidenceAll:
		return run.Files
	case EvidenceNone:
		return nil
	}
	var withheld []string
	for _, p := range run.Packages {
		// A record that cannot be read may hold anything.
		crashed := p.Manifest != nil && len(p.Manifest.Crashes) > 0 || len(run.Damage) > 0
		if crashed || p.Triage != nil && slices.ContainsFunc(p.Triage.Findings, func(f runs.Finding) bool { return sensitive(p, f) }) {
			withheld = append(withheld, runs.StoryFile, p.Path(runs.ManifestFile), p.Path(runs.TriageFile), p.Path(runs.PacketTextFile))
		}
	}
	return slices.DeleteFunc(slices.Clone(run.Files), func(file string) bool {
		return slices.Contains(withheld, file) || strings.Contains(file, "/model-calls/") || path.Base(file) == runs.ModelWorkFile.Name
	})
}

// withholdReproducers takes them out of a loaded run, and reports whether there were any.
func withholdReproducers(run *runs.Run) (found bool) {
	for _, p := range run.Packages {
		if p.Triage == nil {
			continue
		}
		for i, f := range p.Triage.Findings {
			if sensitive(p, f) {
				found, p.Triage.Findings[i].Reproducers = true, nil
			}
		}
	}
	return found
}

// sensitive spares only an input to which own code gives another result. In a dependency, such an input may be what a fix is about.
func sensitive(p *runs.Package, f runs.Finding) bool {
	harmless := f.Class == runs.ClassBehaviour && p.FirstParty() && p.Manifest != nil && p.Manifest.Comparison != nil &&
		slices.ContainsFunc(p.Manifest.Comparison.Differences, func(d runs.Difference) bool {
			return d.Verdict == runs.VerdictOtherResult && slices.Equal(f.Reproducers, []string{d.Reproducer})
		})
	return len(f.Reproducers) > 0 && !harmless
}
