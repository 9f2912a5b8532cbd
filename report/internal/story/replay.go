package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A Comparison is a run beside its replay.
type Comparison struct {
	Tests       int      `json:"tests"`
	Mutants     int      `json:"mutants"`
	Differences []string `json:"differences"`
	// Notes say what was not as in the first run, and so could explain a difference.
	Notes []string `json:"notes"`
}

// Compare says how a replay's dependencies, tests, verdicts and mutant outcomes differ from the original's.
func Compare(original, replay *runs.Run) Comparison {
	c := Comparison{Differences: []string{}, Notes: []string{}}
	// Tests that were executed as stored are printed as today's generator prints, so their text may differ.
	reprinted := slices.ContainsFunc(replay.Packages, func(p *runs.Package) bool { return p.Manifest != nil && p.Manifest.TakenFrom != "" })
	was, is := replayFacts(original, !reprinted), replayFacts(replay, !reprinted)
	mutants := compareMutants(original, replay, was, is)
	all := maps.Clone(was)
	maps.Copy(all, is)
	for _, subject := range slices.Sorted(maps.Keys(all)) {
		if was[subject] != is[subject] {
			c.Differences = append(c.Differences,
				fmt.Sprintf("%s: was %s, and is %s", subject, cmp.Or(was[subject], "absent"), cmp.Or(is[subject], "absent")))
		}
	}
	version := func(tool, was, is string) {
		if was != is {
			c.Notes = append(c.Notes, fmt.Sprintf("The run used %s %s, and the replay %s.", tool, was, cmp.Or(is, "none")))
		}
	}
	version("fleetproof", original.Record.HarnessVersion, replay.Record.HarnessVersion)
	for _, ecosystem := range runs.SplitEcosystems(original.Record.Ecosystem) {
		version("the toolchain", original.Record.Tools[ecosystem], replay.Record.Tools[ecosystem])
	}
	if said := figures.ReuseOf(original).Said(); len(said) > 0 {
		c.Notes = append(c.Notes, "The run "+said.String()+". The replay computed them again.")
	}
	if measureDiffers(original, replay) {
		c.Notes = append(c.Notes, "The run is from before the repository's own tests faced every mutant. Mutants are "+
			"matched by their place, since their ids have changed. Only those that generated tests faced both times count.")
	}
	for _, p := range slices.Concat(original.Packages, replay.Packages) {
		if p.Manifest == nil {
			continue
		}
		if p.Manifest.TakenFrom != "" {
			c.Notes = append(c.Notes, fmt.Sprintf(
				"The generator's version differs: %s made the tests of %s. They were executed as stored, and not generated "+
					"again.", p.Manifest.Generator.Version, p.Package))
		}
		for _, reason := range p.Manifest.Inexact {
			c.Notes = append(c.Notes, "A seed may not repeat here: "+reason+".")
		}
	}
	c.Mutants = mutants
	for _, p := range original.Packages {
		c.Tests += goals.PacketCounts(p).Tests
	}
	return c
}

// replayFacts is all that a seed should decide.
func replayFacts(run *runs.Run, withText bool) map[string]string {
	facts := map[string]string{"the run": strings.TrimSuffix(string(run.Status())+": "+run.Record.Error, ": ")}
	if run.Worklist != nil {
		for _, item := range run.Worklist.Dependencies() {
			// The toolchain has a note of its own.
			if item.Package != runs.StandardLibrary {
				facts["the dependency "+item.PURL] = "resolved"
			}
		}
	}
	for _, p := range run.Packages {
		for _, attempt := range cmp.Or(p.Proofs, &runs.Proofs{}).Attempts {
			facts["the advisory "+attempt.Advisory+" of "+p.Package] = attempt.Outcome
		}
		if p.Manifest == nil || p.Triage == nil || p.Mutation == nil {
			continue
		}
		for _, file := range p.Manifest.Files {
			if withText {
				facts["the file "+file.File] = words.ShortKey(file.Digest)
			}
		}
		for _, crash := range p.Manifest.Crashes {
			facts["the call "+crash.Reproducer] = "a " + crash.Kind
		}
		for _, test := range p.Triage.Tests {
			facts[fmt.Sprintf("the test %s of %s", test.Name, p.Package)] = fmt.Sprintf("%q (%s)", test.Verdict, test.Action)
		}
		if p.Patch != nil && withText {
			facts["the patch of "+p.Package] = words.ShortKey(runs.Digest(p.Patch))
		}
	}
	return facts
}

func measureDiffers(original, replay *runs.Run) bool {
	return !slices.ContainsFunc(original.Packages, figures.IsMeasured) &&
		slices.ContainsFunc(replay.Packages, figures.IsMeasured)
}

// compareMutants adds to the facts of both runs the outcomes that can be compared, and returns of how many mutants.
func compareMutants(original, replay *runs.Run, was, is map[string]string) (compared int) {
	first, again := outcomesByPlace(original), outcomesByPlace(replay)
	lenient := measureDiffers(original, replay)
	for place, before := range first {
		after, found := again[place]
		// The suite's verdict can be unknown for want of time, which no seed decides.
		bySuite := before.suite != "" && after.suite != ""
		if bySuite {
			was[place+", by the repository's tests"], is[place+", by the repository's tests"] = before.suite, after.suite
		}
		// Today's version lets generated tests face other mutants than earlier ones did.
		byGenerated := before.generated != runs.NotTried && (!lenient || after.generated != runs.NotTried)
		if byGenerated || !found || !lenient {
			was[place], is[place] = before.generated, after.generated
		}
		if bySuite || byGenerated {
			compared += before.mutants
		}
	}
	for place, after := range again {
		if _, found := first[place]; !found && !lenient {
			is[place] = after.generated
		}
	}
	return compared
}

// outcomes are those of the mutants that make one edit in one place.
type outcomes struct {
	generated, suite string
	mutants          int
}

// outcomesByPlace does not go by ids, which an earlier version gave out by position.
func outcomesByPlace(run *runs.Run) map[string]outcomes {
	all := map[string]outcomes{}
	for _, p := range run.Packages {
		if p.Mutation == nil {
			continue
		}
		for _, m := range slices.Concat(p.Mutation.Mutants, p.Mutation.Others) {
			place := fmt.Sprintf("the %s mutant at %s:%d:%d, %q", m.Operator, m.File, m.Line, m.Column,
				strings.TrimSpace(m.After))
			one := all[place]
			if m.Status != runs.NotTried || one.mutants == 0 {
				one.generated += m.Status
			}
			if len(m.KilledBy) > 0 {
				one.generated += " by " + strings.Join(m.KilledBy, " ")
			}
			if figures.IsMeasured(p) {
				one.suite += m.BaselineStatus
			}
			one.mutants++
			all[place] = one
		}
	}
	return all
}
