package site

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// readInventory finds the uses of one package in the runs. A batch's run that counts replaces all that was known of
// its repository's packages, so older runs are read only where the model turns out not to count it.
func (b *builder) readInventory(ctx context.Context, dirs []string, name string) (*inventory, error) {
	histories, store := map[string]*history{}, b.readingStore()
	for _, dir := range dirs {
		home := filepath.Dir(dir)
		if histories[home] == nil {
			histories[home] = &history{key: report.PackageKey(name), worklists: map[string]*runs.Worklist{}}
		}
		histories[home].dirs = append(histories[home].dirs, dir)
	}
	estate, err := b.readHistories(ctx, histories, store)
	for repository, latest := range estate.Repositories {
		page, doubt := repository.Inventory()
		home, retired := filepath.Dir(latest.Page), page == "" && doubt == ""
		if h := histories[home]; h != nil && !latest.Started.Before(h.fetched) && (retired || filepath.Dir(page) == home) {
			h.passed = nil
		}
	}
	for _, h := range histories {
		if len(h.passed) > 0 && err == nil {
			estate, err = b.readHistories(ctx, histories, store)
		}
	}
	v := &inventory{indexHead: indexHead{Doubts: map[string]string{}}}
	for repository, latest := range estate.Repositories {
		v.add(repository, latest.Repository, func(page string) *runs.Worklist { return histories[filepath.Dir(page)].worklists[page] })
	}
	return v, err
}

// readHistories reads the recent runs, or when it is called again those that are still passed over. It returns the model of all.
func (b *builder) readHistories(ctx context.Context, histories map[string]*history, store readingStore) (report.Estate, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, h := range histories {
		group.Go(func() error {
			if len(h.passed) > 0 {
				h.readPassed(ctx, store.open(h.dirs))
			} else if len(h.digests) == 0 {
				h.readRecent(ctx, store.open(h.dirs))
			}
			return ctx.Err()
		})
	}
	stopped := group.Wait()
	var digests []report.Digest
	for _, h := range histories {
		digests = append(digests, h.digests...)
	}
	estate, err := b.estateOf(digests, time.Now())
	return estate, errors.Join(stopped, err)
}

// A history is one repository's folder of runs, as far as it has been read. A digest's page is its run's folder.
type history struct {
	key       string   // of the package that is asked for
	dirs      []string // oldest first
	passed    []string // those that have not been read
	digests   []report.Digest
	worklists map[string]*runs.Worklist // by page, with only what bears on the package
	// The starts of the newest finished runs of a batch that looked at the repository, and that listed its packages.
	fetched, listed time.Time
}

func (h *history) readRecent(ctx context.Context, r *reader) {
	defer r.close()
	for _, dir := range slices.Backward(h.dirs) {
		if ctx.Err() != nil || h.isSuperseded(dir) {
			h.passed = append(h.passed, dir)
		} else {
			h.take(dir, r.read(dir))
		}
	}
}

func (h *history) readPassed(ctx context.Context, r *reader) {
	defer r.close()
	maps.Copy(r.used, r.stored) // the recent runs' readings stay
	for ; len(h.passed) > 0 && ctx.Err() == nil; h.passed = h.passed[1:] {
		h.take(h.passed[0], r.read(h.passed[0]))
	}
}

func startOf(dir string) time.Time {
	_, started := (&runs.Run{Dir: dir}).Place()
	return started
}

// isSuperseded goes by a folder's name. A quiet night lists no packages, so any later night supersedes it.
func (h *history) isSuperseded(dir string) bool {
	switch started, fetched := startOf(dir), h.fetched.Truncate(time.Second); {
	case started.IsZero() || !started.Before(fetched):
		return false
	case runs.IsFold(dir):
		// It is named by its first night and holds no other month's. Folding spares a repository's newest night.
		return started.Format("200601") != fetched.UTC().Format("200601") || startOf(h.dirs[len(h.dirs)-1]).Equal(fetched)
	case started.Before(h.listed.Truncate(time.Second)):
		return true
	}
	_, notQuiet := os.Lstat(filepath.Join(dir, runs.CarriedFile))
	return notQuiet == nil
}

func (h *history) take(dir string, read reading) {
	h.worklists[dir] = &runs.Worklist{Items: leadingTo(read.Items, h.key)}
	for _, d := range read.Digests {
		d.Page = dir
		h.digests = append(h.digests, d)
		if !d.Verifies() || d.Batch == "" || d.Unfetched || d.Summary.Status != runs.Finished || d.Repository != filepath.Base(filepath.Dir(dir)) {
			continue
		}
		if h.fetched.IsZero() {
			h.fetched = d.Started
		}
		if h.listed.IsZero() && len(d.Packages) > 0 {
			h.listed = d.Started
		}
	}
}

// leadingTo returns the items of one package, and those on the paths to them.
func leadingTo(items []runs.Item, key string) (kept []runs.Item) {
	wanted, isKept := map[string]bool{}, make([]bool, len(items))
	for first, grew := true, true; grew; first = false {
		grew = false
		for i := range items {
			if !isKept[i] && (wanted[items[i].PURL] || first && report.PackageKey(items[i].Package) == key) {
				isKept[i], grew, wanted[items[i].Via] = true, true, items[i].Via != ""
			}
		}
	}
	for i := range items {
		if isKept[i] {
			kept = append(kept, items[i])
		}
	}
	return kept
}
