package python

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

// everything is the path that stands for the whole repository.
const everything = "./..."

// validPaths keeps those that stay within the repository, since the project's code could have written the list.
func validPaths(paths []string) []string {
	return slices.DeleteFunc(paths, func(p string) bool { return !fs.ValidPath(strings.TrimSuffix(p, "/...")) })
}

// command also gives the folder in which running/world.py notes what the unit's calls read.
func (u *unit) command(name, source string, limit time.Duration, body any) pytool.Command {
	c := u.ownPackage.command(name, source, limit, body)
	c.Mounts = append(c.Mounts, sandbox.Mount{Host: u.noted, Inside: "/noted", Writable: true})
	return c
}

// Reads gives what the calls so far have looked at in the repository.
func (c caller) Reads() []string { return readsNoted(c.unit.noted) }

func readsNoted(dir string) []string {
	noted, err := runs.OpenFolder(dir)
	if err != nil {
		return []string{everything}
	}
	defer noted.Close()
	journal, err := noted.Read("reads")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []string{everything}
	}
	return slices.Compact(slices.Sorted(slices.Values(validPaths(strings.Split(string(journal), "\x00")))))
}
