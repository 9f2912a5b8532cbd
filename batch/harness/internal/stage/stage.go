// Package stage is what the stages of a run share. Each stage reads the records of earlier ones from the run folder and
// writes its own. Those that run tests also hand on their Work. None knows a language.
package stage

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/focus"
	"github.com/fleetproof/fleetproof/batch/harness/internal/model"
	"github.com/fleetproof/fleetproof/batch/harness/internal/proof"
	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Env is one stage's view of a run.
type Env struct {
	*runs.Writer
	Run      *runs.Run // the records so far
	Seed     seed.Seed
	Starting []runs.FailingCase
	Replayed *runs.Run // nil unless this is a replay
	Previous string    // the folder of the run whose cases generation starts from, if any
	Source   fs.FS     // the commit
	Project  adapter.Project
	Base     *Base        // nil in a rescan
	Focus    *focus.Focus // nil unless this is a check
	// Environment is that of the head, once intake has prepared it.
	Environment *environment.Environment
	Sandbox     *Recorder
	Progress    func(detail string)
	// Redact removes this machine's paths and credentials from what host tools said.
	Redact func(string) string
	Model  *model.Session // nil without one
	Proofs proof.Cache
	Fixes  proof.Fixes
	// ProofBudget is nil if only the clock limits proofs.
	ProofBudget *time.Duration
	// Earlier holds the attempts of the repository's earlier nights, if any.
	Earlier *runs.Run
	LookUp  func(context.Context, []runs.Item) runs.Lookup
	// Clock ends before the deadline, so that what is finished by then can still be delivered.
	Clock  Clock
	Alarm  Alarm
	Undone []runs.Undone
	// Workers is how many units or suites are worked on at once.
	Workers int
	Reuse   Reuse
	work    map[string]*Work // by folder
	opened  dependencies
}

// Now returns the time as records hold it.
func Now() time.Time { return wallclock.Now() }

// Seconds returns a duration as records hold it.
func Seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// OwnFirst returns the packages in scope, in the order in which they get their time.
func (e *Env) OwnFirst() []*runs.Package {
	var own, others []*runs.Package
	for _, p := range e.Run.Packages {
		if p.FirstParty() {
			own = append(own, p)
		} else {
			others = append(others, p)
		}
	}
	return append(own, others...)
}

// EachComponent calls do for each package that gets generated tests: own code, and the changed dependencies that analysis chose.
func (e *Env) EachComponent(ctx context.Context, do func(*runs.Package, adapter.Component) error) error {
	for _, p := range e.OwnFirst() {
		if p.API == nil {
			continue
		}
		component, err := e.component(ctx, p)
		if err == nil {
			err = do(p, component)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.Package, err)
		}
	}
	return nil
}

func (e *Env) component(ctx context.Context, p *runs.Package) (adapter.Component, error) {
	if p.FirstParty() {
		return e.Project.Component(ctx, p.Item)
	}
	return e.dependencyComponent(ctx, p)
}

// WriteSandboxRecord writes, into folder, what was enforced since the last such
// record. It returns nil and writes nothing if no sandbox has started since.
func (e *Env) WriteSandboxRecord(folder string) (*runs.SandboxRecord, error) {
	record := e.Sandbox.Take()
	if record == nil {
		return nil, nil
	}
	return record, e.JSON(path.Join(folder, runs.SandboxName), record)
}

// RedactGaps returns gaps as records may hold them.
func (e *Env) RedactGaps(gaps []runs.Gap) []runs.Gap {
	gaps = slices.Clone(gaps)
	for i := range gaps {
		gaps[i].Reason = e.Redact(gaps[i].Reason)
	}
	return gaps
}

// Tests reads back the cases that generation kept for a package.
func (e *Env) Tests(p *runs.Package) ([]adapter.Test, error) { return TestsIn(e.Dir(), p) }

// TestsIn is Tests for any run's folder.
func TestsIn(dir string, p *runs.Package) (tests []adapter.Test, err error) {
	err = ReadJSON(dir, p.Path(runs.CasesFile), &tests)
	return tests, err
}

// ReadJSON reads a file of any run's folder.
func ReadJSON(dir, file string, into any) error {
	folder, err := runs.OpenFolder(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	data, err := folder.Read(file)
	if err != nil {
		return fmt.Errorf("reading %s: %w", file, err)
	}
	return json.Unmarshal(data, into)
}

// Print returns the files of those tests that belong to unit.
func Print(unit adapter.Unit, tests []adapter.Test) ([]adapter.File, error) {
	return unit.Print(slices.DeleteFunc(slices.Clone(tests), func(test adapter.Test) bool { return test.Unit != unit.Name() }))
}

// ReplayedPackage returns a package's records in the run that this one repeats, or nil.
func (e *Env) ReplayedPackage(p *runs.Package) *runs.Package {
	if e.Replayed != nil {
		if i := slices.IndexFunc(e.Replayed.Packages, func(was *runs.Package) bool { return was.Folder == p.Folder }); i >= 0 {
			return e.Replayed.Packages[i]
		}
	}
	return nil
}

// SeedOf is the run's seed. In a replay, a unit that was reused gets the seed of the run that computed it.
func (e *Env) SeedOf(p *runs.Package, unit string) seed.Seed {
	if was := e.ReplayedPackage(p); was != nil && was.Results != nil && was.Results.Reuse != nil {
		for _, reused := range was.Results.Reuse.Reused {
			if s, err := seed.Parse(reused.Seed); reused.Unit == unit && err == nil {
				return s
			}
		}
	}
	return e.Seed
}

// BehavioursAmong returns the package's behaviours among some sorted names of functions.
func BehavioursAmong(p *runs.Package, functions []string) []string {
	symbols := []string{}
	for _, behaviour := range p.API.Behaviours {
		if _, found := slices.BinarySearch(functions, behaviour.Symbol); found {
			symbols = append(symbols, behaviour.Symbol)
		}
	}
	return symbols
}
