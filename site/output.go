package site

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// The ledger lists, one quoted path to a line, every file that a build may have written.
const (
	ledgerName  = ".fleetproof-site"
	lockName    = ledgerName + ".lock"
	stagingName = ledgerName + ".partial"
)

// output is the site's folder. It removes only files that the ledger lists.
type output struct {
	root    *os.Root
	lock    *flock.Flock
	ledger  *os.File
	earlier map[string]bool
	sorted  []string // the keys of earlier
	written map[string]bool
}

func openOutput(ctx context.Context, dir string) (_ *output, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	o := &output{lock: flock.New(filepath.Join(dir, lockName)), earlier: map[string]bool{}, written: map[string]bool{}}
	if o.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			o.close()
		}
	}()
	if _, err := o.lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, err
	}
	if o.ledger, err = o.root.OpenFile(ledgerName, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644); err != nil {
		return nil, err
	}
	listed, err := io.ReadAll(o.ledger)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(listed)) {
		// A line that a kill cut short names a file that was never written.
		if name, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
			o.earlier[name] = true
		}
	}
	_, err = o.ledger.WriteString("\n") // ends such a line
	return o, err
}

func (o *output) close() {
	o.ledger.Close()
	o.root.Close()
	o.lock.Close()
}

// write lists a file before writing it, so that a killed build leaves nothing unlisted.
func (o *output) write(name string, content []byte) error {
	if !o.earlier[name] && !o.written[name] {
		if _, err := fmt.Fprintf(o.ledger, "%q\n", name); err != nil {
			return err
		}
	}
	o.written[name] = true
	return o.replace(name, content)
}

// replace takes one step, so that a reader never sees half a page.
func (o *output) replace(name string, content []byte) error {
	if err := errors.Join(o.root.MkdirAll(path.Dir(name), 0o755), o.root.WriteFile(stagingName, content, 0o644)); err != nil {
		return err
	}
	return o.root.Rename(stagingName, name)
}

// keep counts as written what an earlier build wrote under a folder. It is false if the folder's page is gone.
func (o *output) keep(folder string) bool {
	if _, err := o.root.Stat(path.Join(folder, "index.html")); err != nil {
		return false
	}
	if o.sorted == nil {
		o.sorted = slices.Sorted(maps.Keys(o.earlier))
	}
	first, _ := slices.BinarySearch(o.sorted, folder+"/")
	for _, name := range o.sorted[first:] {
		if !strings.HasPrefix(name, folder+"/") {
			break
		}
		o.written[name] = true
	}
	return true
}

// finish removes what earlier builds wrote and this one did not.
func (o *output) finish() error {
	for name := range o.earlier {
		if o.written[name] {
			continue
		}
		if err := o.root.Remove(name); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		// Removing a folder fails while anything is left in it.
		for dir := path.Dir(name); dir != "." && o.root.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
	}
	var ledger []byte
	for _, name := range slices.Sorted(maps.Keys(o.written)) {
		ledger = fmt.Appendf(ledger, "%q\n", name)
	}
	return o.replace(ledgerName, ledger)
}
