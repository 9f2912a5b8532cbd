package simulation

import (
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/site"
)

// compareWho holds an answer from the recent runs and the cache to the model of all runs.
func (w *world) compareWho(estate report.Estate, cache string) {
	query, err := report.ParseQuery(advisoryOf(w.night % packages).Package)
	w.must(err)
	want := site.Users{Doubts: map[string]string{}}
	for repository, latest := range estate.Repositories {
		page, doubt := repository.Inventory()
		if page != "" {
			want.Uses = append(want.Uses, query.Select(repository.Uses(runs.Examine(page).Worklist))...)
		}
		if doubt != "" {
			want.Doubts[latest.Repository] = doubt
		}
		if page+doubt != "" {
			want.Repositories++
		}
	}
	report.SortUses(want.Uses)
	got, err := site.Who(w.Context(), site.Options{Runs: w.config.Runs, Out: w.config.Runs, Policy: w.policy, Now: w.now(), Cache: cache}, query)
	w.must(err)
	if !slices.Equal(got.Uses, want.Uses) || !maps.Equal(got.Doubts, want.Doubts) || got.Repositories != want.Repositories {
		w.failf("who says\n%+v\nand should say\n%+v", got, want)
	}
	w.happened["a use of a package"] += len(got.Uses)
}
