package triage

import (
	"fmt"

	"github.com/fleetproof/fleetproof/runs"
)

func advisoryFindings(p *runs.Package) []runs.Finding {
	var found []runs.Finding
	for _, draft := range p.Drafts() {
		confidence := map[string]float64{runs.VEXFixed: 0.95, runs.VEXAffected: 0.9, runs.VEXUnderInvestigation: 0.5}[draft.Status]
		class, evidence := runs.ClassSecurity, p.Path(runs.ExposuresFile)
		summary := fmt.Sprintf("%s applies to %s %s. %s", draft.ID, p.Package, p.Version, draft.Basis)
		switch attempt := p.Attempt(draft.ID); {
		case draft.Malicious:
			class, confidence = runs.ClassSuspicious, 0.95
			summary = fmt.Sprintf("%s reports %s %s as malicious, so it was not run. Look at every machine that has installed it.", draft.ID, p.Package, draft.Version)
		case draft.Status == runs.VEXFixed:
			evidence, summary = p.Path(runs.ProofsFile), fmt.Sprintf("The upgrade to %s %s fixes %s. %s", p.Package, p.Version, draft.ID, draft.Basis)
		case draft.Left:
			summary = draft.ID + ": " + draft.Basis
		case attempt != nil && attempt.Outcome == runs.Proved && attempt.Direction == runs.DirectionDowngrade:
			evidence, confidence = p.Path(runs.ProofsFile), max(confidence, 0.5)
			summary = fmt.Sprintf("The downgrade to %s %s brings back %s. %s %s", p.Package, p.Version, draft.ID, attempt.Basis, draft.Basis)
		}
		if confidence > 0 {
			found = append(found, finding(class, draft.ID, confidence, toSecurity, evidence, summary))
		}
	}
	return found
}

// breakages are the breaking changes of a dependency that the application's code meets.
func breakages(p *runs.Package) []runs.Finding {
	var found []runs.Finding
	if p.Usage != nil && p.Usage.Diff != nil {
		for _, change := range p.Usage.Diff.Breaking {
			if change.Called {
				found = append(found, finding(runs.ClassBehaviour, change.Symbol, 0.8, toTeam, p.Path(runs.UsageFile), fmt.Sprintf("The code calls %s, which in %s %s.", change.Symbol, p.Version, change.Change)))
			}
		}
	}
	return found
}
