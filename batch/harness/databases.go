package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/lockfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// The large ecosystems get new advisories every few days, so two weeks without one means that updates have stopped.
const defaultMaxDataAge = 14 * 24 * time.Hour

// markOld judges the age of the data behind a lookup. Data without a date cannot be shown to be recent.
func (c Config) markOld(databases []runs.Database) {
	limit := *cmp.Or(c.OSVMaxAge, new(defaultMaxDataAge))
	for i, d := range databases {
		databases[i].Old = limit > 0 && time.Since(d.Newest) > limit
	}
}

func (c Config) databaseFolder() string { return cmp.Or(c.OSVDatabase, filepath.Join(c.Cache, "osv")) }

// UpdateAdvisories downloads the offline databases from a mirror, or from OSV if from is empty:
// those named, or else those that Ecosystems gives. One that fails does not keep the others from their update.
// It returns their folder and how many records they hold.
func UpdateAdvisories(ctx context.Context, config Config, from string, ecosystems []string) (dir string, records int, err error) {
	if config.OSVDatabase == "" {
		if config, err = config.withDefaults(); err != nil {
			return "", 0, err
		}
	}
	if len(ecosystems) == 0 {
		ecosystems = storedEcosystems(config)
	}
	dir = config.databaseFolder()
	for _, ecosystem := range slices.Compact(slices.Sorted(slices.Values(ecosystems))) {
		if filepath.Base(ecosystem) != ecosystem || !filepath.IsLocal(ecosystem) {
			return "", 0, fmt.Errorf("%q is not the name of an ecosystem, such as npm or crates.io", ecosystem)
		}
		n, failed := advisory.Update(ctx, cmp.Or(from, advisory.PublicDatabases), dir, ecosystem)
		if failed != nil {
			err = errors.Join(err, fmt.Errorf("updating the %s advisories: %w", ecosystem, failed))
		}
		records += n
	}
	return dir, records, err
}

// UpdateExploits downloads the lists of exploited flaws into the folder that UpdateAdvisories returned. It says which it could not get.
func UpdateExploits(ctx context.Context, from, dir string) []string {
	return advisory.UpdateExploits(ctx, from, dir)
}

// Exploits reads those lists, as far as the folder of databases has them.
func (c Config) Exploits() (report.Exploits, error) {
	if c.Cache = c.CacheFolder(); c.Cache == "" && c.OSVDatabase == "" {
		return report.Exploits{}, nil
	}
	return advisory.ReadExploits(c.databaseFolder())
}

// Ecosystems lists those whose databases a fleet needs: the adapters', any already downloaded, those in each repository's
// latest run, and those whose files a member has that was never run. A member that cannot be read is among the problems.
func Ecosystems(ctx context.Context, config Config, members []Request) (ecosystems, problems []string) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, []string{err.Error()}
	}
	ecosystems = storedEcosystems(config)
	for _, member := range members {
		if lastRealRun(config.Runs, member.Name) != "" {
			continue
		}
		files, err := checkout.Files(ctx, member.Location, member.Args.Head, config.Cache)
		if err != nil {
			problems = append(problems, fmt.Sprintf("the ecosystems of %s are unknown: %v", member.Name, err))
		}
		for _, file := range files {
			if ecosystem := lockfile.Ecosystem(file); advisory.Covers(ecosystem) {
				ecosystems = append(ecosystems, ecosystem)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ecosystems))), problems
}

func storedEcosystems(config Config) []string {
	ecosystems := slices.Concat(databases(), advisory.Present(config.databaseFolder()))
	repositories, _ := os.ReadDir(config.Runs) // there may be no runs yet
	for _, repository := range repositories {
		previous := lastRealRun(config.Runs, repository.Name())
		var worklist runs.Worklist
		if previous == "" || stage.ReadJSON(previous, runs.WorklistFile, &worklist) != nil {
			continue
		}
		for _, item := range worklist.Dependencies() {
			if advisory.Covers(item.Ecosystem) && !slices.Contains(ecosystems, item.Ecosystem) {
				ecosystems = append(ecosystems, item.Ecosystem)
			}
		}
	}
	return ecosystems
}

// lastRealRun takes one that was made by hand too, since it only decides what is downloaded.
func lastRealRun(root, repository string) (dir string) {
	for stub := range runs.History(root, repository) {
		if stub.Signed && didRealWork(stub) && !wallclock.Ahead(stub.Started) {
			return stub.Dir
		}
	}
	return ""
}
