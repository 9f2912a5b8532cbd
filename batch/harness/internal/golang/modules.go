package golang

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/inputs"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/manifest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/reach"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

type module struct {
	gotool.Module
	manifest  *manifest.Mod
	goFolders []string // with production code
	testFiles []string

	// From resolving.
	workshop *gotool.Workshop // nil without a toolchain
	problem  error            // why it cannot be built
	partial  error            // why it may have more dependencies than are known
	// For each dependency's package URL, the packages of it that production code imports, here and only in other builds.
	provided, providedElsewhere map[string][]string
	// All that its packages and their tests import, by the host's folders. With cgo only if one of those has C.
	tested, testedWithCgo []gotool.ListedPackage
	withCgo               *inputs.Graph // that of testedWithCgo
	program               *reach.Program

	source    *source.Module
	component *adapter.Component
	traced    *adapter.Inputs // what its call graph depends on, once a dependency has asked
	broken    error           // why some of its code does not compile
}

func newModule(mod *manifest.Mod) *module {
	m := &module{Module: gotool.Module{Path: mod.Path, Dir: path.Dir(mod.File), GoVersion: mod.GoVersion}, manifest: mod}
	if mod.Work != nil {
		m.WorkFile = mod.Work.File
	}
	return m
}

// modulesIn returns those that lie in or below a folder.
func modulesIn(repository fs.FS, dir string) ([]*module, error) {
	modules, err := findModules(repository)
	return slices.DeleteFunc(modules, func(m *module) bool { return dir != "." && !strings.HasPrefix(m.Dir+"/", dir+"/") }), err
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
			switch m := owners[dir]; {
			case m == nil || ignored || path.Ext(name) != ".go":
			case strings.HasSuffix(name, "_test.go"):
				m.testFiles = append(m.testFiles, file)
			case !slices.Contains(m.goFolders, dir):
				m.goFolders = append(m.goFolders, dir)
			}
			return nil
		}
		// No import path has such a name, and fs.FS cannot open it.
		if ignored || name == "testdata" || name == "vendor" || name == "node_modules" || !fs.ValidPath(file) {
			return fs.SkipDir
		}
		owners[file] = owners[dir]
		if info, err := fs.Stat(repository, path.Join(file, "go.mod")); err == nil && !info.IsDir() {
			owners[file] = nil
			if mod := manifest.Read(repository, path.Join(file, "go.mod")); !mod.Fence() {
				owners[file] = newModule(mod)
				modules = append(modules, owners[file])
			}
		}
		return nil
	})
	return modules, err
}

// importPath returns that of the package in one of the module's folders.
func (m *module) importPath(dir string) string {
	if dir == m.Dir {
		return m.Path
	}
	return path.Join(m.Path, strings.TrimPrefix(dir, m.Dir+"/"))
}
