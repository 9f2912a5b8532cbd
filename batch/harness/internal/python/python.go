// Package python is the adapter for Python projects.
package python

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/internal/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/internal/pytool"
	"github.com/fleetproof/fleetproof/runs"
)

// Adapter implements adapter.Adapter.
type Adapter struct{}

const database = "PyPI"

// Ecosystem implements adapter.Adapter.
func (Adapter) Ecosystem() string { return "python" }

// Database implements adapter.Adapter.
func (Adapter) Database() string { return database }

// Check implements adapter.Adapter.
func (Adapter) Check(ctx context.Context, _ []string) (string, error) {
	interpreter, err := pytool.Find(ctx, pytool.Names()[0])
	return interpreter.String(), err
}

// Register implements adapter.Adapter.
func (Adapter) Register() []adapter.RegisterEntry {
	return []adapter.RegisterEntry{{ID: "FR-PY-001", Title: "A result from the sandbox cannot put code into a test", Caught: printer.RefusesCode}}
}

// Open implements adapter.Adapter. A missing interpreter is a stated gap, so that it costs no other language its result.
func (Adapter) Open(ctx context.Context, workspace adapter.Workspace) (adapter.Project, error) {
	layouts, err := findLayouts(os.DirFS(workspace.Source), workspace.Dir)
	if err != nil || len(layouts) == 0 {
		return nil, err
	}
	p := &project{}
	p.interpreter, p.missing = pytool.Find(ctx, pytool.Names()[0])
	for _, l := range layouts {
		p.packages = append(p.packages, &ownPackage{layout: l, workspace: workspace})
	}
	return p, nil
}

type project struct {
	interpreter pytool.Interpreter
	missing     error
	packages    []*ownPackage
}

// An ownPackage is one folder of the repository that has a manifest and modules.
type ownPackage struct {
	layout
	workspace adapter.Workspace

	// From resolving.
	problem     error // why it cannot be tested
	name        string
	workshop    *pytool.Workshop
	installable bool
	resolved    []pytool.Package
	environment string // the host folder of its dependencies
	metadata    string // that of its own wheel's

	described *description
	component *adapter.Component
}

func (p *project) Tools() map[string]string {
	if p.missing != nil {
		return nil
	}
	return map[string]string{"python": p.interpreter.String()}
}

func (p *project) Component(ctx context.Context, item runs.Item) (adapter.Component, error) {
	return p.packages[slices.IndexFunc(p.packages, func(own *ownPackage) bool { return own.dir == item.Dir })].describeOnce(ctx)
}

func (p *project) Usage(ctx context.Context, dependency runs.Item) (adapter.Usage, error) {
	usage := adapter.Usage{Imported: map[string]bool{}, CallSites: map[string][]runs.CallSite{}, Complete: true, Scope: "its declared requirements"}
	for _, own := range p.packages {
		i := slices.IndexFunc(own.resolved, func(r pytool.Package) bool { return r.Name == dependency.Package && r.Version == dependency.Version })
		// What production requires may be loaded by name, as a server or a driver is, with no import to show it.
		usage.Complete = usage.Complete && own.problem == nil && (i < 0 || !own.resolved[i].Production)
		if i < 0 {
			continue
		}
		if _, err := own.describeOnce(ctx); err != nil {
			return usage, err
		}
		own.addUsage(&usage, dependency.Package)
	}
	for _, sites := range usage.CallSites {
		slices.SortFunc(sites, func(a, b runs.CallSite) int {
			return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Symbol, b.Symbol))
		})
	}
	return usage, nil
}
