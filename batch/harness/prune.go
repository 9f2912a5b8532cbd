package harness

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// A Pruning is what became of one old run.
type Pruning struct {
	Run    string `json:"run"`
	Files  int    `json:"files"`
	Bytes  int    `json:"bytes"`
	Spared string `json:"spared,omitempty"` // why
}

// Prune removes the bulky files of the runs that started before a time, under a signed record. With dryRun it only says which.
func Prune(ctx context.Context, config Config, before time.Time, dryRun bool) ([]Pruning, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	p := pruner{before: before, dryRun: dryRun}
	if p.signer, p.trusted, err = config.openKeys(); err != nil {
		return nil, err
	}
	repositories, err := os.ReadDir(config.Runs)
	for _, repository := range repositories {
		if err = p.pruneRepository(ctx, config.Runs, repository.Name()); err != nil {
			break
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

// pruneRepository goes from the newest run, so that a quiet night is judged before the run that it carries goes.
func (p *pruner) pruneRepository(ctx context.Context, root, repository string) error {
	carried, latest := map[string]bool{}, true
	for stub := range runs.History(root, repository) {
		if err := ctx.Err(); err != nil {
			return err
		}
		old := stub.Started.Before(p.before)
		if !stub.Signed || !old && !stub.Carries {
			latest = latest && !stub.Signed
			continue
		}
		run, outcome := runs.Examine(stub.Dir), Pruning{Run: path.Join(repository, filepath.Base(stub.Dir))}
		var err error
		switch {
		case !old:
		case latest:
			outcome.Spared = "it is the repository's latest run"
		case carried[filepath.Base(stub.Dir)]:
			outcome.Spared = "a later run still carries it"
		default:
			err = p.prune(run, &outcome)
		}
		if err != nil {
			return err
		}
		if run.Carried != nil && run.Pruned == nil && (!old || outcome.Spared != "") {
			carried[run.Carried.Folder] = true
		}
		if old && (run.Pruned == nil || outcome.Files > 0) {
			p.done = append(p.done, outcome)
		}
		latest = false
	}
	return nil
}

func (p *pruner) prune(run *runs.Run, outcome *Pruning) error {
	files := slices.DeleteFunc(slices.Clone(run.Files), keptByPruning)
	if run.Pruned != nil && len(files) == 0 {
		return nil
	}
	// Our signature will stand for the verdicts, so the run must be one that we trust.
	verification := p.trusted.Verify(run)
	if verification.Trust != runs.Trusted {
		outcome.Spared = "its evidence is " + string(verification.Trust) + ", and not verified under a trusted key"
		return nil
	}
	record := report.PruningRecord(run, verification)
	record.At, record.Files = stage.Now(), map[string]string{}
	for file, content := range run.Contents(files) {
		record.Files[file], record.Bytes = runs.Digest(content), record.Bytes+len(content)
	}
	if outcome.Files, outcome.Bytes = len(files), record.Bytes; p.dryRun {
		return nil
	}
	// A pruning that was killed has its record already, and only needs finishing.
	if run.Pruned == nil {
		if err := p.signer.SignPruning(run, record); err != nil {
			return err
		}
	}
	return errors.Join(removeFiles(run.Dir, files), Rederive(run.Dir))
}

// keptByPruning selects what trends and advisory pages are made of, and what verifies it.
func keptByPruning(file string) bool {
	dir := path.Dir(file)
	return runs.Derived(file) || runs.AddendumOf(file) != "" || dir == "." || dir == runs.AttestFolder || dir == runs.PruneFolder ||
		file == runs.WorklistFile || path.Base(file) == runs.ExposuresFile.Name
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
