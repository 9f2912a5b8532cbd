package python

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// settingsFiles are where pytest looks for its settings, in a project's folder and above.
var settingsFiles = []string{
	"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg",
}

// facts are what every result of a project depends on.
func (own *ownPackage) facts() []string {
	facts := append([]string{own.workshop.Interpreter.String(), "path " + strings.Join(own.roots, ":")}, own.built...)
	for _, p := range own.resolved {
		facts = append(facts, fmt.Sprint("package ", p.Name, " ", p.Version, " ", p.Digest))
	}
	// A new module at the top can stand in for a dependency's, or for one that was missing.
	for _, root := range own.roots {
		for _, file := range own.files {
			top, _, _ := strings.Cut(within(root, file), "/")
			if top != "" && !testFile.MatchString(top) && !asideFolder.MatchString(top) {
				facts = append(facts, "top "+top)
			}
		}
	}
	return facts
}

// settings lists the named files in the project's folder and in all above it.
func (own *ownPackage) settings(names ...string) (paths []string) {
	for _, dir := range append(above(own.dir), own.dir) {
		for _, name := range names {
			paths = append(paths, path.Join(dir, name))
		}
	}
	return paths
}

func above(file string) (dirs []string) {
	for file != "." {
		file = path.Dir(file)
		dirs = append(dirs, file)
	}
	return dirs
}

func sortedInputs(paths, facts []string) adapter.Inputs {
	slices.Sort(paths)
	slices.Sort(facts)
	return adapter.Inputs{Paths: slices.Compact(paths), Facts: slices.Compact(facts)}
}

// Inputs have what the tests and other modules lend to a unit's targets as a fact, so that no other edit there counts.
func (u *unit) Inputs() adapter.Inputs {
	paths := append(u.settings(settingsFiles...), u.importReads[u.module]...)
	seen := map[string]bool{u.module: true}
	for queue := []string{u.module}; len(queue) > 0; queue = queue[1:] {
		paths = append(paths, u.modules[queue[0]])
		for _, needed := range u.described.Needs[queue[0]] {
			if !seen[needed] {
				seen[needed], queue = true, append(queue, needed)
			}
		}
	}
	for _, dir := range above(u.testFile) {
		paths = append(paths, path.Join(dir, "__init__.py")) // they decide how pytest imports the generated file
	}
	described, _ := json.Marshal([]any{u.behaviours, u.testFile, u.placement(u.testFile)}) // it is plain data
	return sortedInputs(paths, append(u.facts(), "targets "+runs.Digest(described)))
}

// possibleData lists all files and folders of a project but its documentation,
// since no hook sees what an extension reads in C.
func possibleData(source fs.FS, dir string) (paths []string) {
	// An error shows in the state of the path that has it.
	_ = fs.WalkDir(source, dir, func(file string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if ending := path.Ext(file); ending != ".md" && ending != ".rst" || testFolder.MatchString(file) {
			paths = append(paths, file)
		}
		return nil
	})
	return paths
}

func (s ownSuite) Inputs() adapter.Inputs {
	paths := possibleData(os.DirFS(s.workspace.Source), s.dir)
	paths = slices.Concat(paths, s.settings(settingsFiles...), s.settings("conftest.py"))
	chosen, _ := json.Marshal([]any{s.described.Runners, s.nested}) // it is plain data
	return sortedInputs(paths, append(s.facts(), "runners "+runs.Digest(chosen)))
}
