package python

import (
	"context"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

// A library is a project as pip's index serves it.
type library struct {
	name      string
	workshop  *pytool.Workshop
	workspace adapter.Workspace
	releases  map[string]*release
}

// Library uses the interpreter of the first project that installs the dependency.
func (p *project) Library(dependency runs.Item) (adapter.Library, error) {
	i := slices.IndexFunc(p.packages, func(own *ownPackage) bool { return own.version(dependency.Package) != "" })
	if i < 0 {
		return nil, nil
	}
	workspace, err := p.packages[i].workspace.ForLibrary(dependency)
	if err != nil {
		return nil, err
	}
	workshop, err := pytool.NewWorkshop(p.packages[i].workshop.Interpreter, workspace)
	return &library{name: dependency.Package, workshop: workshop, workspace: workspace, releases: map[string]*release{}},
		err
}

func (l *library) Toolchain() string { return l.workshop.Interpreter.String() }

func (l *library) Versions(ctx context.Context) ([]string, error) {
	return l.workshop.Versions(ctx, l.name)
}

var (
	testFolder   = regexp.MustCompile(`(^|/)tests?/|^testing/`)
	pytestConfig = regexp.MustCompile(`^(pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml)$`)
)

func (*library) Role(file string) adapter.Role {
	name := path.Base(file)
	switch isPython := path.Ext(file) == ".py"; {
	case path.Ext(file) == ".pyc":
	case isPython && (testFolder.MatchString(file) || name == "conftest.py" || strings.HasPrefix(name, "test_") ||
		file == "tests.py" || file == "test.py"):
		return adapter.TestCode
	case isPython:
		return adapter.Code
	case testFolder.MatchString(file) || pytestConfig.MatchString(file):
		return adapter.TestData
	}
	return adapter.OtherFile
}

func (*library) Shared(file, testFile string) bool {
	return within(path.Dir(file), testFile) != "" && !strings.HasPrefix(path.Base(file), "test_")
}

// Means allows for a package that offers what its modules define, and takes a class for its methods.
func (*library) Means(symbol, importPath, name string) bool {
	return strings.HasPrefix(symbol, importPath+".") && strings.Contains(symbol[len(importPath):]+".", "."+name+".")
}

// A release is the files of a wheel, which are what an application runs, and the tests of its source distribution.
type release struct {
	*library
	pin, dir     string
	testsNeed    []string
	environments map[*release]string // by the release whose tests it serves
}

func (l *library) Release(ctx context.Context, version string) (adapter.Release, error) {
	if l.releases[version] != nil {
		return l.releases[version], nil
	}
	l.workspace.Progress("downloading " + l.name + " " + version)
	r := &release{library: l, pin: l.name + "==" + version, environments: map[*release]string{}}
	resolved, err := l.workshop.Resolve(ctx, pytool.Wanted{Production: []string{r.pin}})
	if err != nil {
		return nil, err
	}
	installed, err := l.workshop.Install(ctx, slices.DeleteFunc(resolved, func(p pytool.Package) bool {
		return p.Name != l.name
	}))
	if err != nil {
		return nil, err
	}
	tests, declared, err := r.readSource(ctx)
	if err != nil {
		return nil, err
	}
	if r.dir, err = folder.Edited(installed, l.workspace.Scratch, tests); err != nil {
		return nil, &adapter.BuildError{Output: "its tests cannot be unpacked beside its wheel"}
	}
	r.testsNeed, l.releases[version] = r.neededOf(declared), r
	return r, nil
}

func (r *release) Files() fs.FS { return os.DirFS(r.dir) }

func (r *release) Outline(ctx context.Context, files []string) (declarations []adapter.Declaration, err error) {
	_, err = r.workshop.Sealed(ctx, pytool.Command{
		Name: "reading.outline", Body: files, Time: readingTime,
		Mounts: []sandbox.Mount{{Host: r.dir, Inside: pytool.SourceInside}},
	}, &declarations)
	return declarations, err
}

// filesWith lists the files of a release's folder that have a role.
func (l *library) filesWith(dir string, role adapter.Role) (files []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(file string, entry fs.DirEntry, err error) error { // we made the folder
		if err == nil && entry.Type().IsRegular() && l.Role(file) == role {
			files = append(files, file)
		}
		return err
	})
	return files
}
