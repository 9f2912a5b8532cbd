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
	State  string // of its files, and of the previous run that its page compares it with
	Digest report.Digest
	dir    string
}

// addRuns gives each run its pages. Runs in one folder go in order, since each is compared with the one before.
func (b *builder) addRuns(ctx context.Context, dirs []string) ([]builtRun, error) {
	built := make([]builtRun, len(dirs))
	var siblings [][]int
	for i, dir := range dirs {
		if i == 0 || filepath.Dir(dir) != filepath.Dir(dirs[i-1]) {
			siblings = append(siblings, nil)
		}
		siblings[len(siblings)-1] = append(siblings[len(siblings)-1], i)
	}
	return built, b.inParallel(ctx, len(siblings), func(p *press, group int) error {
		var last *report.Digest
		for _, i := range siblings[group] {
			var err error
			built[i], err = p.addRunIfChanged(dirs[i], last)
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
func (p *press) addRunIfChanged(dir string, last *report.Digest) (builtRun, error) {
	within, err := filepath.Rel(p.Runs, dir)
	if err != nil {
		return builtRun{}, err
	}
	home := path.Join("runs", slug(filepath.ToSlash(within)))
	page := path.Join(home, "index.html")
	state := fingerprint(dir) + digestOf(last)
	if known := p.memory.Runs[page]; known.State == state {
		if _, err := p.top.root.Stat(page); err == nil {
			p.top.keep(path.Join(home, ledgerName))
			return builtRun{state, known.Digest, dir}, nil
		}
	}
	digest, err := p.addRun(dir, home, last)
	return builtRun{state, digest, dir}, err
}
