package goals

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

func findingsHaveEvidence(j *judge) string {
	var findings []runs.Finding
	for _, p := range j.packages() {
		if j.need(p.Path(runs.TriageFile), p.Triage != nil) {
			findings = append(findings, p.Triage.Findings...)
		}
	}
	if gaps := j.run.PipelineTriage; gaps != nil && len(gaps.Findings) > 0 && j.need(runs.PipelineTriageFile, true) {
		findings = append(findings, gaps.Findings...)
	}
	for _, finding := range findings {
		j.judged++
		if !j.run.Has(finding.Evidence) {
			j.fail("A %s finding cites %q, which is not in the run.", finding.Class, finding.Evidence)
		}
	}
	return j.either("There is no finding.", "The run has %s, each with its evidence.", words.Count(j.judged, "finding"))
}

// PacketCounts computes, from the records, the figures that a packet states.
func PacketCounts(p *runs.Package) runs.PacketCounts {
	counts := runs.PacketCounts{Accepted: len(p.Accepted())}
	if p.Results != nil {
		counts.Tests = len(p.Results.Tests)
	}
	if p.Triage != nil {
		counts.Findings = len(p.Triage.Findings)
	}
	if p.Mutation != nil {
		counts.Killed = figures.CountIf(p.Mutation.Mutants, func(m runs.Mutant) bool { return m.Status == runs.Killed })
		counts.Valid = figures.CountIf(p.Mutation.Mutants, func(m runs.Mutant) bool { return m.Status != runs.Invalid })
	}
	if p.Accounting != nil {
		units := runs.CountUnits(p.Accounting)
		counts.Units, counts.Validated = units.Units, units.Validated
	}
	return counts
}

func numbersAreTraceable(j *judge) string {
	for _, p := range j.packages() {
		text := p.Path(runs.PacketTextFile)
		if !j.need(p.Path(runs.PacketFile), p.Packet != nil) || !j.need(text, j.run.Has(text)) ||
			!j.need(p.Path(runs.TriageFile), p.Triage != nil) {
			continue
		}
		j.judged++
		for _, file := range append([]string{p.Packet.Patch, p.Packet.VEX}, p.Packet.Cites...) {
			if file != "" && !j.run.Has(file) {
				j.fail("The packet for %s cites %s, which is not in the run.", p.Package, file)
			}
		}
		sameTests := slices.Equal(slices.Sorted(slices.Values(p.Packet.TestsInPatch)),
			slices.Sorted(slices.Values(p.Accepted())))
		sameCounts := p.Packet.Counts == nil || *p.Packet.Counts == PacketCounts(p)
		sameScore := p.Packet.Counts == nil || p.Mutation == nil || p.Mutation.Killed == p.Packet.Counts.Killed &&
			p.Mutation.Valid == p.Packet.Counts.Valid
		if !sameTests || !sameCounts || !sameScore {
			j.fail("The counts in the packet for %s differ from those in the records.", p.Package)
		}
	}
	return j.either("There is no packet.", "In %s, every cited file exists and the counts equal those in the records.",
		words.Count(j.judged, "packet"))
}

func behavioursAccounted(j *judge) string {
	var accountings []*runs.Accounting
	for _, p := range j.tested() {
		if j.need(p.Path(runs.AccountingFile), p.Accounting != nil) {
			accountings = append(accountings, p.Accounting)
			checkAccounting(j, p)
		}
		if p.API != nil && len(p.API.Gaps) > 0 && len(p.API.Behaviours) == 0 {
			j.unknown("The behaviours of %s could not be listed.", p.Package)
		}
	}
	total := runs.CountUnits(accountings...)
	if len(j.missing) == 0 && len(accountings) > 0 && j.need(runs.AccountingSummaryFile, j.run.Summary != nil) &&
		!sameCounts(j.run.Summary.Counts, total) {
		j.fail("The summary's counts differ from those of the packages.")
	}
	j.needWholeRun()
	j.judged = total.Units
	return j.either("No behaviour was reached.", "%s", AccountingSentence(total))
}

func checkAccounting(j *judge, p *runs.Package) {
	seen := map[string]bool{}
	for _, unit := range p.Accounting.Units {
		switch {
		case seen[unit.Symbol]:
			j.fail("%s is listed twice.", unit.Symbol)
		case unit.State != runs.Validated && unit.State != runs.ForYourEnvironment && unit.State != runs.StatedGap:
			j.fail("%s has the unknown state %q.", unit.Symbol, unit.State)
		case unit.State == runs.StatedGap && unit.Reason == "":
			j.fail("%s is a gap with no reason.", unit.Symbol)
		}
		seen[unit.Symbol] = true
	}
	if p.API != nil {
		for _, behaviour := range p.API.Behaviours {
			if !seen[behaviour.Symbol] {
				j.fail("%s has no state.", behaviour.Symbol)
			}
		}
	}
	if !sameCounts(p.Accounting.Counts, runs.CountUnits(p.Accounting)) {
		j.fail("The counts for %s do not add up.", p.Package)
	}
}

func sameCounts(a, b runs.AccountingCounts) bool {
	return a.Units == b.Units && a.Validated == b.Validated && a.ForYourEnvironment == b.ForYourEnvironment &&
		a.StatedGap == b.StatedGap && maps.Equal(a.ByReason, b.ByReason)
}

// AccountingSentence tells how many behaviours are in each state.
func AccountingSentence(c runs.AccountingCounts) string {
	return fmt.Sprintf("Of %s: %d validated, %d for your environment, %s.",
		words.Count(c.Units, "behaviour"), c.Validated, c.ForYourEnvironment, words.Count(c.StatedGap, "stated gap"))
}
