package site

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// A ledger lists, one quoted path to a line, every file that a build may have written in its folder.
const (
	ledgerName  = ".fleetproof-site"
	stagingName = ledgerName + ".partial"
)

// A folder is a part of the site with a ledger of its own: the top, or one run's.
// It removes only files that the ledger lists. A run's has its own so that
// memory does not grow with the files of all runs.
type folder struct {
	root    *os.Root
	ledger  *os.File
	mu      sync.Mutex
	earlier map[string]bool
	written map[string]bool
	made    map[string]bool // folders
	unseen  bool            // no page links into it yet
	// The folder of the last unseen file stays open, since a root resolves a path one name at a time.
	dir     string
	dirRoot *os.Root
}

// openFolder takes over root, and closes it on failure.
func openFolder(root *os.Root) (*folder, error) {
	f := &folder{root: root, earlier: map[string]bool{}, written: map[string]bool{}, made: map[string]bool{".": true}}
	var listed []byte
	var err error
	if f.ledger, err = root.OpenFile(ledgerName, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644); err == nil {
		listed, err = io.ReadAll(f.ledger)
	}
	if err == nil && len(listed) > 0 {
		_, err = f.ledger.WriteString("\n") // ends a line that a kill cut short
	}
	if err != nil {
		f.close()
		return nil, err
	}
	for line := range strings.Lines(string(listed)) {
		// A line that was cut short names a file that was never written.
		if name, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
			f.earlier[name] = true
		}
	}
	return f, nil
}

func (f *folder) close() {
	f.leave()
	f.ledger.Close()
	f.root.Close()
}

func (f *folder) leave() {
	if f.dirRoot != nil {
		f.dirRoot.Close()
	}
	f.dir, f.dirRoot = "", nil
}

// sub opens a folder below this one, whose ledger this one lists.
func (f *folder) sub(name string) (*folder, error) {
	if err := f.list(path.Join(name, ledgerName)); err != nil {
		return nil, err
	}
	return f.openSub(name)
}

func (f *folder) openSub(name string) (*folder, error) {
	root, err := f.root.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	sub, err := openFolder(root)
	if err == nil {
		sub.unseen = len(sub.earlier) == 0
	}
	return sub, err
}

// list comes before writing a file, so that a killed build leaves nothing unlisted.
func (f *folder) list(name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.earlier[name] && !f.written[name] {
		if _, err := fmt.Fprintf(f.ledger, "%q\n", name); err != nil {
			return err
		}
	}
	f.written[name] = true
	if dir := path.Dir(name); !f.made[dir] {
		f.made[dir] = true
		return f.root.MkdirAll(dir, 0o755)
	}
	return nil
}

func (f *folder) write(name string, content []byte) error {
	if err := errors.Join(f.makeWay(name), f.list(name)); err != nil {
		return err
	}
	if f.unseen {
		return f.create(name, content)
	}
	return f.replace(name, content)
}

// create writes a file in place, for which nobody can be looking yet.
func (f *folder) create(name string, content []byte) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if dir := path.Dir(name); dir != f.dir {
		f.leave()
		if f.dirRoot, err = f.root.OpenRoot(dir); err != nil {
			return err
		}
		f.dir = dir
	}
	return f.dirRoot.WriteFile(path.Base(name), content, 0o644)
}

// makeWay removes what an earlier build wrote where a new file needs a folder, or in a folder of that file's name.
func (f *folder) makeWay(name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.earlier[name] || !strings.HasPrefix(name, copiesFolder+"/") { // only copies have names that we did not choose
		return nil
	}
	for old := range f.earlier {
		if !f.written[old] && (strings.HasPrefix(name, old+"/") || strings.HasPrefix(old, name+"/")) {
			if err := f.remove(old); !isGone(err) {
				return err
			}
			clear(f.made) // it may have taken empty folders with it
		}
	}
	return nil
}

// isGone reports whether a removal left no such file. A ledger also lists names that a build tried and could not write.
func isGone(err error) bool {
	return err == nil || errors.Is(err, fs.ErrNotExist) || slices.ContainsFunc([]error{syscall.ENOTDIR, syscall.ENOTEMPTY, syscall.ENAMETOOLONG},
		func(cause error) bool { return errors.Is(err, cause) })
}

// replace takes one step, so that a reader never sees half a page.
func (f *folder) replace(name string, content []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.root.WriteFile(stagingName, content, 0o644); err != nil {
		return err
	}
	return f.root.Rename(stagingName, name)
}

// keep counts as written what an earlier build wrote.
func (f *folder) keep(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.written[name] = true
}

// keepIfPresent keeps a file, unless someone has removed it.
func (f *folder) keepIfPresent(name string) bool {
	if _, err := f.root.Stat(name); err != nil {
		return false
	}
	return f.list(name) == nil // writing it reports what is wrong
}

// finish removes what earlier builds wrote and this one did not.
func (f *folder) finish() error {
	for name := range f.earlier {
		if !f.written[name] {
			if err := f.remove(name); !isGone(err) {
				return err
			}
		}
	}
	var ledger []byte
	for _, name := range slices.Sorted(maps.Keys(f.written)) {
		ledger = fmt.Appendf(ledger, "%q\n", name)
	}
	return f.replace(ledgerName, ledger)
}

// remove takes with a ledger all that it lists.
func (f *folder) remove(name string) error {
	if path.Base(name) == ledgerName {
		sub, err := f.openSub(path.Dir(name))
		if err != nil {
			return err
		}
		defer sub.close()
		if err := sub.finish(); err != nil {
			return err
		}
	}
	err := f.root.Remove(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Removing a folder fails while anything is left in it.
	for dir := path.Dir(name); dir != "." && f.root.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return err
}
