package batch

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// Enough for any repository's open defects, and small enough to travel with a request: Temporal takes 2 MB.
const (
	startingCasesKept = 50
	startingCaseBytes = 16 << 10
)

// startingCases returns each repository's stored failing cases, the newest first. Those of the
// seed in use are left out, so that a seed gives the same tests before and after it is stored.
func startingCases(root, seed string) (cases map[string][]runs.FailingCase, problems []string) {
	cases = map[string][]runs.FailingCase{}
	for _, file := range slices.Backward(runs.SeedFiles(root)) {
		record, err := runs.ReadSeedRecord(file)
		if err != nil {
			problems = append(problems, "the seed file "+filepath.Base(file)+" is passed over: "+errors.Unwrap(err).Error())
		}
		if err != nil || record.Seed == seed {
			continue
		}
		for _, use := range record.Uses {
			for _, failing := range use.Failing {
				cases[use.Repository] = withCase(cases[use.Repository], failing)
			}
		}
	}
	return cases, problems
}

// startingFor includes the cases that were stored under a former name.
func (b *Batch) startingFor(r Repository) (cases []runs.FailingCase) {
	for _, name := range r.names() {
		for _, failing := range b.starting[name] {
			cases = withCase(cases, failing)
		}
	}
	return cases
}

func withCase(known []runs.FailingCase, failing runs.FailingCase) []runs.FailingCase {
	small := len(failing.Args)+len(failing.Reproducer)+len(failing.Message) <= startingCaseBytes
	if small && len(known) < startingCasesKept && !slices.ContainsFunc(known, func(c runs.FailingCase) bool { return c.Key() == failing.Key() }) {
		return append(known, failing)
	}
	return known
}

// CollectSeeds merges every seed file under dirs into the store under root. It returns how
// many files it read and how many runs were new. A bad file costs no other its place.
func CollectSeeds(ctx context.Context, root string, dirs []string) (files, added int, err error) {
	var failures []error
	for _, dir := range dirs {
		// The separator makes the walk enter a folder that is a link.
		failures = append(failures, filepath.WalkDir(dir+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && runs.IsSeedFile(entry) {
				var record runs.SeedRecord
				if record, err = runs.ReadSeedRecord(file); err == nil {
					var n int
					n, err = runs.AddSeedRecord(ctx, root, record)
					files, added = files+1, added+n
				}
			}
			failures = append(failures, err)
			return ctx.Err()
		}))
	}
	return files, added, errors.Join(failures...)
}
