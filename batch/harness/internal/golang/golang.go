// Package golang is the adapter for Go modules.
package golang

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/inputs"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/mutate"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/routes"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/screen"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/runs"
)

// Adapter implements adapter.Adapter.
type Adapter struct{}

// Ecosystem implements adapter.Adapter.
func (Adapter) Ecosystem() string { return "go" }

// Database implements adapter.Adapter.
func (Adapter) Database() string { return "Go" }

// Check implements adapter.Adapter.
func (Adapter) Check(ctx context.Context, listed []string) (string, error) {
	installed, err := gotool.Find(ctx, listed)
	if err != nil {
		return "", err
	}
	said := installed.String()
	if slices.ContainsFunc(installed.Toolchains, gotool.Toolchain.Newer) {
		said += "; functions that use language features after " + gotool.OwnLanguage() +
			", which built fleetproof, get no tests"
	}
	return said, nil
}

// Register implements adapter.Registrar.
func (Adapter) Register() []adapter.RegisterEntry {
	return []adapter.RegisterEntry{{
		ID: "FR-GO-001", Title: "A mutant that does not compile is invalid, and never killed",
		// Turning * into / divides by a constant zero.
		Caught: func() bool { return mutate.CountInvalid("package p\nfunc F(x int) int { return x * 0 }") == 1 },
	}, {
		ID: "FR-GO-002", Title: "A model's test that could start a process or read the environment is discarded",
		Caught: refuses(`"os"`, ""),
	}, {
		ID: "FR-GO-003", Title: "A model's test that opens a socket is discarded",
		Caught: refuses(`"net/http"`, `func f() { http.Get("") }`),
	}, {
		ID: "FR-GO-004", Title: "A model's test that adds a start-up hook is discarded",
		Caught: refuses("", "func init() {}"),
	}, {
		ID: "FR-GO-005", Title: "A model's test that asserts nothing is discarded",
		Caught: func() bool {
			const draft = `package p; import "testing"; func TestF(*testing.T) {}`
			return screen.Rules{}.Screen(draft).Refusal == adapter.HasNoTest
		},
	}}
}

var notATag = regexp.MustCompile(`[^\pL\pN_.,]`)

// Open implements adapter.Adapter.
func (Adapter) Open(_ context.Context, workspace adapter.Workspace) (adapter.Project, error) {
	repository := os.DirFS(workspace.Source)
	modules, err := modulesIn(repository, workspace.Dir)
	if err != nil || len(modules) == 0 {
		return nil, err
	}
	// Tags go into GOFLAGS, where a space would start another flag.
	if i := slices.IndexFunc(workspace.Tags, notATag.MatchString); i >= 0 {
		return nil, fmt.Errorf("%q is not a build tag; list each by itself", workspace.Tags[i])
	}
	return &project{workspace: workspace, repository: repository, modules: modules}, nil
}

type project struct {
	workspace  adapter.Workspace
	repository fs.FS
	modules    []*module
}

func (p *project) Tools() map[string]string {
	var names []string
	for _, toolchain := range toolchainsOf(p.modules) {
		names = append(names, toolchain.String())
	}
	if len(names) == 0 {
		return nil
	}
	return map[string]string{"go": strings.Join(names, ", ")}
}

// Shell implements adapter.ShellProvider, with the toolchain of the outermost module that has one.
func (p *project) Shell(ctx context.Context) (environment.Shell, error) {
	if i := slices.IndexFunc(p.modules, func(m *module) bool { return m.workshop != nil }); i >= 0 {
		return p.modules[i].workshop.Shell(ctx)
	}
	return environment.Shell{}, nil
}

func (p *project) Component(ctx context.Context, item runs.Item) (adapter.Component, error) {
	return p.describeOnce(ctx, p.modules[slices.IndexFunc(p.modules, func(m *module) bool { return m.Dir == item.Dir })])
}

func (p *project) describeOnce(ctx context.Context, m *module) (adapter.Component, error) {
	if m.component == nil {
		component, err := m.describe(ctx, p.repository)
		if err != nil {
			return adapter.Component{}, err
		}
		m.addServices(p.repository, &component)
		component.TestedElsewhere = p.testedElsewhere(m, component.Units)
		m.component = &component
	}
	return *m.component, nil
}

func (m *module) describe(ctx context.Context, repository fs.FS) (adapter.Component, error) {
	if m.problem != nil {
		return adapter.Unbuilt(m.Path, m.problem), nil //nolint:nilerr // the repository's fault is a stated gap
	}
	var err error
	m.source, err = source.Load(ctx, m.workshop, repository, m.Module, mutate.Imports)
	if build, isBuild := errors.AsType[*adapter.BuildError](err); isBuild {
		m.broken = fmt.Errorf("%s does not compile: %w", m.Path, build)
		return adapter.Unbuilt(m.Path, build), nil
	} else if err != nil {
		return adapter.Component{}, err
	}
	if len(m.source.Broken) > 0 {
		m.broken = fmt.Errorf("%s does not compile: %s", m.source.Broken[0].Subject, m.source.Broken[0].Reason)
	}
	described, packages := api.Describe(m.source)
	described.Gaps = slices.Concat(described.Gaps, m.source.TooNew)
	var unlisted []runs.Exclusion
	described.Routes, unlisted = routes.List(m.source)
	described.Excluded = slices.Concat(described.Excluded, m.excludedFolders(), unlisted)
	component := adapter.Component{API: described}
	units, instrumenter, dependencies := map[string]*unit{}, mutate.New(m.source), m.dependencies(m.tested)
	for _, pkg := range m.source.Packages {
		u := newUnit(m.workshop, pkg, packages[pkg], instrumenter, dependencies)
		component.API.Built = append(component.API.Built, pkg.ImportPath)
		component.Units, units[pkg.ImportPath] = append(component.Units, u), u
	}
	component.Suites = m.suites(repository, units, dependencies)
	component.LeftOut = m.leftOut(component.Suites)
	return component, nil
}

func (m *module) dependencies(listed []gotool.ListedPackage) *inputs.Graph {
	facts := append(m.manifest.Settings(), m.workshop.Facts()...)
	if m.Experiment != "" {
		facts = append(facts, "experiment "+m.Experiment)
	}
	return inputs.New(listed, m.workshop.Source(), m.manifest.File, facts)
}

// excludedFolders names the Go code that the go command passes over in silence.
func (m *module) excludedFolders() []runs.Exclusion {
	var excluded []runs.Exclusion
	for _, dir := range m.goFolders {
		importPath := m.importPath(dir)
		loaded := slices.ContainsFunc(m.source.Packages, func(p *source.Package) bool { return p.Dir == dir })
		if !loaded && !slices.ContainsFunc(slices.Concat(m.source.Broken, m.source.TooNew), func(gap runs.Gap) bool {
			return gap.Subject == importPath
		}) {
			excluded = append(excluded, runs.Exclusion{Symbol: importPath,
				Reason: "all its files need cgo, another platform or a build tag that is not configured"})
		}
	}
	return excluded
}

// Cached implements adapter.CacheKeeper.
func (Adapter) Cached(top string) []cache.Entry {
	entries := gotool.CachedModules(top)
	for _, pattern := range []string{"go/go*/standard", "go/go*/spawn-", "go/go*/repositories/"} {
		entries = append(entries, cache.Matching(top, pattern)...)
	}
	return entries
}
