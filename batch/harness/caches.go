package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/runs/lock"
)

const (
	defaultCacheLimit int64 = 20e9
	// Measuring a large cache takes seconds, so it may then take only one part in this many of the time.
	trimShare    = 50
	quickTrim    = 200 * time.Millisecond
	longestPause = time.Hour
)

// cacheEntries lists all that can be made again. Advisory databases, work folders and the mark of a key are not among it.
func (c Config) cacheEntries() []cache.Entry {
	entries := cache.Files(filepath.Join(c.Cache, "maven"))
	for _, pattern := range []string{"git/", "fixes/", "proofs/*.json"} {
		entries = append(entries, cache.Matching(c.Cache, pattern)...)
	}
	for _, a := range adapters {
		if keeper, keeps := a.(adapter.CacheKeeper); keeps {
			entries = append(entries, keeper.Cached(c.Cache)...)
		}
	}
	return entries
}

func (c Config) cacheLimit() int64 { return *cmp.Or(c.CacheLimit, new(defaultCacheLimit)) }

// trimIfDue leaves the work to another process that is at it.
func (c Config) trimIfDue() {
	if c.cacheLimit() == 0 {
		return
	}
	note := filepath.Join(c.Cache, ".trim")
	release, err := lock.Try(note + ".lock")
	if err != nil {
		return
	}
	defer release()
	var limit, due int64
	noted, _ := os.ReadFile(note)                 // without it, trimming is due
	_, _ = fmt.Sscan(string(noted), &limit, &due) // the same
	if wait := time.Until(time.Unix(due, 0)); limit == c.cacheLimit() && wait > 0 && wait <= longestPause {
		return
	}
	started := time.Now()
	cache.Trim(c.cacheEntries(), c.cacheLimit())
	if took := time.Since(started); took > quickTrim {
		_ = os.WriteFile(note, fmt.Appendln(nil, c.cacheLimit(), time.Now().Add(min(trimShare*took, longestPause)).Unix()), 0o600) // the same
	}
}

func (c Config) describeCache() (detail, warning string) {
	size, limit, disk := cache.Size(c.cacheEntries()), "no limit", fault.DiskOf(c.Cache)
	if c.cacheLimit() > 0 {
		limit = "a limit of " + humanize.Bytes(uint64(c.cacheLimit()))
	}
	if disk.Size > 0 && c.cacheLimit() > size+disk.Free {
		warning = fmt.Sprintf("its disk has %s free, and would fill before the limit is reached; lower cache_limit", humanize.Bytes(uint64(disk.Free)))
	}
	return fmt.Sprintf("%s holds %s, with %s", c.Cache, humanize.Bytes(uint64(size)), limit), warning
}
