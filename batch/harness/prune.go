package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// A Pruning is what became of one old run, or of the quiet nights that went into one fold.
type Pruning struct {
	Run    string `json:"run"`
	Files  int    `json:"files"`
	Bytes  int    `json:"bytes"`
	Spared string `json:"spared,omitempty"` // why
	Nights int    `json:"nights,omitempty"` // Run is then the fold
}

// Prune removes the bulky files of the runs that started before a time, under a signed record. With dryRun it only says which.
// It leaves quiet nights, which have none, to Fold.
func Prune(ctx context.Context, config Config, before time.Time, dryRun bool) ([]Pruning, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	return eachRepository(ctx, config, before, dryRun, (*pruner).pruneRepository)
}

// eachRepository goes on past one that fails.
func eachRepository(ctx context.Context, config Config, before time.Time, dryRun bool, do func(*pruner, context.Context, string, string) error) (_ []Pruning, err error) {
	p := &pruner{before: before, dryRun: dryRun}
	if p.signer, p.trusted, err = config.openKeys(); err != nil {
		return nil, err
	}
	repositories, err := os.ReadDir(config.Runs)
	for _, repository := range repositories {
		if failure := do(p, ctx, config.Runs, repository.Name()); ctx.Err() != nil {
			return p.done, errors.Join(err, ctx.Err())
		} else if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", repository.Name(), failure))
		}
	}
	return p.done, err
}

type pruner struct {
	signer  *evidence.Signer
	trusted evidence.Policy
	before  time.Time
	dryRun  bool
	done    []Pruning
}

func (p *pruner) pruneRepository(ctx context.Context, root, repository string) error {
	stubs := signedRuns(root, repository)
	if !slices.ContainsFunc(stubs, func(stub runs.Stub) bool { return stub.Started.Before(p.before) }) {
		return nil
	}
	needed, nights := p.needed(root, repository, stubs), foldsBySource(filepath.Join(root, repository))
	for _, stub := range stubs { // newest first, so a quiet night comes before the run that it carries
		if err := ctx.Err(); err != nil {
			return err
		}
		name, old := filepath.Base(stub.Dir), stub.Started.Before(p.before)
		var carried runs.Carried
		if stub.Carries && stage.ReadJSON(stub.Dir, runs.CarriedFile, &carried) == nil {
			if nights[carried.Folder] = append(nights[carried.Folder], stub.Dir); !old || needed[name] != "" {
				needed[carried.Folder] = stillCarried
			}
		}
		outcome := Pruning{Run: path.Join(repository, name), Spared: needed[name]}
		if !old || stub.Carries && outcome.Spared == "" {
			continue
		}
		if outcome.Spared == "" {
			if err := p.prune(runs.Examine(stub.Dir), nights[name], &outcome); err != nil {
				return err
			}
		}
		if outcome.Files > 0 || outcome.Spared != "" {
			p.done = append(p.done, outcome)
		}
	}
	return nil
}

func signedRuns(root, repository string) []runs.Stub {
	return slices.DeleteFunc(slices.Collect(runs.History(root, repository)), func(stub runs.Stub) bool { return !stub.Signed })
}

// foldsBySource lists, by the folder of a run, the folds with a night that carries it.
func foldsBySource(dir string) map[string][]string {
	folds := map[string][]string{}
	for _, folder := range runs.Folds(dir) {
		for _, night := range cmp.Or(runs.Examine(folder).Fold, &runs.Fold{}).Nights {
			folds[night.Carries] = slices.Compact(append(folds[night.Carries], folder))
		}
	}
	return folds
}

const stillCarried = "a later run still carries it"

// needed says, by folder, why the runs that the next night goes on from must stay whole.
func (p *pruner) needed(root, repository string, stubs []runs.Stub) map[string]string {
	const latest = "it is the repository's latest run"
	needed := map[string]string{}
	// The next batch may trust any signer, or only those that we do.
	for _, past := range []Past{{root: root}, {root, p.trusted}} {
		needed[folderOf(past.Newest(didRealWork, repository))] = "the next batch goes on from it"
		needed[folderOf(past.Newest(finished, repository))] = latest
	}
	// A run by hand may reuse the results of another such run.
	if i := slices.IndexFunc(stubs, func(stub runs.Stub) bool { return didRealWork(stub) && !wallclock.Ahead(stub.Started) }); i >= 0 {
		if folder := folderOf(stubs[i]); needed[folder] == "" && storesUnits(runs.Examine(stubs[i].Dir)) {
			needed[folder] = "the next run reuses its results"
		}
	}
	// It may have failed, or have been made by hand.
	if i := slices.IndexFunc(stubs, func(stub runs.Stub) bool { return !wallclock.Ahead(stub.Started) }); i >= 0 {
		needed[filepath.Base(stubs[i].Dir)] = latest
	}
	return needed
}

func storesUnits(run *runs.Run) bool {
	return slices.ContainsFunc(run.Packages, func(p *runs.Package) bool { return run.Has(p.Path(runs.UnitsFile)) })
}

// prune takes the folders, of quiet nights and of folds, that carry the run.
func (p *pruner) prune(run *runs.Run, nights []string, outcome *Pruning) error {
	files := slices.DeleteFunc(slices.Clone(run.Files), keptByPruning)
	if run.Pruned != nil { // a pruning that was killed has its record already, and only needs finishing
		files = slices.DeleteFunc(slices.Clone(run.Files), func(file string) bool { return run.Pruned.Files[file] == "" })
	}
	if len(files) == 0 {
		return nil
	}
	// Our signature will stand for the verdicts, so the run must be one that we trust.
	verification := p.trusted.Verify(run)
	if outcome.Spared = distrust(verification); outcome.Spared != "" {
		return nil
	}
	record := report.PruningRecord(run, verification)
	record.At, record.Files = stage.Now(), map[string]string{}
	for file, content := range run.Contents(files) {
		record.Files[file], record.Bytes = runs.Digest(content), record.Bytes+len(content)
	}
	if run.Pruned == nil {
		if outcome.Spared = p.noteNights(record, filepath.Base(run.Dir), nights); outcome.Spared != "" {
			return nil
		}
		if encoded, err := json.MarshalIndent(record, "", "  "); err != nil || len(encoded)+pruningOverhead >= record.Bytes {
			outcome.Spared = "the signed record would take more room than it frees"
			return err
		}
	}
	if outcome.Files, outcome.Bytes = len(files), record.Bytes; p.dryRun {
		return nil
	}
	if run.Pruned == nil {
		if err := p.signer.SignPruning(run, record); err != nil {
			return err
		}
	}
	return errors.Join(removeFiles(run.Dir, files), Rederive(run.Dir))
}

// pruningOverhead is room for the record's signature, with a certificate and a log entry, and for what the derived files say of it.
const pruningOverhead = 16 << 10

func distrust(verification runs.Verification) string {
	if verification.Trust == runs.Trusted {
		return ""
	}
	return "its evidence is " + string(verification.Trust) + ", and not verified under a trusted key"
}

// noteNights adds the goals that the nights could no longer be judged on. It returns any reason to spare their run.
func (p *pruner) noteNights(record runs.Pruned, source string, folders []string) string {
	for _, dir := range folders {
		for night, verification := range p.trusted.Open(dir) {
			if night.Carried != nil && night.Carried.Folder != source {
				continue
			}
			if verification.Trust != runs.Trusted || verification.Source == nil {
				return stillCarried + ", and does not verify under a trusted key"
			}
			for i, goal := range report.Assess(night.Source, *verification.Source).Goals {
				if before := record.Goals[i]; goal.Verdict != before.Verdict || goal.Measurement != before.Measurement {
					record.Facts.CaughtUp[night.Record.RunID] = append(record.Facts.CaughtUp[night.Record.RunID], goal)
				}
			}
		}
	}
	return ""
}

// keptByPruning selects what a fleet's pages are made of, and what verifies it.
func keptByPruning(file string) bool {
	dir := path.Dir(file)
	return runs.Derived(file) || runs.AddendumOf(file) != "" || dir == "." || dir == runs.AttestFolder ||
		file == runs.WorklistFile || file == runs.LookupFile || file == runs.PipelineTriageFile || file == runs.UpgradesFile ||
		slices.ContainsFunc([]runs.PackageFile{runs.ExposuresFile, runs.ProofsFile, runs.TriageFile}, func(kept runs.PackageFile) bool {
			return strings.HasPrefix(file, kept.Stage+"/") && path.Base(file) == kept.Name
		})
}

func removeFiles(dir string, files []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if err := root.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// Removing a folder fails while anything is left in it.
		for parent := path.Dir(file); root.Remove(parent) == nil; {
			parent = path.Dir(parent)
		}
	}
	return nil
}
