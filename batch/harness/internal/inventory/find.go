package inventory

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/runs"
)

// found is what a walk over the commit shows.
type found struct {
	files   []file
	unread  []runs.DependencyFile // there is nothing to open
	skipped []runs.Exclusion
}

type file struct {
	path, language string
	lister         int
}

func (p *Project) find(absent []runs.Exclusion) error {
	top := p.workspace.Dir
	for _, entry := range absent {
		if _, named := p.claim(entry.Symbol); top != "." && !strings.HasPrefix(entry.Symbol, top+"/") {
			continue
		} else if entry.Reason == checkout.Submodule {
			p.unread = append(p.unread, adapter.Partial(entry.Symbol, 0, "it is a submodule, whose files and dependencies are not in this commit"))
		} else if named {
			p.unread = append(p.unread, adapter.Partial(entry.Symbol, 0, "it is "+entry.Reason))
		}
	}
	source := os.DirFS(p.workspace.Source)
	return fs.WalkDir(source, top, func(at string, entry fs.DirEntry, err error) error {
		if err != nil || at == top {
			return err
		}
		if !entry.IsDir() {
			if f, named := p.claim(at); named {
				p.files = append(p.files, f)
			}
		} else if reason := whySkip(source, at); reason != "" {
			p.skip(source, at, reason)
			return fs.SkipDir
		}
		return nil
	})
}

// claim gives a file to the first lister that knows its name.
func (p *Project) claim(at string) (file, bool) {
	for i, lister := range p.listers {
		if language := lister.Language(at); language != "" {
			return file{at, language, i}, true
		}
	}
	return file{}, false
}

// whySkip is empty for a folder whose dependency files are the repository's own.
func whySkip(source fs.FS, dir string) string {
	has := func(name string) bool {
		_, err := fs.Stat(source, path.Join(dir, name))
		return err == nil
	}
	const installed = "installed packages, whose own dependency files are not read"
	switch path.Base(dir) {
	case "testdata":
		return "test data, whose dependency files are not read"
	case "node_modules", "site-packages":
		return installed
	case "vendor": // anything may be kept under this name, so look for a package manager's mark
		if checksums, _ := fs.Glob(source, path.Join(dir, "*", ".cargo-checksum.json")); len(checksums) > 0 || slices.ContainsFunc([]string{"modules.txt", "autoload.php", "bundle"}, has) {
			return installed
		}
	}
	return ""
}

// skip notes a folder if it has a dependency file. Installed packages count as unread unless a file beside them says what they are.
func (p *Project) skip(source fs.FS, dir, reason string) {
	has := false
	_ = fs.WalkDir(source, dir, func(at string, entry fs.DirEntry, err error) error { // a folder that cannot be read shows nothing
		if _, has = p.claim(at); has && !entry.IsDir() {
			return fs.SkipAll
		}
		has = false
		return err
	})
	if !has {
		return
	}
	siblings, _ := fs.ReadDir(source, path.Dir(dir)) // it was read on the way here
	described := slices.ContainsFunc(siblings, func(sibling fs.DirEntry) bool {
		_, named := p.claim(path.Join(path.Dir(dir), sibling.Name()))
		return named
	})
	if path.Base(dir) == "node_modules" && !described {
		p.unread = append(p.unread, adapter.Partial(dir, 0, "it holds installed packages, and no file beside it lists them"))
	} else {
		p.skipped = append(p.skipped, runs.Exclusion{Symbol: dir, Reason: reason})
	}
}
