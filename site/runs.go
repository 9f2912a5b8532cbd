package site

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// A builtFolder is a run, or a fold of quiet nights, that has its pages.
type builtFolder struct {
	dir     string
	print   string // its fingerprint, from before it was verified
	state   string // of its files, and of all else that its pages depend on
	digests []report.Digest
}

// A builtRun is one run or folded night, and the folder that holds it.
type builtRun struct {
	Digest report.Digest
	dir    string
}

func runsOf(folders []builtFolder) (all []builtRun) {
	for _, folder := range folders {
		for _, digest := range folder.digests {
			all = append(all, builtRun{digest, folder.dir})
		}
	}
	return all
}

// addRuns gives each folder its pages.
func (b *builder) addRuns(ctx context.Context, dirs []string) ([]builtFolder, error) {
	prints, err := fingerprints(ctx, dirs)
	if err != nil {
		return nil, err
	}
	built := make([]builtFolder, len(dirs))
	b.built = make(map[string]*builtFolder, len(dirs))
	var groups []siblings
	for i, dir := range dirs {
		if i == 0 || filepath.Dir(dir) != filepath.Dir(dirs[i-1]) {
			groups = append(groups, siblings{prints: map[string]string{}})
		}
		group := &groups[len(groups)-1]
		built[i], b.built[dir] = builtFolder{dir: dir, print: prints[i]}, &built[i]
		group.prints[filepath.Base(dir)], group.folders = prints[i], append(group.folders, &built[i])
	}
	return built, b.inParallel(ctx, len(groups), func(p *press, i int) error { return p.addSiblings(ctx, groups[i]) })
}

// stillVerifies returns the digest of a run that this build has found to verify, if neither its files nor those of the run
// that it carries have changed since. So it vouches for whatever was read from those folders before the call.
func (b *builder) stillVerifies(dir string) (report.Digest, bool) {
	unchanged := func(dir string) bool { return b.built[dir] != nil && b.built[dir].print == fingerprint(dir) }
	if runs.IsFold(dir) || !unchanged(dir) || len(b.built[dir].digests) != 1 {
		return report.Digest{}, false
	}
	d := b.built[dir].digests[0]
	return d, d.Verifies() && (d.Source == "" || unchanged(filepath.Join(filepath.Dir(dir), d.Source)))
}

// siblings are the folders of one repository, in order.
type siblings struct {
	folders []*builtFolder
	prints  map[string]string // by folder name, which is how a quiet night names the run that it carries
}

// addSiblings takes the folds first, since each run is compared with the one before it, which may be a folded night.
func (p *press) addSiblings(ctx context.Context, group siblings) error {
	var shared report.Digest
	add := func(folder *builtFolder, last *report.Digest, surroundings string) error {
		if err := errors.Join(p.addIfChanged(folder, last, surroundings, group.prints), ctx.Err()); err != nil {
			return err
		}
		for i := range folder.digests {
			shareFields(&folder.digests[i], &shared)
			shared = folder.digests[i]
		}
		return p.renderIfFull()
	}
	var folded []*report.Digest
	for _, folder := range group.folders {
		if !runs.IsFold(folder.dir) {
			continue
		}
		if err := add(folder, nil, group.monthOf(folder)); err != nil {
			return err
		}
		for i := range folder.digests {
			folded = append(folded, &folder.digests[i])
		}
	}
	slices.SortStableFunc(folded, func(a, b *report.Digest) int { return strings.Compare(a.Folder, b.Folder) })
	var last *report.Digest
	for _, folder := range group.folders {
		if runs.IsFold(folder.dir) {
			continue
		}
		for ; len(folded) > 0 && folded[0].Folder < filepath.Base(folder.dir); folded = folded[1:] {
			last = toCompareWith(last, folded[0])
		}
		if err := add(folder, last, digestOf(last)); err != nil {
			return err
		}
		for i := range folder.digests {
			last = toCompareWith(last, &folder.digests[i])
		}
	}
	return nil
}

// toCompareWith passes over what the fleet's history does: a run that does not verify, and one made by hand between batches.
func toCompareWith(last, next *report.Digest) *report.Digest {
	if next.Doubt == "" && (next.Batch != "" || last == nil || last.Batch == "") {
		return next
	}
	return last
}

// monthOf changes with any folder in which one of a fold's nights could count instead.
func (s siblings) monthOf(fold *builtFolder) string {
	var prints []string
	for _, other := range s.folders {
		if name := filepath.Base(other.dir); runs.Month(name) == runs.Month(filepath.Base(fold.dir)) {
			prints = append(prints, name, s.prints[name])
		}
	}
	return strings.Join(prints, " ")
}

// addIfChanged keeps the pages of a folder whose files, carried runs and surroundings are as the last build saw them.
func (p *press) addIfChanged(folder *builtFolder, last *report.Digest, surroundings string, prints map[string]string) (err error) {
	home := p.homeOf(folder.dir)
	state := func(digests []report.Digest) string {
		parts := []string{prints[filepath.Base(folder.dir)], surroundings}
		for _, d := range digests {
			parts = append(parts, prints[d.Source])
			for _, origin := range d.Origins { // it is linked for as long as it is there
				parts = append(parts, strconv.FormatBool(prints[origin] != ""))
			}
		}
		return runs.Digest([]byte(strings.Join(parts, " ")))
	}
	if known := p.memory.known[home]; known.state == state(known.digests) {
		if _, err := p.top.root.Stat(path.Join(home, "index.html")); err == nil {
			p.top.keep(path.Join(home, ledgerName))
			folder.state, folder.digests = known.state, known.digests
			return nil
		}
	}
	folder.digests, err = p.addFolder(folder.dir, home, last, prints)
	folder.state = state(folder.digests)
	return err
}

const runsFolder = "runs"

// homeOf returns the folder of a run's pages.
func (b *builder) homeOf(dir string) string {
	within, _ := filepath.Rel(b.Runs, dir) // Find returned it from there
	return path.Join(runsFolder, slug(filepath.ToSlash(within)))
}
