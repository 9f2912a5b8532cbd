package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// A folder under one of these names is being put together, or taken apart. Readers pass over both.
const (
	stagedFold   = ".folding"
	foldedFolder = ".folded"
)

// Fold replaces the quiet nights that started before a time by a signed record for each repository and month. With dryRun it only says which.
// The caller must hold the lock on the folder of runs.
func Fold(ctx context.Context, config Config, before time.Time, dryRun bool) ([]Pruning, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	// The nights' own signatures go, so the one that replaces them must be one that readers know.
	if config.development && config.Keyless == (evidence.Keyless{}) && len(config.TrustedKeys)+len(config.Signers) > 0 {
		return nil, errors.New("folding would put a development key in the place of trusted signers; name the signing key")
	}
	// A machine that only coordinates batches has no key, and gets none here.
	if _, err := os.Stat(config.SigningKey); err != nil && config.Keyless == (evidence.Keyless{}) {
		return nil, fmt.Errorf("folding needs the signing key: %w", err)
	}
	return eachRepository(ctx, config, before, dryRun, (*pruner).foldRepository)
}

func (p *pruner) foldRepository(ctx context.Context, root, repository string) error {
	dir, stubs := filepath.Join(root, repository), signedRuns(root, repository)
	due := slices.DeleteFunc(slices.Clone(stubs), func(stub runs.Stub) bool { return !stub.Carries || !stub.Started.Before(p.before) })
	months := map[string][]string{}
	for _, fold := range runs.Folds(dir) {
		months[runs.Month(filepath.Base(fold))] = append(months[runs.Month(filepath.Base(fold))], fold)
	}
	if len(due) > 0 {
		needed := p.needed(root, repository, stubs)
		for _, stub := range slices.Backward(due) {
			if name := filepath.Base(stub.Dir); needed[name] != "" {
				p.done = append(p.done, Pruning{Run: path.Join(repository, name), Spared: needed[name]})
			} else {
				months[runs.Month(name)] = append(months[runs.Month(name)], stub.Dir)
			}
		}
	}
	if len(months) > 0 && !p.dryRun { // a kill may have left them
		if err := errors.Join(os.RemoveAll(filepath.Join(dir, stagedFold)), os.RemoveAll(filepath.Join(dir, foldedFolder))); err != nil {
			return err
		}
	}
	for _, month := range slices.Sorted(maps.Keys(months)) {
		if folders := months[month]; len(folders) > 1 || !runs.IsFold(folders[0]) {
			if err := errors.Join(ctx.Err(), p.foldMonth(ctx, repository, folders)); err != nil {
				return err
			}
		}
	}
	return nil
}

// foldMonth joins nights and earlier folds. They go only once the new fold is whole, verified and on the disk.
func (p *pruner) foldMonth(ctx context.Context, repository string, folders []string) error {
	var fold runs.Fold
	var joined []*runs.Run
	var outcome Pruning
	for _, dir := range folders {
		run := runs.Examine(dir)
		verification := p.trusted.Verify(run)
		switch why := unfoldable(run, verification); {
		case ctx.Err() != nil:
			return ctx.Err()
		case why != "":
			p.done = append(p.done, Pruning{Run: path.Join(repository, filepath.Base(dir)), Spared: why})
			continue
		case run.Fold != nil:
			fold.Merge(run.Fold)
		default:
			outcome.Bytes += fold.Add(run, runs.FoldedNight{Statement: evidence.StatementDigest(run), Signer: signerKind(verification)})
			outcome.Nights, outcome.Files = outcome.Nights+1, outcome.Files+len(run.Files)
		}
		joined = append(joined, run)
	}
	if outcome.Nights == 0 && len(joined) < 2 {
		return nil
	}
	nights, err := json.Marshal(fold)
	if err != nil {
		return err
	}
	id := strings.TrimPrefix(runs.Digest(nights), "sha256:")[:12]
	target := filepath.Join(filepath.Dir(folders[0]), fold.Name(id))
	if outcome.Run = path.Join(repository, filepath.Base(target)); !p.dryRun {
		// The name follows from the content, so after a kill the fold is found among those that were joined.
		others := slices.DeleteFunc(slices.Clone(joined), func(run *runs.Run) bool { return run.Dir == target })
		if len(others) == len(joined) {
			record := runs.Record{Format: runs.FoldFormat, RunID: id, Repository: repository, Status: runs.Finished, Started: stage.Now(), HarnessVersion: Version()}
			err = p.writeFold(target, record, nights)
		}
		if err == nil {
			err = removeRuns(others)
		}
	}
	if err == nil {
		p.done = append(p.done, outcome)
	}
	return err
}

func unfoldable(run *runs.Run, verification runs.Verification) string {
	switch {
	case verification.Trust != runs.Trusted:
		return distrust(verification)
	case len(run.Damage) > 0 || run.Fold == nil && run.Carried == nil:
		return "one of its records cannot be read"
	case len(run.Reviews) > 0:
		return "it holds a proposal"
	}
	return ""
}

func signerKind(verification runs.Verification) (kind string) {
	for _, statement := range verification.Statements {
		if kind != runs.DevelopmentKey {
			kind = statement.Kind
		}
	}
	return kind
}

func (p *pruner) writeFold(target string, record runs.Record, nights []byte) error {
	staged := filepath.Join(filepath.Dir(target), stagedFold)
	defer os.RemoveAll(staged)
	w := runs.Reopen(filepath.Join(staged, filepath.Base(target))) // a writer keeps its half-written files beside its folder
	if err := errors.Join(w.JSON(runs.RecordFile, record), w.File(runs.FoldFile, nights)); err != nil {
		return err
	}
	if err := p.signer.SignRun(w); err != nil {
		return err
	}
	if written := runs.Examine(w.Dir()); written.Fold == nil || p.trusted.Verify(written).Trust != runs.Trusted {
		return fmt.Errorf("the fold %s cannot be read back, so its nights stay", filepath.Base(target))
	}
	if err := errors.Join(syncFolder(filepath.Join(w.Dir(), runs.AttestFolder)), syncFolder(w.Dir())); err != nil {
		return err
	}
	if err := os.Rename(w.Dir(), target); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(target))
}

func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// removeRuns hides each first, so that a kill cannot leave half a folder to be taken for damaged evidence.
func removeRuns(all []*runs.Run) error {
	for _, run := range all {
		hidden := filepath.Join(filepath.Dir(run.Dir), foldedFolder)
		if err := errors.Join(os.Rename(run.Dir, hidden), os.RemoveAll(hidden)); err != nil {
			return err
		}
	}
	return nil
}
