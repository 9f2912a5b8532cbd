package driver_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang"
	"github.com/fleetproof/fleetproof/batch/harness/internal/goldentest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/sandbox/backend"
)

// A vector is a job for a function that each language's archive has, and what every driver must answer.
type vector struct {
	Name, Function string
	Inputs, Seen   []int    // each is a call's one number
	Mutants        []string // by a part of their edited line
	Required, Dead bool     // whether those are also each case's required kills, or dead
	Job            json.RawMessage
	Want           []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryDriverPassesTheVectors(t *testing.T) {
	t.Parallel()
	var vectors []vector
	data, err := os.ReadFile("testdata/vectors.json")
	must(t, err)
	must(t, json.Unmarshal(data, &vectors))
	for name, language := range map[string]adapter.Adapter{"go": golang.Adapter{}, "python": python.Adapter{}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := open(t, language, name)
			for _, v := range vectors {
				job, names := s.jobOf(v)
				if got := summaryOf(s.call(job), names); !slices.Equal(got, v.Want) {
					t.Errorf("%s: got %q, want %q", v.Name, got, v.Want)
				}
			}
		})
	}
}

func TestAGoFunctionIsNotBlamedForALockThatAnotherLeftHeld(t *testing.T) {
	t.Parallel()
	s := open(t, golang.Adapter{}, "lock")
	job := func(function string, n int) driver.Job {
		job, _ := s.jobOf(vector{Function: function, Inputs: []int{n}, Job: []byte(`{"mode": "measure"}`)})
		return job
	}
	got := slices.Concat(summaryOf(s.call(job("careless", 0)), nil), summaryOf(s.call(job("careful", 1)), nil))
	if want := []string{"0 faulted", "0 returned"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A subject is the one unit of an archive, in the real sandbox.
type subject struct {
	t      *testing.T
	unit   adapter.Unit
	caller search.Caller
}

func open(t *testing.T, language adapter.Adapter, name string) subject {
	if testing.Short() {
		t.Skip("it builds in the sandbox")
	}
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	must(t, err)
	box, err := backend.Open(t.Context(), "bwrap", "")
	must(t, err)
	// The harness's tests use the same cache, since warming it takes half a minute.
	cache := filepath.Join(os.TempDir(), fmt.Sprint("fleetproof-test-cache-", os.Getuid()))
	must(t, os.MkdirAll(cache, 0o700))
	project, err := language.Open(t.Context(), adapter.Workspace{
		Name: name, Source: goldentest.Folder(t, archive.Files), Dir: ".", Scratch: t.TempDir(),
		Cache: cache, CacheKey: "vectors-" + name, Sandbox: box, Progress: func(string) {},
	})
	must(t, err)
	inventory, err := project.Resolve(t.Context())
	must(t, err)
	component, err := project.Component(t.Context(), inventory.Items[0])
	if must(t, err); len(component.Units) != 1 {
		t.Fatalf("%d units, with the gaps %v", len(component.Units), component.API.Gaps)
	}
	s := subject{t: t, unit: component.Units[0]}
	s.caller, err = s.unit.Caller(t.Context())
	must(t, err)
	t.Cleanup(s.caller.(interface{ Release() }).Release)
	return s
}

func (s subject) call(job driver.Job) driver.Outcome {
	outcomes, err := s.caller.Call(s.t.Context(), []driver.Job{job})
	must(s.t, err)
	return outcomes[0]
}

func (s subject) jobOf(v vector) (job driver.Job, mutantNames map[int]string) {
	targets := s.unit.Targets()
	target := targets[slices.IndexFunc(targets, func(target adapter.Target) bool {
		return strings.HasSuffix(strings.ToLower(target.Symbol), v.Function)
	})]
	casesOf := func(numbers []int) (cases [][]value.Value) {
		for _, n := range numbers {
			cases = append(cases, withNumber(&value.Type{Kind: value.Record, Fields: target.Params}, n).Items)
		}
		return cases
	}
	job, mutantNames = driver.Job{Symbol: target.Symbol, Cases: casesOf(v.Inputs)}, map[int]string{}
	for _, edited := range v.Mutants {
		id := s.mutant(edited)
		job.Mutants, mutantNames[id] = append(job.Mutants, id), edited
	}
	if v.Required {
		job.RequiredKills = slices.Repeat([][]int{job.Mutants}, len(job.Cases))
	}
	if v.Dead {
		job.Dead = job.Mutants
	}
	if v.Seen != nil {
		earlier := driver.Job{Symbol: job.Symbol, Mode: driver.Explore, Cases: casesOf(v.Seen)}
		job.Seen = s.call(earlier.Budgeted()).Reports[0].Features
	}
	// Once for the mode, which decides the budget, and once more for changes to that.
	must(s.t, json.Unmarshal(v.Job, &job))
	job = job.Budgeted()
	must(s.t, json.Unmarshal(v.Job, &job))
	return job, mutantNames
}

func (s subject) mutant(edited string) int {
	mutants, err := s.unit.Mutants()
	must(s.t, err)
	squeeze := strings.NewReplacer(" ", "").Replace
	for _, mutant := range mutants.Switchable {
		if strings.Contains(squeeze(mutant.After), squeeze(edited)) {
			return mutant.Switch
		}
	}
	s.t.Fatalf("no mutant gives %s, of %v", edited, mutants.Switchable)
	return 0
}

func withNumber(t *value.Type, n int) value.Value {
	if t.Numeric() {
		return value.Of(strconv.Itoa(n))
	}
	v := t.Zero()
	v.Items[0] = withNumber(t.Fields[0], n)
	return v
}

func summaryOf(outcome driver.Outcome, mutantNames map[int]string) (lines []string) {
	for _, report := range outcome.Reports {
		line := fmt.Sprint(report.Case, " ", report.Ending)
		if len(report.Features) > 0 {
			line += ", new"
		}
		for _, id := range report.Kills {
			if line += ", kills " + mutantNames[id]; slices.Contains(report.InSetUp, id) {
				line += " in the set-up"
			}
		}
		lines = append(lines, line)
	}
	if outcome.Unaffordable > 0 {
		lines = append(lines, fmt.Sprint(outcome.Unaffordable, " unaffordable"))
	}
	if death := outcome.Death; death != nil {
		lines = append(lines, fmt.Sprint(death.Case, " ", death.Ending, ", and is the last"))
	}
	return lines
}
