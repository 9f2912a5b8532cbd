package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/runs/lock"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// SeedFormat names the format of a file of the seed store.
const SeedFormat = "fleetproof/seeds/v1"

// SeedsFolder holds one file for each seed, beside the repositories' folders.
const SeedsFolder = "seeds"

// A SeedRecord is every use of one seed.
type SeedRecord struct {
	Format string    `json:"format"`
	Seed   string    `json:"seed"`
	Uses   []SeedUse `json:"runs"`
}

// A SeedUse is one run, with all that failed in it.
type SeedUse struct {
	Repository string            `json:"repository"`
	RunID      string            `json:"run_id"`
	Head       string            `json:"head,omitempty"`
	Started    time.Time         `json:"started"`
	Status     Status            `json:"status"`
	Versions   map[string]string `json:"versions"`
	Failing    []FailingCase     `json:"failing_cases,omitempty"`
}

// A FailingCase is a concrete call that crashed. It outlives the generator that found it.
type FailingCase struct {
	Package string `json:"package"`
	Crash
}

// SeedRecordOf returns a run as the seed store keeps it.
func SeedRecordOf(run *Run) SeedRecord {
	r := run.Record
	use := SeedUse{Repository: r.Repository, RunID: r.RunID, Head: r.Head, Started: r.Started, Status: run.Status(), Versions: map[string]string{"fleetproof": r.HarnessVersion}}
	for tool, version := range r.Tools {
		use.Versions[tool] = version
	}
	for _, p := range run.Packages {
		if p.Manifest == nil {
			continue
		}
		use.Versions["generator"], use.Versions["derivation"] = p.Manifest.Generator.Version, p.Manifest.Generator.Derivation
		for _, crash := range p.Manifest.Crashes {
			if !crash.Documented && !crash.Route {
				use.Failing = append(use.Failing, FailingCase{p.Package, crash})
			}
		}
	}
	return SeedRecord{Format: SeedFormat, Seed: r.Seed, Uses: []SeedUse{use}}
}

// ReadSeedRecord reads one file of a store.
func ReadSeedRecord(file string) (SeedRecord, error) {
	var record SeedRecord
	err := readJSON(filepath.Dir(file), filepath.Base(file), &record)
	if err == nil && record.Format != SeedFormat {
		err = fmt.Errorf("its format is %q and not %s", record.Format, SeedFormat)
	}
	if err == nil {
		var parsed seed.Seed
		parsed, err = seed.Parse(record.Seed)
		record.Seed = parsed.String() // it will name a file
	}
	if err != nil {
		return record, &fs.PathError{Op: "reading the seed file", Path: file, Err: err}
	}
	return record, nil
}

// SeedFiles lists the store under root, in the order in which the seeds were minted.
func SeedFiles(root string) []string {
	entries, _ := os.ReadDir(filepath.Join(root, SeedsFolder)) // there may be no store yet
	var files []string
	for _, entry := range entries {
		if IsSeedFile(entry) {
			files = append(files, filepath.Join(root, SeedsFolder, entry.Name()))
		}
	}
	return files
}

// IsSeedFile goes by the name alone, since CI artifacts often lose their folders.
func IsSeedFile(entry fs.DirEntry) bool {
	name, isJSON := strings.CutSuffix(entry.Name(), ".json")
	_, err := seed.Parse(name)
	return isJSON && err == nil && !entry.IsDir()
}

// AddSeedRecord merges a record into the store under root, and returns how many of its runs were new.
func AddSeedRecord(ctx context.Context, root string, record SeedRecord) (int, error) {
	release, err := lock.Wait(ctx, filepath.Join(root, SeedsFolder, ".lock"))
	if err != nil {
		return 0, err
	}
	defer release()
	file := filepath.Join(root, SeedsFolder, record.Seed+".json")
	stored, err := ReadSeedRecord(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	order := func(a, b SeedUse) int {
		return cmp.Or(strings.Compare(a.Repository, b.Repository), a.Started.Compare(b.Started), strings.Compare(a.RunID, b.RunID))
	}
	record.Uses = slices.Concat(stored.Uses, record.Uses)
	slices.SortStableFunc(record.Uses, order)
	record.Uses = slices.CompactFunc(record.Uses, func(a, b SeedUse) bool { return order(a, b) == 0 })
	if len(record.Uses) <= len(stored.Uses) {
		return 0, nil
	}
	return len(record.Uses) - len(stored.Uses), writeJSON(file, record)
}

// Key is equal for the same call of the same function.
func (c FailingCase) Key() string {
	key, _ := json.Marshal([]any{c.Package, c.Symbol, c.Args}) // it was read as JSON; this also drops its spacing
	return string(key)
}
