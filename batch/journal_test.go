package batch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

type unobserved struct{}

func (unobserved) Begin(runs.Batch, int) {}
func (unobserved) Step(_, _, _ string)   {}
func (unobserved) Done(runs.Entry)       {}

func beginOf500(t *testing.T, root, seed string) *Batch {
	t.Helper()
	fleet := new(Fleet)
	for i := range 500 {
		fleet.Repositories = append(fleet.Repositories, Repository{URL: fmt.Sprint("https://git.example.com/app", i), Name: fmt.Sprint("app", i)})
	}
	options := Options{Fleet: fleet, Runs: root, Seed: seed, Observer: unobserved{}}
	options.Config.Cache, options.Config.SigningKey = t.TempDir(), filepath.Join(t.TempDir(), "signing.key")
	b, err := Begin(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// complete notes a run that has one failing case. It has no folder, so only the batch can remember it.
func complete(t *testing.T, b *Batch, name string) {
	t.Helper()
	run := &runs.Run{
		Dir: "folder", Record: runs.Record{Repository: name, Seed: b.record.Seed, Status: runs.Finished},
		Packages: []*runs.Package{{Manifest: &runs.Manifest{Crashes: []runs.Crash{{Symbol: "Share"}}}}},
	}
	if err := b.Complete(t.Context(), run, 2); err != nil {
		t.Fatal(err)
	}
}

// stored counts the settled entries of a batch's record, and the runs in its seed's file.
func stored(t *testing.T, b *Batch) (entries, uses int) {
	t.Helper()
	record, err := runs.LoadBatch(b.Runs, b.ID())
	if err != nil {
		t.Fatal(err)
	}
	seeds, _ := runs.ReadSeedRecord(filepath.Join(b.Runs, runs.SeedsFolder, record.Seed+".json"))
	return len(slices.DeleteFunc(record.Runs, func(e runs.Entry) bool { return e.Status == runs.NotStarted })), len(seeds.Uses)
}

func TestALargeBatchIsSavedWholeOnlyNowAndThen(t *testing.T) {
	b := beginOf500(t, t.TempDir(), "")
	for i, name := range b.Pending()[:25] {
		complete(t, b, name)
		if entries, uses := stored(t, b); entries != (i+1)/10*10 || uses != entries {
			t.Fatalf("after %d runs the record has %d, and the seed's file %d", i+1, entries, uses)
		}
	}
	b.Close()
	if entries, uses := stored(t, b); entries != 25 || uses != 25 {
		t.Errorf("a batch that was stopped has %d entries and %d runs of its seed, want 25", entries, uses)
	}
}

func TestAKillLosesNoResult(t *testing.T) {
	for name, nextSeed := range map[string]string{"resumed": "", "given up": "01890a5d-ac96-774b-bcce-b302099a8057"} {
		t.Run(name, func(t *testing.T) {
			killed := beginOf500(t, t.TempDir(), "")
			complete(t, killed, "app7")
			// As a full disk leaves it.
			journal, err := os.ReadFile(journalFile(killed.Runs, killed.ID()))
			if err != nil || os.WriteFile(journalFile(killed.Runs, killed.ID()), append(journal, journal[:20]...), 0o644) != nil {
				t.Fatal("the journal cannot be changed:", err)
			}
			if err := killed.Fail("app3", "no such repository", 3); err != nil {
				t.Fatal(err)
			}
			killed.release()

			next := beginOf500(t, killed.Runs, nextSeed)
			defer next.Close()
			record, err := runs.LoadBatch(killed.Runs, killed.ID())
			if err != nil {
				t.Fatal(err)
			}
			failed := record.Runs[positionsOf(record.Runs)["app3"]]
			if entries, uses := stored(t, killed); entries != 2 || uses != 1 || failed.Error != "no such repository" || failed.Attempts != 3 {
				t.Errorf("the record has %d entries, with %+v, and the seed's file %d runs", entries, failed, uses)
			}
			request, needed := next.Request("app7")
			if resumed := nextSeed == ""; needed == resumed || !resumed && len(request.Starting) != 1 {
				t.Errorf("app7 needs a run: %v, from the failing cases %v", needed, request.Starting)
			}
			if _, err := os.Stat(journalFile(killed.Runs, killed.ID())); err == nil {
				t.Error("the journal is left")
			}
		})
	}
}

func TestAJournalWithoutItsRecordStopsNoBatch(t *testing.T) {
	killed := beginOf500(t, t.TempDir(), "")
	complete(t, killed, "app7")
	killed.release()
	os.Remove(filepath.Join(killed.Runs, runs.BatchesFolder, killed.ID()+".json"))
	next := beginOf500(t, killed.Runs, "")
	defer next.Close()
	if problems := next.record.Problems; len(problems) != 1 || !strings.Contains(problems[0], killed.ID()) {
		t.Errorf("the problems are %q", problems)
	}
}
