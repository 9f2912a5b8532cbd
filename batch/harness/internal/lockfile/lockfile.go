// Package lockfile lists dependencies from the files of ecosystems whose code is not tested.
//
// A lock file gives the versions. The manifests that it covers are checked against it,
// so that a lock file that is stale, or that we misread, cannot pass for a whole one.
package lockfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Lister implements adapter.Lister.
type Lister struct{}

// Language implements adapter.Lister.
func (Lister) Language(file string) string {
	if f := formatOf(file); f != nil {
		return f.language
	}
	return ""
}

// List implements adapter.Lister.
func (Lister) List(ctx context.Context, workspace adapter.Workspace, files []string) (adapter.Inventory, error) {
	all := &listing{Inventory: adapter.Inventory{Resolver: "lock files", Edges: map[string][]string{}}}
	tree := &tree{ctx: ctx, root: workspace.Source}
	for _, file := range slices.Concat(files, tree.above(workspace.Dir)) {
		if err := ctx.Err(); err != nil {
			return all.Inventory, err
		}
		all.read(tree, file, !slices.Contains(files, file))
	}
	all.findOwn()
	for _, m := range all.manifests {
		if !m.above {
			all.check(m)
		}
	}
	for _, l := range all.locks {
		if !l.above || len(l.asked) > 0 {
			all.add(l)
		}
	}
	for i, file := range all.Files {
		all.Files[i].Ecosystem = Ecosystem(file.Path)
	}
	return all.Inventory, nil
}

// A listing is the inventory in the making.
type listing struct {
	adapter.Inventory
	locks     []*lock
	manifests []*manifest
	own       map[ownName]*manifest
}

// A place is a dependency file. One that lies above the run's folder counts only as far as a manifest inside needs it.
type place struct {
	*format
	file  string
	above bool
}

func (p place) dir() string { return path.Dir(p.file) }

func (all *listing) read(tree *tree, file string, above bool) {
	at := place{formatOf(file), file, above}
	text, err := tree.read(file)
	source := input{tree, at, text}
	if at.manifest != nil {
		m := &manifest{place: at}
		if err == nil {
			err = at.manifest(source, m)
		}
		if err == nil {
			all.manifests = append(all.manifests, m)
		} else if !above {
			all.Files = append(all.Files, adapter.Partial(file, 0, causeOf(text, err)))
		}
		return
	}
	l := &lock{place: at, projects: map[string]*entry{}, provided: map[string]*entry{}}
	if err == nil {
		err = at.lock(source, l)
	}
	if err != nil {
		l = &lock{place: at, unread: true, faults: []string{causeOf(text, err)}}
	}
	all.locks = append(all.locks, l)
}

// An input is a file's text, and the files around it.
type input struct {
	*tree
	place
	text string
}

// A tree is the commit's files.
type tree struct {
	ctx  context.Context
	root string
}

// above lists the dependency files in the folders that hold dir.
func (t *tree) above(dir string) (files []string) {
	for dir != "." {
		dir = path.Dir(dir)
		entries, _ := os.ReadDir(path.Join(t.root, dir)) // without them, the manifests below have no lock file
		for _, entry := range entries {
			if file := path.Join(dir, entry.Name()); !entry.IsDir() && formatOf(file) != nil {
				files = append(files, file)
			}
		}
	}
	return files
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7}) `)

func (t *tree) read(file string) (string, error) {
	text, err := adapter.ReadText(os.DirFS(t.root), file)
	if conflictMarker.MatchString(text) {
		return "", adapter.Limitation("it has the markers of an unresolved merge conflict")
	}
	return text, err
}

func causeOf(text string, err error) string {
	if cause, is := errors.AsType[adapter.Limitation](err); is {
		return string(cause)
	}
	if strings.TrimSpace(text) == "" {
		return "it is empty"
	}
	return "it could not be parsed: " + strings.Join(strings.Fields(err.Error()), " ")
}

func (all *listing) note(file string, packages int, faults []string) {
	if len(faults) == 0 {
		all.Files = append(all.Files, adapter.Whole(file, packages))
	} else {
		all.Files = append(all.Files, adapter.Partial(file, packages, strings.Join(faults, "; ")))
	}
}

// some names the first few.
func some(names []string) string {
	const few = 5
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}

func scopeIf(development bool) string {
	if development {
		return runs.ScopeDevelopment
	}
	return runs.ScopeProduction
}
