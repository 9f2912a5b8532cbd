package proof

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/lock"
)

// An attempt that found nothing is made again after this long, since a download may have failed or another seed may do better.
const failureKept = 7 * 24 * time.Hour

// Stale reports whether an attempt is due to be made again.
func Stale(a runs.Attempt) bool {
	return a.Outcome != runs.Proved && !wallclock.Within(a.At, failureKept)
}

// Key is the same for requests that one attempt answers. It takes no network to compute.
// beside are the advisories of the vulnerable version, since a new one may claim a test.
func (r Request) Key(toolchain string, fixes Fixes, beside []runs.Advisory) (string, error) {
	var supplied []string
	for _, a := range append([]runs.Advisory{r.Advisory}, beside...) {
		patch, err := fixes.supplied(a)
		if err != nil {
			return "", err
		}
		supplied = append(supplied, runs.Digest(patch))
	}
	identity, err := json.Marshal([]any{Version, search.Version, toolchain, r, beside, supplied, fixes.Cache != ""})
	return runs.Digest(identity), err
}

// A Cache is a folder of attempts. They are about a library, and so serve every repository.
type Cache string

func (c Cache) file(key string) string {
	return filepath.Join(string(c), strings.TrimPrefix(key, "sha256:")+".json")
}

// Stored returns the attempt for a key, unless it is stale.
func (c Cache) Stored(key string) (attempt runs.Attempt, found bool) {
	stored, err := os.ReadFile(c.file(key))
	found = err == nil && json.Unmarshal(stored, &attempt) == nil && !Stale(attempt)
	if found {
		cache.Touch(c.file(key))
	}
	return attempt, found
}

// Once returns the stored attempt for a key, or stores what prove gives. Other processes wait for it.
func (c Cache) Once(ctx context.Context, key string, prove func() (runs.Attempt, error)) (runs.Attempt, error) {
	if err := errors.Join(os.MkdirAll(string(c), 0o700), cache.Use(ctx, c.file(key))); err != nil {
		return runs.Attempt{}, err
	}
	release, err := lock.Wait(ctx, c.file(key)+".lock")
	if err != nil {
		return runs.Attempt{}, err
	}
	defer release()
	if attempt, found := c.Stored(key); found {
		return attempt, nil
	}
	attempt, err := prove()
	if err == nil {
		err = cache.Check(ctx)
	}
	if err != nil || wallclock.Simulated() { // a simulated date must not turn up in a real run
		return attempt, err
	}
	encoded, err := json.Marshal(attempt)
	return attempt, errors.Join(err, renameio.WriteFile(c.file(key), encoded, 0o600))
}
