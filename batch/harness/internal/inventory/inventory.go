// Package inventory joins what each adapter sees of a commit, and lists other ecosystems' dependencies from their lock files.
package inventory

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/runs"
)

// manifests name dependencies without fixing their versions. Each has its language.
var manifests = map[string]string{
	"package.json": "javascript", "Cargo.toml": "rust", "build.gradle": "java", "build.gradle.kts": "java", "Gemfile": "ruby", "composer.json": "php",
	"pyproject.toml": "python", "requirements.txt": "python", "setup.py": "python", "Pipfile": "python",
}

// Project is a whole commit.
type Project struct {
	tested          []*Tested
	source          string
	locks, unlocked []string
	locked          map[string]bool // the package URLs that come from those
}

// Around returns nil if neither an adapter nor a lock file or manifest is there.
func Around(tested []*Tested, workspace adapter.Workspace) (*Project, error) {
	p := &Project{tested: tested, source: workspace.Source, locked: map[string]bool{}}
	err := fs.WalkDir(os.DirFS(p.source), workspace.Dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := entry.Name()
		if entry.IsDir() && file != workspace.Dir && (name[0] == '.' || slices.Contains([]string{"node_modules", "vendor", "testdata"}, name)) {
			return fs.SkipDir
		}
		if _, isLock := advisory.LockFormats[name]; isLock && !entry.IsDir() {
			p.locks = append(p.locks, file)
		} else if manifests[name] != "" {
			p.unlocked = append(p.unlocked, file)
		}
		return nil
	})
	p.unlocked = slices.DeleteFunc(p.unlocked, p.isLocked)
	if err != nil || len(tested) == 0 && len(p.locks)+len(p.unlocked) == 0 {
		return nil, err
	}
	return p, nil
}

// isLocked also accepts a lock file higher up, as workspaces have.
func (p *Project) isLocked(manifest string) bool {
	return slices.ContainsFunc(p.locks, func(lock string) bool {
		dir, name := path.Split(lock)
		return language(name) == language(manifest) && strings.HasPrefix(manifest, dir)
	})
}

func language(file string) string {
	return cmp.Or(advisory.LockFormats[path.Base(file)].Language, manifests[path.Base(file)])
}

// Languages are the adapters' or, for a commit that none knows, that of the outermost file.
func (p *Project) Languages() []string {
	var languages []string
	for _, tested := range p.tested {
		languages = append(languages, tested.Ecosystem())
	}
	if len(languages) > 0 {
		return languages
	}
	return []string{language(slices.MinFunc(slices.Concat(p.locks, p.unlocked), func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") }))}
}

// Resolve implements adapter.Project.
func (p *Project) Resolve(ctx context.Context) (inventory adapter.Inventory, err error) {
	if inventory, err = p.resolveTested(ctx); err != nil {
		return inventory, err
	}
	read := func(file string) bool {
		return slices.ContainsFunc(inventory.Files, func(f runs.DependencyFile) bool { return f.Path == file })
	}
	p.locks, p.unlocked = slices.DeleteFunc(p.locks, read), slices.DeleteFunc(p.unlocked, read)
	for _, file := range inventory.Files {
		if file.Read != runs.ReadWhole {
			inventory.Gaps = append(inventory.Gaps, runs.Gap{Subject: file.Path, Reason: file.Cause})
		}
	}
	var items []runs.Item
	for _, file := range p.locks {
		listed, err := advisory.ReadLockFile(ctx, p.source, file)
		exact := slices.DeleteFunc(slices.Clone(listed), func(item runs.Item) bool { return item.Version == "" || item.PURL == "" })
		switch {
		case err != nil:
		case path.Base(file) == "pom.xml":
			err = errors.New("a POM lists only direct dependencies, so the others are unknown")
		case len(exact) < len(listed):
			err = errors.New("some of its packages have no version to look up")
		}
		if err != nil {
			inventory.Gaps = append(inventory.Gaps, runs.Gap{Subject: file, Reason: err.Error()})
		}
		items = append(items, exact...)
	}
	slices.SortStableFunc(items, func(a, b runs.Item) int { return strings.Compare(a.PURL, b.PURL) })
	for _, item := range slices.CompactFunc(items, func(a, b runs.Item) bool { return a.PURL == b.PURL }) {
		if !slices.ContainsFunc(inventory.Items, func(known runs.Item) bool { return known.PURL == item.PURL }) {
			item.Change, item.Reachable, item.Depth = runs.ChangeNone, runs.ReachUnknown, runs.DepthUnknown
			inventory.Items, p.locked[item.PURL] = append(inventory.Items, item), true
		}
	}
	p.stateGaps(&inventory)
	return inventory, ctx.Err()
}

func (p *Project) stateGaps(inventory *adapter.Inventory) {
	const noLock = "it has no lock file, so the versions of its dependencies are unknown"
	for _, file := range p.unlocked {
		// Beside tested code, such a file is mostly for its tooling, and should not make all advisories unknown.
		if len(p.tested) > 0 {
			inventory.Omitted = append(inventory.Omitted, runs.Exclusion{Symbol: file, Reason: noLock})
		} else {
			inventory.Gaps = append(inventory.Gaps, runs.Gap{Subject: file, Reason: noLock})
		}
	}
	files := p.locks
	if len(p.tested) == 0 {
		files = slices.Concat(files, p.unlocked)
	}
	for _, file := range files {
		gap := runs.Gap{Subject: "tests for " + language(file), Reason: "fleetproof found no code in this language that it can test, so it only lists dependencies and advisories"}
		if !slices.Contains(inventory.Untested, gap) && !slices.Contains(p.Languages()[:len(p.tested)], language(file)) {
			inventory.Untested = append(inventory.Untested, gap)
		}
	}
}
