// Package cache keeps what runs share on a machine whole, and within a size.
//
// An entry is a file or folder that can be made again. Beside it lies a marker. Whoever uses the entry sets the
// marker's time and holds a shared lock on it, and whoever removes the entry needs that lock alone.
package cache

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// Endings of the files that lie beside an entry.
const (
	markerEnding = ".used"
	lockEnding   = ".lock"
	sumEnding    = ".sum"
	stagedEnding = ".partial"
)

// A Lease keeps the entries that one piece of work uses from being trimmed. That work uses an entry from one goroutine at a time.
type Lease struct {
	mu   sync.Mutex
	held map[string]*hold
}

type hold struct {
	marker *os.File
	made   bool // it was not there before
	sound  bool // Mend has seen to it
	shape  string
}

type leaseKey struct{}

// Hold returns a context under which every entry that is used stays until Release.
func Hold(ctx context.Context) (context.Context, *Lease) {
	l := &Lease{held: map[string]*hold{}}
	return context.WithValue(ctx, leaseKey{}, l), l
}

// Release lets go of all entries, and returns those that were not there before.
func (l *Lease) Release() (made []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for entry, h := range l.held {
		if h.marker.Close(); h.made {
			made = append(made, entry)
		}
	}
	clear(l.held)
	return made
}

// Use notes that an entry is in use, whether or not it exists yet.
func Use(ctx context.Context, entry string) error {
	return holding(ctx, entry, func(*hold) error { return nil })
}

// Touch notes the use of an entry that is read at once and whole, and so needs no lease.
func Touch(file string) { _ = os.Chtimes(file, time.Time{}, time.Now()) } // at worst it is trimmed early

// holding keeps the entry only during do, if the context has no lease.
func holding(ctx context.Context, entry string, do func(*hold) error) error {
	l, leased := ctx.Value(leaseKey{}).(*Lease)
	if !leased {
		_, l = Hold(ctx)
		defer l.Release()
	}
	h, err := l.take(ctx, entry)
	if err != nil {
		return err
	}
	return do(h)
}

func (l *Lease) take(ctx context.Context, entry string) (*hold, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.held[entry] == nil {
		marker, err := lockMarker(entry, syscall.LOCK_SH)
		if errors.Is(err, errTaken) {
			select {
			case <-time.After(20 * time.Millisecond):
				continue
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		} else if err != nil {
			return nil, err
		}
		Touch(marker.Name())
		_, missing := os.Lstat(entry)
		l.held[entry] = &hold{marker: marker, made: missing != nil}
	}
	return l.held[entry], nil
}

var errTaken = errors.New("another process has the entry")

// lockMarker does not wait. A marker goes with its entry, so a lock counts only if its file is still in place.
func lockMarker(entry string, how int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(entry), 0o755); err != nil {
		return nil, err
	}
	marker, err := os.OpenFile(entry+markerEnding, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(marker.Fd()), how|syscall.LOCK_NB); err == nil {
		locked, _ := marker.Stat() // it is open
		if placed, err := os.Stat(marker.Name()); err == nil && os.SameFile(locked, placed) {
			return marker, nil
		}
	}
	if marker.Close(); err == nil || errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errTaken
	}
	return nil, &fs.PathError{Op: "lock", Path: marker.Name(), Err: err}
}
