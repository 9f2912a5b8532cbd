// Package lock has processes take turns at a folder. The kernel frees a lock when its holder dies.
package lock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrHeld is Try's error for a lock that someone else has.
var ErrHeld = errors.New("the lock is held")

// Wait takes the lock in file, and returns the function that frees it.
func Wait(ctx context.Context, file string) (release func(), err error) {
	return take(file, func(l *flock.Flock) (bool, error) { return l.TryLockContext(ctx, 20*time.Millisecond) })
}

// Try is Wait without the waiting.
func Try(file string) (release func(), err error) { return take(file, (*flock.Flock).TryLock) }

func take(file string, acquire func(*flock.Flock) (bool, error)) (func(), error) {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return nil, err
	}
	l := flock.New(file)
	if taken, err := acquire(l); err != nil {
		return nil, err
	} else if !taken {
		return nil, ErrHeld
	}
	return func() { l.Close() }, nil
}
