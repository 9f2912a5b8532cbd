package figures

import (
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A CitedGap is a gap and the record that states it.
type CitedGap struct {
	runs.Gap
	File string
}

// GapsOf returns all that a run left out.
func GapsOf(run *runs.Run) []CitedGap {
	var gaps []CitedGap
	if run.Worklist != nil {
		gaps = citeGaps(slices.Concat(run.Worklist.Untested, run.Worklist.Gaps), runs.WorklistFile)
		gaps = append(gaps, citeGaps(atBase(run.Worklist.BaseGaps), runs.WorklistFile)...)
	}
	if run.Lookup != nil {
		gaps = append(gaps, citeGaps(run.Lookup.Gaps, runs.LookupFile)...)
	}
	if run.Environment != nil {
		gaps = append(gaps, citeGaps(run.Environment.Gaps, runs.EnvironmentFile)...)
	}
	for _, p := range run.Packages {
		for _, gap := range PackageGaps(p) {
			if !slices.ContainsFunc(gaps, func(earlier CitedGap) bool { return earlier.Gap == gap.Gap }) {
				gaps = append(gaps, gap)
			}
		}
	}
	return append(gaps, UndoneGaps(run)...)
}

// PackageGaps returns what a run left out of one package.
func PackageGaps(p *runs.Package) []CitedGap {
	var gaps []CitedGap
	if p.Usage != nil {
		gaps = citeGaps(p.Usage.Gaps, p.Path(runs.UsageFile))
	}
	if p.API != nil {
		gaps = append(gaps, citeGaps(p.API.Gaps, p.Path(runs.APIFile))...)
	}
	if p.API != nil && p.API.Changes != nil {
		gaps = append(gaps, citeGaps(atBase(p.API.Changes.BaseGaps), p.Path(runs.APIFile))...)
	}
	if p.Manifest != nil && p.Manifest.Comparison != nil {
		gaps = append(gaps, citeGaps(atBase(p.Manifest.Comparison.Gaps), p.Path(runs.ManifestFile))...)
	}
	if work := p.ModelWork; work != nil && work.Stopped != "" {
		reason := fmt.Sprintf("The work stopped with %s not begun, since %s. All other results stand.",
			words.Count(work.Unasked, "task"), work.Stopped)
		gaps = append(gaps, CitedGap{runs.Gap{Subject: "the model's tests of " + p.Package, Reason: reason},
			p.Path(runs.ModelWorkFile)})
	}
	if p.Results != nil {
		gaps = append(gaps, citeGaps(p.Results.Gaps, p.Path(runs.ResultsFile))...)
	}
	if p.Mutation != nil {
		gaps = append(gaps, citeGaps(p.Mutation.Gaps, p.Path(runs.MutationFile))...)
	}
	return gaps
}

// AtTheBase ends the subject of a gap that only the base has.
const AtTheBase = " at the base"

func atBase(gaps []runs.Gap) []runs.Gap {
	gaps = slices.Clone(gaps)
	for i := range gaps {
		gaps[i].Subject += AtTheBase
	}
	return gaps
}

func citeGaps(gaps []runs.Gap, file string) []CitedGap {
	var cited []CitedGap
	for _, gap := range gaps {
		cited = append(cited, CitedGap{gap, file})
	}
	return cited
}
