package golang

import (
	"cmp"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/reach"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/source"
)

// The language version that the go command assumes when go.mod names none.
const assumedVersion = "go1.16"

type module struct {
	gotool.Module
	problem   error // why it cannot be resolved or built
	vendored  bool
	goFolders []string

	// From resolving: for each dependency's package URL, the packages of it that production code imports.
	provided        map[string][]string
	importsComplete bool
	packageCount    int
	usesCgo         bool
	calls           func() reach.Graph

	source    *source.Module
	component *adapter.Component
}

// findModules returns the repository's modules, outermost first, passing over the folders that the go command ignores.
func findModules(repository fs.FS) ([]*module, error) {
	var modules []*module
	owners := map[string]*module{}
	err := fs.WalkDir(repository, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, dir := entry.Name(), path.Dir(file)
		ignored := file != "." && (name[0] == '.' || name[0] == '_')
		if !entry.IsDir() {
			if m := owners[dir]; m != nil && !ignored && path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") && !slices.Contains(m.goFolders, dir) {
				m.goFolders = append(m.goFolders, dir)
			}
			return nil
		}
		if ignored || name == "testdata" || name == "vendor" || name == "node_modules" {
			return fs.SkipDir
		}
		owners[file] = owners[dir]
		if content, err := fs.ReadFile(repository, path.Join(file, "go.mod")); err == nil {
			owners[file] = readModule(repository, file, content)
			modules = append(modules, owners[file])
		}
		return nil
	})
	joinWorkspace(repository, modules)
	return modules, err
}

func readModule(repository fs.FS, dir string, content []byte) *module {
	file := path.Join(dir, "go.mod")
	m := &module{Module: gotool.Module{Path: cmp.Or(modfile.ModulePath(content), file), Dir: dir, GoVersion: assumedVersion}}
	parsed, err := modfile.Parse(file, content, nil)
	if err != nil {
		m.problem = err
		return m
	}
	if parsed.Go != nil {
		m.GoVersion = "go" + parsed.Go.Version
		_, err := fs.Stat(repository, path.Join(dir, "vendor", "modules.txt"))
		m.vendored = err == nil && version.Compare(m.GoVersion, "go1.14") >= 0
	}
	m.problem = checkReplacements(file, parsed.Replace)
	return m
}

// checkReplacements refuses a folder outside the repository, which the go command would read from this machine.
func checkReplacements(file string, replacements []*modfile.Replace) error {
	for _, replacement := range replacements {
		if target := replacement.New.Path; modfile.IsDirectoryPath(target) && !staysInside(file, target) {
			return fmt.Errorf("%s replaces %s by %s, which is outside the repository", file, replacement.Old.Path, target)
		}
	}
	return nil
}

func staysInside(file, target string) bool {
	return !path.IsAbs(target) && filepath.IsLocal(path.Join(path.Dir(file), target))
}

// joinWorkspace marks the modules that a go.work at the root uses. A workspace that
// reaches outside the repository is someone's local setup, and each module then stands alone.
func joinWorkspace(repository fs.FS, modules []*module) {
	const file = "go.work"
	content, readErr := fs.ReadFile(repository, file)
	work, parseErr := modfile.ParseWork(file, content, nil)
	if errors.Join(readErr, parseErr) != nil || checkReplacements(file, work.Replace) != nil {
		return
	}
	var members []*module
	for _, use := range work.Use {
		i := slices.IndexFunc(modules, func(m *module) bool { return m.Dir == path.Clean(use.Path) })
		if i < 0 || modules[i].problem != nil {
			return
		}
		members = append(members, modules[i])
	}
	_, noVendor := fs.Stat(repository, "vendor/modules.txt")
	for _, m := range members {
		m.InWorkspace, m.vendored = true, noVendor == nil
	}
}
