package report

import (
	"fmt"

	"github.com/fleetproof/fleetproof/runs"
)

// SeedLines is one seed of the store, for a terminal.
func SeedLines(record runs.SeedRecord) []string {
	var cases []string
	for _, use := range record.Uses {
		for _, failing := range use.Failing {
			cases = append(cases, fmt.Sprintf("  %s: %s: %s", use.Repository, failing.Reproducer, firstLine(failing.Message)))
		}
	}
	failed := count(record.Uses, func(use runs.SeedUse) bool { return use.Status != runs.Finished })
	head := fmt.Sprintf("%s  %s, %d failed, %s", record.Seed, Count(len(record.Uses), "run"), failed, Count(len(cases), "failing case"))
	return append([]string{head}, cases...)
}
