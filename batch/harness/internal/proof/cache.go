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

	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/lock"
)

// An attempt that found nothing is made again after this long, since a download may have failed or another seed may do better.
const failureKept = 7 * 24 * time.Hour

// A Cache is a folder of attempts. They are about a library, and so serve every repository.
type Cache string

// Once returns the stored attempt for a request and toolchain, or stores what prove gives. Other processes wait for it.
func (c Cache) Once(ctx context.Context, request Request, toolchain string, prove func() (runs.Attempt, error)) (runs.Attempt, error) {
	var attempt runs.Attempt
	identity, err := json.Marshal([]any{Version, search.Version, toolchain, request})
	if err := errors.Join(err, os.MkdirAll(string(c), 0o700)); err != nil {
		return attempt, err
	}
	file := filepath.Join(string(c), strings.TrimPrefix(runs.Digest(identity), "sha256:")+".json")
	release, err := lock.Wait(ctx, file+".lock")
	if err != nil {
		return attempt, err
	}
	defer release()
	if stored, err := os.ReadFile(file); err == nil && json.Unmarshal(stored, &attempt) == nil && (attempt.Outcome == runs.Proved || time.Since(attempt.At) < failureKept) {
		return attempt, nil
	}
	if attempt, err = prove(); err != nil {
		return attempt, err
	}
	encoded, err := json.Marshal(attempt)
	return attempt, errors.Join(err, renameio.WriteFile(file, encoded, 0o600))
}
