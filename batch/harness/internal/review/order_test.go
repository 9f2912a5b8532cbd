package review

import (
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

func TestAWrongClockOrASideBranchBlocksNoProposal(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		other   runs.Record
		blocked bool
	}{
		"a later run":   {runs.Record{Branch: "main", Started: now}, true},
		"a year ahead":  {runs.Record{Branch: "main", Started: now.AddDate(1, 0, 0)}, false},
		"a side branch": {runs.Record{Branch: "bump", Started: now}, false},
	} {
		root := t.TempDir()
		propose := func(record runs.Record, sequence int) *runs.Run {
			record.Format, record.Repository = runs.Format, "app"
			w, err := runs.Create(root, record)
			if err == nil && sequence > 0 {
				err = w.JSON(runs.ProposalFile.In(runs.ToRepository), runs.Offer{Branch: "tests", At: record.Started, Sequence: sequence})
			}
			if err != nil {
				t.Fatal(err)
			}
			return runs.Examine(w.Dir())
		}
		propose(c.other, 1)
		tonight := propose(runs.Record{Branch: "main", Started: now.Add(-time.Hour)}, 0)
		if why := whyNotFrom(Proposal{Run: tonight, Destination: runs.ToRepository}, History(tonight)); (why != "") != c.blocked {
			t.Errorf("after %s: %q", name, why)
		}
		update := propose(runs.Record{Started: now.Add(-time.Minute)}, 2)
		if waiting := Waiting(History(update)); len(waiting) != 1 || waiting[0].Offer.Sequence != 2 {
			t.Errorf("after %s, feedback would go to %+v", name, waiting)
		}
	}
}
