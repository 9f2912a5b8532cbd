package golang

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/manifest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/outline"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/runs"
)

// A library is a module as its proxy serves it.
type library struct {
	path      string
	toolchain gotool.Toolchain
	workspace adapter.Workspace // whose source is no module
	releases  map[string]*moduleRelease
}

func (p *project) Library(dependency runs.Item) (adapter.Library, error) {
	users := slices.DeleteFunc(slices.Clone(p.modules), func(m *module) bool {
		_, requires := m.provided[dependency.PURL]
		return !requires
	})
	toolchains := toolchainsOf(users)
	if dependency.Package == runs.StandardLibrary || len(toolchains) == 0 {
		return nil, nil
	}
	workspace, err := p.workspace.ForLibrary(dependency)
	return &library{path: dependency.Package, toolchain: toolchains[len(toolchains)-1], workspace: workspace,
		releases: map[string]*moduleRelease{}}, err
}

func (l *library) Toolchain() string { return l.toolchain.String() }

// ask runs a go command that prints one JSON object, which has the error if there is one.
func (l *library) ask(ctx context.Context, answer any, args ...string) error {
	workshop, err := gotool.NewWorkshop(l.toolchain, l.workspace)
	if err != nil {
		return err
	}
	out, err := workshop.Host(ctx, gotool.Module{}, nil, args...)
	var said struct{ Error string }
	if json.Unmarshal(out, &said) == nil && said.Error != "" && !fault.IsPassing(err) && !fault.IsNoRoom(err) {
		err = errors.New(said.Error)
	}
	if err != nil {
		return cmp.Or(ctx.Err(), adapter.FailedDownload(err))
	}
	return json.Unmarshal(out, answer)
}

func (l *library) Versions(ctx context.Context) ([]string, error) {
	var listed struct{ Versions []string }
	// Retracted releases may still be in use. Asking for them also spares a download of the latest.
	err := l.ask(ctx, &listed, "list", "-m", "-versions", "-retracted", "-json", l.path)
	return slices.DeleteFunc(listed.Versions, func(v string) bool { return semver.Prerelease(v) != "" }), err
}

func (l *library) Release(ctx context.Context, version string) (adapter.Release, error) {
	version = "v" + strings.TrimPrefix(version, "v")
	if l.releases[version] == nil {
		l.workspace.Progress("downloading " + l.path + " " + version)
		var downloaded struct{ Dir, GoMod string }
		if err := l.ask(ctx, &downloaded, "mod", "download", "-json", l.path+"@"+version); err != nil {
			return nil, err
		}
		content, err := os.ReadFile(downloaded.GoMod)
		if err != nil {
			return nil, err
		}
		manifest, err := modfile.ParseLax("go.mod", content, nil)
		if err != nil {
			return nil, &adapter.BuildError{Output: err.Error()}
		}
		l.releases[version] = &moduleRelease{library: l, dir: downloaded.Dir, manifest: manifest}
	}
	return l.releases[version], nil
}

var (
	ignoredFolder = regexp.MustCompile(`(^|/)(testdata|[_.][^/]*)/`)
	dataFolder    = regexp.MustCompile(`(?i)(test|fixture)[^/]*/`)
)

func (*library) Role(file string) adapter.Role {
	switch isGo := path.Ext(file) == ".go" && !ignoredFolder.MatchString(file); {
	case isGo && strings.HasSuffix(file, "_test.go"):
		return adapter.TestCode
	case isGo:
		return adapter.Code
	case dataFolder.MatchString(file):
		return adapter.TestData
	}
	return adapter.OtherFile
}

func (*library) Shared(string, string) bool { return false }

func (l *library) Means(symbol, importPath, name string) bool {
	return symbol == source.Qualify(l.path, importPath, name)
}

type moduleRelease struct {
	*library
	dir      string // in the module cache
	manifest *modfile.File
}

func (r *moduleRelease) Files() fs.FS { return os.DirFS(r.dir) }

func (r *moduleRelease) Outline(_ context.Context, files []string) ([]adapter.Declaration, error) {
	platform := build.Default
	platform.GOOS, platform.GOARCH, platform.CgoEnabled = "linux", r.toolchain.Arch, false
	var declarations []adapter.Declaration
	for _, file := range files {
		content, err := fs.ReadFile(r.Files(), file)
		if err != nil {
			return nil, err
		}
		if built, _ := platform.MatchFile(filepath.Join(r.dir, path.Dir(file)), path.Base(file)); built {
			declarations = append(declarations, outline.File(r.path, file, content)...)
		}
	}
	return declarations, nil
}

// Build keeps the release's own requirements, since a fix may be no more than a newer one.
// Its language version is the same on both sides, and at least the last before loop variables changed.
func (r *moduleRelease) Build(
	_ context.Context, edits map[string][]byte, testsOf adapter.Release,
) (adapter.Build, error) {
	language, required := "go1.21", map[string]string{}
	for _, manifest := range []*modfile.File{testsOf.(*moduleRelease).manifest, r.manifest} {
		if manifest.Go != nil && version.Compare("go"+manifest.Go.Version, language) > 0 {
			language = "go" + manifest.Go.Version
		}
		for _, requirement := range manifest.Require {
			required[requirement.Mod.Path] = requirement.Mod.Version
		}
	}
	manifest := fmt.Appendf(nil, "module %q\ngo %s\n", r.path, strings.TrimPrefix(language, "go"))
	for _, modulePath := range slices.Sorted(maps.Keys(required)) {
		manifest = fmt.Appendf(manifest, "require %q %q\n", modulePath, required[modulePath])
	}
	sums, _ := fs.ReadFile(r.Files(), "go.sum") // old modules have none
	// The go command rewrites these two in place, so they must not be links into its cache.
	all := map[string][]byte{"go.mod": manifest, "go.sum": append([]byte{}, sums...), "vendor": nil}
	maps.Copy(all, edits)
	workspace := r.workspace
	var err error
	if workspace.Source, err = folder.Edited(r.dir, workspace.Scratch, all); err != nil {
		return nil, err
	}
	workshop, err := gotool.NewWorkshop(r.toolchain, workspace)
	return &moduleBuild{workshop: workshop, dir: workspace.Source,
		module: gotool.Module{Path: r.path, Dir: ".", GoVersion: language}, binaries: map[string]*testBinary{}}, err
}

type moduleBuild struct {
	workshop  *gotool.Workshop
	dir       string
	module    gotool.Module
	binaries  map[string]*testBinary // by folder
	component *adapter.Component
}

// fetch downloads what some packages need, and shows it to the sandbox.
func (b *moduleBuild) fetch(ctx context.Context, args ...string) error {
	output, err := b.workshop.Host(ctx, b.module, nil,
		append([]string{"list", "-mod=mod", "-e", "-deps", gotool.ListFields}, args...)...)
	if err != nil {
		return cmp.Or(ctx.Err(), adapter.FailedDownload(err))
	}
	listed, err := gotool.Decode[gotool.ListedPackage](output)
	sums, sumsErr := os.ReadFile(filepath.Join(b.dir, "go.sum"))
	needed := map[string]string{}
	for line := range strings.Lines(string(sums)) {
		if modulePath, _, found := strings.Cut(line, " "); found && gomodule.CheckPath(modulePath) == nil {
			needed[modulePath] = ""
		}
	}
	for _, pkg := range listed {
		if pkg.Module != nil && !pkg.Module.Main {
			needed[pkg.Module.Path] = pkg.Module.Dir
		}
	}
	for modulePath, dir := range needed {
		err = errors.Join(err, b.workshop.Share(modulePath, dir))
	}
	return errors.Join(err, sumsErr)
}

func (b *moduleBuild) Component(ctx context.Context, importPaths []string) (adapter.Component, error) {
	if b.component == nil {
		m := &module{Module: b.module, workshop: b.workshop, manifest: manifest.Read(os.DirFS(b.dir), "go.mod")}
		for _, importPath := range importPaths {
			if within, found := strings.CutPrefix(importPath+"/", m.Path+"/"); found &&
				gomodule.CheckImportPath(importPath) == nil {
				m.Packages = append(m.Packages, "./"+within)
			}
		}
		if len(m.Packages) == 0 {
			return adapter.Component{}, nil
		}
		if err := b.fetch(ctx, m.Packages...); err != nil {
			return adapter.Component{}, err
		}
		component, err := m.describe(ctx, os.DirFS(b.dir))
		if err != nil {
			return component, err
		}
		b.component = &component
	}
	return *b.component, nil
}
