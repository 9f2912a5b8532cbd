package harness_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// A store is the runs of one repository, made as batches would.
type store struct {
	*testing.T
	harness  *harness.Harness
	config   harness.Config
	location string
}

// newStore takes what harnessWith returns.
func newStore(t *testing.T, h *harness.Harness, records, location string) store {
	return store{t, h, configIn(filepath.Dir(records)), location}
}

func (s store) night(proofBudget time.Duration) *runs.Run {
	s.Helper()
	previous, _ := harness.Previous(s.config.Runs, "app")
	run, err := s.harness.Run(s.Context(), harness.Request{
		Location: s.location, Name: "app", Seed: seedtest.Seed(s.T), Batch: runs.BatchID(time.Now()), Args: runs.Args{Budget: runs.BudgetReduced},
		ProofBudget: &proofBudget, Previous: previous, Latest: harness.Latest(s.config.Runs, "app"), Carry: true,
	})
	if must(s.T, err); run.Status() != runs.Finished {
		s.Fatalf("the run is %s: %s", run.Status(), run.Record.Error)
	}
	return run
}

func (s store) commit(file, content string) {
	must(s.T, os.WriteFile(filepath.Join(s.location, file), []byte(content), 0o600))
	gittest.Commit(s.T, s.location)
}

func (s store) prune() []harness.Pruning {
	s.Helper()
	done, err := harness.Prune(s.Context(), s.config, time.Now(), false)
	must(s.T, err)
	return done
}

// digests are in the order of their starts.
func (s store) digests() (all []report.Digest) {
	s.Helper()
	dirs, err := runs.Find(s.config.Runs)
	must(s.T, err)
	for _, dir := range dirs {
		for run, verification := range (evidence.Policy{}).Open(dir) {
			all = append(all, report.DigestOf(run, verification))
		}
	}
	slices.SortFunc(all, func(a, b report.Digest) int { return a.Started.Compare(b.Started) })
	return all
}

// stillHas compares whole digests, so that it also covers a field that is added later.
func (s store) stillHas(before []report.Digest, event string) {
	s.Helper()
	after := s.digests()
	if len(after) != len(before) {
		s.Fatalf("%s made %d digests of %d", event, len(after), len(before))
	}
	for i := range before {
		if !reflect.DeepEqual(before[i], after[i]) {
			s.Errorf("%s made\n%+v of\n%+v", event, after[i], before[i])
		}
	}
}

func sizeOf(t *testing.T, dir string) (bytes int64) {
	must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += info.Size()
		}
		return err
	}))
	return bytes
}

// asFirstReleasePruned replaces a run's pruning by one that keeps no proofs and no findings.
func (s store) asFirstReleasePruned(dir string) {
	run := runs.Examine(dir)
	record := *run.Pruned
	record.Facts = nil
	for file, content := range run.Contents(run.Files) {
		if strings.HasPrefix(file, "triage/") || strings.HasPrefix(file, "execute/") {
			record.Files[file] = runs.Digest(content)
			defer os.Remove(filepath.Join(dir, file))
		}
	}
	signer, err := evidence.OpenSigner(s.config.SigningKey)
	must(s.T, err, os.RemoveAll(filepath.Join(dir, runs.PruneFolder)), signer.SignPruning(run, record))
}

// Each kind of fact is here once: a defect, a failing test, a package that does not build and a gap in CI.
const eventfulApp = `
-- go.mod --
module example.com/app
go 1.22
-- app.go --
package app
import "LIBRARY"
func Show(n int) string { return lib.Format(n) }
func Share(total, people int) int { return total / people }
-- limit.go --
package app
func Limit() int { return 1 }
-- app_test.go --
package app
import "testing"
func TestShow(t *testing.T) { if Show(1) != "1" { t.Fail() } }
func TestLimit(t *testing.T) { if Limit() != 1 { t.Fail() } }
-- broken/b.go --
package b
func B() int { return "" }
-- .github/workflows/ci.yml --
on: push
jobs: {build: {runs-on: ubuntu-latest, steps: [{uses: someone/action@v1}]}}
`

func TestPruningAndFoldingChangeNoDigest(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	lib := serveModule(t, "testdata/go-library.txtar")
	h, records := harnessWith(t, "Go", record("GO-PRUNED-OPEN", "", "Go", lib, "9.0.0", "Format"), record("GO-PRUNED-FIXED", "", "Go", lib, "1.2.0", "Parse"))
	s := newStore(t, h, records, gittest.New(t, strings.ReplaceAll(eventfulApp, "LIBRARY", lib)))
	require(t, s.location, lib, "v1.0.0")
	first := s.night(0)
	s.night(time.Hour)
	s.night(time.Hour)
	require(t, s.location, lib, "v1.3.0")
	s.commit("limit.go", "package app\nfunc Limit() int { return 2 }\n")
	upgrade := s.night(time.Hour)
	s.night(time.Hour)
	s.commit("NOTES", "")
	s.night(0)

	before, sizes := s.digests(), []int64{sizeOf(t, first.Dir), sizeOf(t, upgrade.Dir)}
	if d := before[3]; d.Summary.Fixed != 1 || d.Summary.Changes == 0 || len(d.Findings) < 2 || len(d.Untested) == 0 || len(d.Makers) == 0 ||
		before[0].Summary.Deferred == 0 || before[0].Summary.Strength.Compared == 0 || slices.Equal(before[0].Verdicts, before[2].Verdicts) {
		shown, _ := json.MarshalIndent(before, "", " ")
		t.Fatalf("some kind of fact is missing from the runs:\n%s", shown)
	}
	// One of the nights that caught up is folded before its run is pruned, and the others after.
	s.fold(before[2].Started)
	s.stillHas(before, "folding")
	done := s.prune()
	for i, run := range []*runs.Run{first, upgrade} {
		if runs.Examine(run.Dir).Pruned == nil || sizeOf(t, run.Dir) >= sizes[i] {
			t.Fatalf("%d bytes became %d, after %+v", sizes[i], sizeOf(t, run.Dir), done)
		}
	}
	s.stillHas(before, "pruning")
	s.fold(time.Now())
	s.stillHas(before, "folding after pruning")
	story, err := os.ReadFile(filepath.Join(upgrade.Dir, runs.StoryFile))
	if must(t, err); !strings.Contains(string(story), "Limit gives result 2") || !strings.Contains(string(story), "A test proves that the upgrade") {
		t.Errorf("the pruned run no longer tells what it found:\n%s", story)
	}

	s.asFirstReleasePruned(upgrade.Dir)
	for _, d := range s.digests()[3:5] {
		if !d.Forgotten || d.Advisories[0].Proof != "pruned" || d.Summary.Defects == 0 {
			t.Errorf("what the first release pruned does not read as unknown: %+v", d)
		}
	}
}

func TestPruningMakesNoRunLarger(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	h, records := harnessWith(t, "npm", record("GHSA-SMALL", "", "npm", "other", "2.0.0"))
	s := newStore(t, h, records, gittest.New(t, "-- package.json --\n{}\n-- package-lock.json --\n"+
		`{"lockfileVersion": 3, "packages": {"node_modules/left-pad": {"version": "1.3.0"}}}`))
	old := []*runs.Run{s.night(0), s.night(0)}
	s.commit("NOTES", "")
	s.night(0)
	sizes := []int64{sizeOf(t, old[0].Dir), sizeOf(t, old[1].Dir)}
	s.prune()
	for i, run := range old {
		if size := sizeOf(t, run.Dir); size > sizes[i] {
			t.Errorf("%d bytes became %d", sizes[i], size)
		}
	}
}
