// Package stryker writes a run's mutants in the mutation-testing-report schema, which Stryker's viewers read.
//
// A viewer counts Timeout as detected, and leaves errors and pending mutants out of its score. That would flatter,
// so every judged mutant that is not known to be killed is given as alive, with the reason.
package stryker

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// A Report is the whole document.
type Report struct {
	SchemaVersion string              `json:"schemaVersion"`
	Thresholds    thresholds          `json:"thresholds"`
	Framework     framework           `json:"framework"`
	Files         map[string]*file    `json:"files"`
	TestFiles     map[string]testFile `json:"testFiles"`
}

type thresholds struct {
	High int `json:"high"`
	Low  int `json:"low"`
}

type framework struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

type file struct {
	Language string   `json:"language"`
	Source   string   `json:"source"`
	Mutants  []mutant `json:"mutants"`
	lines    []string
}

type mutant struct {
	ID          string   `json:"id"`
	Mutator     string   `json:"mutatorName"`
	Location    location `json:"location"`
	Replacement string   `json:"replacement"`
	Status      status   `json:"status"`
	Reason      string   `json:"statusReason,omitempty"`
	KilledBy    []string `json:"killedBy,omitempty"`
}

type testFile struct {
	Tests []test `json:"tests"`
}

type test struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type status string

const (
	killed     status = "Killed"
	survived   status = "Survived"
	noCoverage status = "NoCoverage"
	ignored    status = "Ignored"
)

// Measured returns the packages whose mutants have all been listed.
func Measured(run *runs.Run) []*runs.Package {
	return slices.DeleteFunc(slices.Clone(run.Packages), func(p *runs.Package) bool {
		return p.Mutation == nil || p.Mutation.Strength == nil
	})
}

// Of says what the repository's own tests did to each mutant, or those and the patch's.
// source gives a file's text at the run's commit.
func Of(run *runs.Run, withPatch bool, source func(name string) ([]byte, error)) (Report, error) {
	report := Report{
		SchemaVersion: "2", Thresholds: thresholds{High: 80, Low: 60}, Files: map[string]*file{},
		Framework: framework{"fleetproof", run.Record.HarnessVersion},
	}
	packages, killers := Measured(run), map[string]bool{}
	for _, p := range packages {
		var prefix string // ids and names of tests are unique only within a package
		if len(packages) > 1 {
			prefix = p.Folder + ": "
		}
		var patch []string
		if withPatch {
			patch = p.Accepted()
		}
		for _, m := range slices.Concat(p.Mutation.Mutants, p.Mutation.Others) {
			f, err := report.file(m.File, source)
			if err != nil {
				return report, err
			}
			one := judged(m, patch, p.Mutation.Strength.Sample != nil)
			if one.Location, one.Replacement, err = locate(m, f.lines); err != nil {
				return report, err
			}
			one.ID, one.Mutator = prefix+m.ID, m.Operator
			for i, name := range one.KilledBy {
				one.KilledBy[i], killers[prefix+name] = prefix+name, true
			}
			f.Mutants = append(f.Mutants, one)
		}
	}
	tests := []test{}
	for _, name := range slices.Sorted(maps.Keys(killers)) {
		tests = append(tests, test{name, name})
	}
	report.TestFiles = map[string]testFile{"": {tests}} // viewers take this name for tests whose files are not known
	return report, nil
}

func (r Report) file(name string, source func(string) ([]byte, error)) (*file, error) {
	if r.Files[name] == nil {
		text, err := source(name)
		if err != nil {
			return nil, fmt.Errorf("the run has mutants in %s, which cannot be read at its commit: %w", name, err)
		}
		r.Files[name] = &file{
			Language: strings.TrimPrefix(path.Ext(name), "."), Source: string(text),
			lines: strings.SplitAfter(string(text), "\n"),
		}
	}
	return r.Files[name], nil
}

// judged follows runs.Strength: the patch adds only what the suite is known to miss.
func judged(m runs.Mutant, patch []string, sampled bool) mutant {
	byPatch := slices.DeleteFunc(slices.Clone(m.KilledBy), func(test string) bool {
		return !slices.Contains(patch, test)
	})
	switch {
	case m.BaselineStatus == "" && sampled:
		return mutant{Status: ignored, Reason: "It is outside the sample, or its verdict is unknown."}
	case m.BaselineStatus == "":
		return mutant{Status: survived, Reason: "Unknown: the repository's tests gave no verdict, so it counts as alive."}
	case m.BaselineStatus == runs.Killed:
		return mutant{Status: killed, KilledBy: []string{cmp.Or(m.BaselineKilledBy, "a test of the repository")}}
	case m.BaselineStatus != runs.Survived:
		return mutant{Status: survived, Reason: "No test failed, so it counts as alive: " + m.BaselineStatus + "."}
	case len(byPatch) > 0:
		return mutant{Status: killed, KilledBy: byPatch, Reason: "Only the patch kills it."}
	case m.BaselineUnreached:
		return mutant{Status: noCoverage, Reason: "No test of the repository executes it."}
	}
	return mutant{Status: survived}
}
