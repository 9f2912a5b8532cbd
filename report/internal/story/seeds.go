package story

import (
	"fmt"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// SeedLines is one seed of the store, for a terminal.
func SeedLines(record runs.SeedRecord) []string {
	var cases []string
	for _, use := range record.Uses {
		for _, failing := range use.Failing {
			cases = append(cases,
				fmt.Sprintf("  %s: %s: %s", use.Repository, failing.Reproducer, words.FirstLine(failing.Message)))
		}
	}
	failed := figures.CountIf(record.Uses, func(use runs.SeedUse) bool { return use.Status != runs.Finished })
	head := fmt.Sprintf("%s  %s, %d failed, %s", record.Seed, words.Count(len(record.Uses), "run"), failed,
		words.Count(len(cases), "failing case"))
	return append([]string{head}, cases...)
}
