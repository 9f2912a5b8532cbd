package report

import (
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// A citedGap is a gap and the record that states it.
type citedGap struct {
	runs.Gap
	file string
}

func gapsOf(run *runs.Run) []citedGap {
	var gaps []citedGap
	if run.Worklist != nil {
		gaps = citeGaps(slices.Concat(run.Worklist.Untested, run.Worklist.Gaps), runs.WorklistFile)
		gaps = append(gaps, citeGaps(atBase(run.Worklist.BaseGaps), runs.WorklistFile)...)
	}
	if run.Lookup != nil {
		gaps = append(gaps, citeGaps(run.Lookup.Gaps, runs.LookupFile)...)
	}
	for _, p := range run.Packages {
		for _, gap := range packageGaps(p) {
			if !slices.ContainsFunc(gaps, func(earlier citedGap) bool { return earlier.Gap == gap.Gap }) {
				gaps = append(gaps, gap)
			}
		}
	}
	return append(gaps, undoneGaps(run)...)
}

func packageGaps(p *runs.Package) []citedGap {
	var gaps []citedGap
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
		reason := fmt.Sprintf("The work stopped with %s not begun, since %s. All other results stand.", Count(work.Unasked, "task"), work.Stopped)
		gaps = append(gaps, citedGap{runs.Gap{Subject: "the model's tests of " + p.Package, Reason: reason}, p.Path(runs.ModelWorkFile)})
	}
	if p.Results != nil {
		gaps = append(gaps, citeGaps(p.Results.Gaps, p.Path(runs.ResultsFile))...)
	}
	if p.Mutation != nil {
		gaps = append(gaps, citeGaps(p.Mutation.Gaps, p.Path(runs.MutationFile))...)
	}
	return gaps
}

const atTheBase = " at the base"

func atBase(gaps []runs.Gap) []runs.Gap {
	gaps = slices.Clone(gaps)
	for i := range gaps {
		gaps[i].Subject += atTheBase
	}
	return gaps
}

func citeGaps(gaps []runs.Gap, file string) []citedGap {
	var cited []citedGap
	for _, gap := range gaps {
		cited = append(cited, citedGap{gap, file})
	}
	return cited
}
