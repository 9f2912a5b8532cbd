package batch

import (
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func TestARenameKeepsRejectedTestsAndFailingCases(t *testing.T) {
	fleet, err := parse([]byte("repositories: [{url: a, name: storefront, formerly: [web]}]"), "/")
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	decision := runs.Decision{Decision: runs.Rejected}
	decision.Symbol = "Fee"
	w, err := runs.Create(root, runs.Record{Format: runs.Format, Repository: "web"})
	if err != nil || w.JSON(runs.ProposalFile.In(runs.ToRepository), runs.Offer{}) != nil ||
		w.JSON(runs.AcceptanceFile.In(runs.ToRepository), runs.Acceptance{Decisions: []runs.Decision{decision}}) != nil {
		t.Fatal("the run cannot be written: ", err)
	}
	crash := func(symbol string) runs.FailingCase { return runs.FailingCase{Crash: runs.Crash{Symbol: symbol}} }
	b := &Batch{
		Options: Options{Fleet: fleet, Runs: root}, members: map[string]Repository{"storefront": fleet.Repositories[0]},
		starting: map[string][]runs.FailingCase{"web": {crash("Share"), crash("Split")}, "storefront": {crash("Share")}, "other": {crash("Else")}},
	}
	request, _ := b.Request("storefront")
	if !slices.Equal(request.Args.Rejected, []runs.Rejection{decision.Rejection}) || len(request.Starting) != 2 {
		t.Errorf("the request has %+v and %+v", request.Args.Rejected, request.Starting)
	}
}
