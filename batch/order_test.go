package batch

import (
	"slices"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

func TestTheOrderAfterANightThatWentBadly(t *testing.T) {
	for status, want := range map[runs.Status][]string{
		runs.Finished: {"cut-twice", "cut", "left", "new", "fine", "failed", "stopped"},
		runs.Running:  {"left", "new", "fine", "failed", "stopped", "cut", "cut-twice"},
	} {
		root, yesterday := t.TempDir(), time.Now().Add(-24*time.Hour)
		before := runs.Batch{Format: runs.BatchFormat, ID: runs.BatchID(yesterday), Started: yesterday, Status: status, Runs: []runs.Entry{
			{Repository: "failed", Status: runs.Failed}, {Repository: "stopped", Status: runs.Finished, Stopped: true}, {Repository: "fine", Status: runs.Finished},
			{Repository: "left", Status: runs.NotStarted}, {Repository: "cut", Status: runs.NotStarted}, {Repository: "cut-twice", Status: runs.NotStarted},
		}}
		if err := before.Save(root); err != nil {
			t.Fatal(err)
		}
		for i, name := range []string{"cut", "cut-twice", "cut-twice"} {
			if _, err := runs.Create(root, runs.Record{Format: runs.Format, Repository: name, Batch: "earlier", Started: yesterday.Add(time.Duration(i) * time.Minute)}); err != nil {
				t.Fatal(err)
			}
		}
		b := &Batch{Options: Options{Fleet: &Fleet{}, Runs: root}, members: map[string]Repository{}, record: runs.Batch{ID: "tonight", Started: time.Now()}}
		var members []Repository
		for _, name := range []string{"failed", "stopped", "cut-twice", "cut", "left", "new", "fine"} {
			members = append(members, Repository{Name: name})
		}
		if b.plan(members); !slices.Equal(b.Pending(), want) {
			t.Errorf("after a batch that is %s: %q, want %q", status, b.Pending(), want)
		}
	}
}
