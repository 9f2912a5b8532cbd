package site

import (
	"context"
	"errors"
	"path"
	"path/filepath"

	"github.com/fleetproof/fleetproof/report"
)

// A builtRun is a run that has its pages.
type builtRun struct {
	State  string // of its files, of the run that it carries, and of the one that its page compares it with
	Digest report.Digest
	dir    string
}

// addRuns gives each run its pages. Runs in one folder go in order, since each is compared with the one before.
func (b *builder) addRuns(ctx context.Context, dirs []string) ([]builtRun, error) {
	all, err := fingerprints(ctx, dirs)
	if err != nil {
		return nil, err
	}
	built := make([]builtRun, len(dirs))
	var siblings [][]int
	for i, dir := range dirs {
		if i == 0 || filepath.Dir(dir) != filepath.Dir(dirs[i-1]) {
			siblings = append(siblings, nil)
		}
		siblings[len(siblings)-1] = append(siblings[len(siblings)-1], i)
	}
	return built, b.inParallel(ctx, len(siblings), func(p *press, group int) error {
		prints := map[string]string{} // by folder name, which is how a quiet night names the run that it carries
		for _, i := range siblings[group] {
			prints[filepath.Base(dirs[i])] = all[i]
		}
		var last *report.Digest
		for _, i := range siblings[group] {
			var err error
			built[i], err = p.addRunIfChanged(dirs[i], last, prints)
			if err := errors.Join(err, ctx.Err()); err != nil {
				return err
			}
			if err := p.renderIfFull(); err != nil {
				return err
			}
			last = &built[i].Digest
		}
		return nil
	})
}

// addRunIfChanged keeps the pages of a run whose files and predecessor are as the last build saw them.
func (p *press) addRunIfChanged(dir string, last *report.Digest, prints map[string]string) (builtRun, error) {
	home := p.homeOf(dir)
	page := path.Join(home, "index.html")
	state := func(digest report.Digest) string {
		return prints[filepath.Base(dir)] + prints[digest.Source] + digestOf(last)
	}
	known := p.memory.Runs[page]
	if known.State == state(known.Digest) {
		if _, err := p.top.root.Stat(page); err == nil {
			p.top.keep(path.Join(home, ledgerName))
			return builtRun{known.State, known.Digest, dir}, nil
		}
	}
	digest, err := p.addRun(dir, home, last)
	return builtRun{state(digest), digest, dir}, err
}

// homeOf returns the folder of a run's pages.
func (b *builder) homeOf(dir string) string {
	within, _ := filepath.Rel(b.Runs, dir) // Find returned it from there
	return path.Join("runs", slug(filepath.ToSlash(within)))
}
