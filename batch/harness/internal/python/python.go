// Package python is the adapter for Python projects.
package python

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/survey"
	"github.com/fleetproof/fleetproof/runs"
)

// Adapter implements adapter.Adapter.
type Adapter struct{}

// Ecosystem implements adapter.Adapter.
func (Adapter) Ecosystem() string { return "python" }

// Database implements adapter.Adapter.
func (Adapter) Database() string { return survey.Database }

// Check implements adapter.Adapter.
func (Adapter) Check(ctx context.Context, listed []string) (string, error) {
	all := pytool.Discover(ctx, listed)
	if _, err := all.Fitting(nil, ""); err != nil {
		return "", err
	}
	return "Python " + all.String(), nil
}

// Register implements adapter.Registrar.
func (Adapter) Register() []adapter.RegisterEntry {
	return []adapter.RegisterEntry{{ID: "FR-PY-001", Title: "A result from the sandbox cannot put code into a test",
		Caught: printer.RefusesCode}}
}

// Open implements adapter.Adapter. A missing interpreter is a stated gap, so that it costs no other language its
// result.
func (Adapter) Open(_ context.Context, workspace adapter.Workspace) (adapter.Project, error) {
	layouts, err := findLayouts(os.DirFS(workspace.Source), workspace.Dir)
	if err != nil || len(layouts) == 0 {
		return nil, err
	}
	p := &project{workspace: workspace}
	for _, l := range layouts {
		p.packages = append(p.packages, &ownPackage{layout: l, workspace: workspace})
	}
	return p, nil
}

// The abilities that the harness finds by asking.
var (
	_ adapter.Registrar     = Adapter{}
	_ adapter.UsageReader   = (*project)(nil)
	_ adapter.Librarian     = (*project)(nil)
	_ adapter.ShellProvider = (*project)(nil)
	_ adapter.Comparer      = (*unit)(nil)
	_ adapter.Reorderer     = (*build)(nil)
	_ adapter.Screener      = (*unit)(nil)
)

type project struct {
	workspace adapter.Workspace
	packages  []*ownPackage
}

// An ownPackage is one folder of the repository that has a manifest and modules.
type ownPackage struct {
	layout
	workspace adapter.Workspace

	isDependency bool // it is a release of a library, which has no service to test

	// From resolving.
	problem     error // why it cannot be tested
	name        string
	workshop    *pytool.Workshop
	installable bool
	resolved    []pytool.Package // what is installed
	environment string           // the host folder of its dependencies
	metadata    string           // that of its own wheel's
	built       []string         // digests of what its own build added

	describing   sync.Mutex
	described    *description
	importReads  map[string][]string // what importing each module looks at
	unimportable map[string]runs.Obstacle
	component    *adapter.Component
	variables    []string // those that its web application starts with, as NAME=value
	watched      watched
}

func (p *project) Tools() map[string]string {
	var used []string
	for _, own := range p.packages {
		if own.workshop != nil {
			used = append(used, own.workshop.Interpreter.String())
		}
	}
	if used == nil {
		return nil
	}
	return map[string]string{"python": strings.Join(slices.Compact(slices.Sorted(slices.Values(used))), ", ")}
}

// Shell implements adapter.ShellProvider, with the packages of the first project that has them installed.
func (p *project) Shell(context.Context) (environment.Shell, error) {
	if i := slices.IndexFunc(p.packages, func(own *ownPackage) bool { return own.problem == nil }); i >= 0 {
		return p.packages[i].workshop.Shell(p.packages[i].environment, p.packages[i].roots)
	}
	return environment.Shell{}, nil
}

func (p *project) Component(ctx context.Context, item runs.Item) (adapter.Component, error) {
	i := slices.IndexFunc(p.packages, func(own *ownPackage) bool { return own.dir == item.Dir })
	if i < 0 {
		return adapter.Unbuilt(item.Package, errors.New("it has no modules to test")), nil
	}
	component, err := p.packages[i].describeOnce(ctx)
	if p.testedElsewhere(p.packages[i]) {
		for _, unit := range component.Units {
			component.TestedElsewhere = append(component.TestedElsewhere, unit.Name())
		}
	}
	return component, err
}
