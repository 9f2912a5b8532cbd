// Package report turns a run's records into goals, a story and packet text.
// Its functions are pure: they read no file and no clock. It names what the packages under internal/ implement.
package report

import (
	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/runs"
)

// Catch is how many of all mutants the own tests of some packages kill, alone and with the patch.
// Where a package was sampled, its counts are scaled to all its mutants.
type Catch = figures.Catch

// Exposure counts a run's advisories. One that applies to several versions or packages counts once, at its worst.
type Exposure = figures.Exposure

// Strength sums up what the generated tests of some packages did to the mutants that they faced.
type Strength = figures.Strength

// A Summary is a run's headline figures.
type Summary = figures.Summary

// Summarize computes a run's headline figures.
func Summarize(run *runs.Run) Summary {
	return figures.Summarize(run)
}

// Warnings says, in a line each, what a run could not do.
func Warnings(run *runs.Run) []string {
	return figures.Warnings(run)
}

// Assess judges a run against the thirteen goals. docs/goals.md has the rules.
func Assess(run *runs.Run, verification runs.Verification) runs.Assessment {
	return goals.Assess(run, verification)
}

// GoalIDs lists G1 to G13.
func GoalIDs() []string {
	return goals.GoalIDs()
}

// PacketCounts computes, from the records, the figures that a packet states.
func PacketCounts(p *runs.Package) runs.PacketCounts {
	return goals.PacketCounts(p)
}
