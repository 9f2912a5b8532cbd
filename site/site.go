// Package site renders run folders as a static site, whose links work from disk and under any path.
package site

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/lock"
	"github.com/fleetproof/fleetproof/themes"
)

// Options say what to build and where.
type Options struct {
	Runs, Out   string
	BaseURL     string            // optional: it only adds canonical links
	Theme       string            // optional: a folder whose files replace the theme's
	WriteUps    map[string]string // a Markdown file for each repository that has one, by name
	Evidence    string            // which of a run's files to publish; EvidenceSafe by default
	StandsFor   time.Duration     // how long a run stands for its repository; 3 days by default
	Now         time.Time         // the time as of which the fleet is shown; the clock's by default
	TrustedKeys []crypto.PublicKey
	Policy      evidence.Policy // whom to trust beside those
	Security    report.Security
	// Cache, if set, is a private folder that keeps what Who needs of each verified run until a file of that run changes.
	Cache string
	// Judge, if set, is given the model of the fleet that the pages show.
	Judge func(report.Estate)
}

// ErrNoRuns is matched by the error for a folder of runs that does not exist.
var ErrNoRuns = errors.New("there is no folder of runs")

// Build writes the site and returns the path of its first page. A damaged run
// gets a page that says so, and costs no other run its own.
func Build(ctx context.Context, options Options) (string, error) {
	b, dirs, err := newBuilder(options)
	if err != nil {
		return "", err
	}
	if b.theme, err = themes.WithOverrides(options.Theme); err != nil {
		return "", err
	}
	release, err := lock.Wait(ctx, filepath.Join(options.Out, ledgerName+".lock"))
	if err != nil {
		return "", err
	}
	defer release()
	root, err := os.OpenRoot(options.Out)
	if err != nil {
		return "", err
	}
	if b.top, err = openFolder(root); err != nil {
		return "", err
	}
	defer b.top.close()
	return filepath.Join(options.Out, "index.html"), b.build(ctx, dirs)
}

// newBuilder also finds the run folders.
func newBuilder(options Options) (*builder, []string, error) {
	dirs, err := runs.Find(options.Runs)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w at %s; run `fleetproof batch`, or name one with --runs", ErrNoRuns, options.Runs)
	}
	options.Policy = options.Policy.With(options.TrustedKeys...)
	return &builder{Options: options}, withoutCopies(dirs), err
}

// withoutCopies drops the copies of runs in any site, this one or another, that lies among the runs.
func withoutCopies(dirs []string) []string {
	return slices.DeleteFunc(dirs, func(dir string) bool {
		_, err := os.Stat(filepath.Join(filepath.Dir(dir), ledgerName))
		return filepath.Base(dir) == "files" && err == nil
	})
}

// A builder is what the workers of one build share.
type builder struct {
	Options
	theme  fs.FS
	top    *folder
	memory *memory
	built  map[string]*builtFolder // by its folder among the runs
}

func (b *builder) build(ctx context.Context, dirs []string) (err error) {
	if b.memory, err = recall(b.top, b.Options, b.theme); err != nil {
		return err
	}
	packages := &inventory{indexHead: indexHead{State: b.stateOf(dirs), AsOf: b.today(), Doubts: map[string]string{}}}
	built, err := b.addRuns(ctx, dirs)
	if err != nil {
		return err
	}
	if err := b.addEstate(ctx, runsOf(built), packages, time.Now()); err != nil {
		return err
	}
	if err := b.memory.store(b.top, built, b.homeOf); err != nil {
		return err
	}
	if b.Cache != "" { // so that the first question is quick too, when the site is gone or out of date
		if _, err := b.readInventory(ctx, dirs, ""); err != nil {
			return err
		}
	}
	return b.top.finish()
}
