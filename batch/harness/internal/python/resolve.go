package python

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/package-url/packageurl-go"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/internal/pytool"
	"github.com/fleetproof/fleetproof/runs"
)

// A manifest is what a project says that it needs. It mirrors fleetproof_host/manifests.py.
type manifest struct {
	pytool.Wanted
	Name, Python             string
	Build                    *pytool.Backend
	Folders, Problems, Files []string
}

const pytestRequirement = "pytest>=7"

func purl(name, version string) string {
	return packageurl.NewPackageURL(packageurl.TypePyPi, "", adapter.Canonical(name), version, nil, "").ToString()
}

func (p *project) Resolve(ctx context.Context) (adapter.Inventory, error) {
	inventory := adapter.Inventory{Resolver: "pip", Edges: map[string][]string{}}
	var dependencies []runs.Item
	for _, own := range p.packages {
		own.name, own.problem = cmp.Or(strings.Trim(path.Base(own.dir), "."), own.workspace.Name), p.missing
		if p.missing == nil {
			own.problem = own.resolve(ctx, p.interpreter, &inventory)
			if _, isFault := errors.AsType[*adapter.BuildError](own.problem); own.problem != nil && !isFault {
				return inventory, own.problem
			}
			inventory.Resolver = "pip, for Python " + own.workshop.Interpreter.Version
		}
		if own.problem != nil {
			inventory.Gaps = append(inventory.Gaps, runs.Gap{Subject: own.name, Reason: own.problem.Error()})
		}
		inventory.Items = append(inventory.Items, runs.Item{
			Package: own.name, PURL: purl(own.name, ""), Change: runs.ChangeFirstParty, Reachable: runs.Reachable, Dir: own.dir,
		})
		dependencies = append(dependencies, own.dependencies(inventory.Edges)...)
	}
	inventory.Items = append(inventory.Items, adapter.Merge(dependencies)...)
	return inventory, nil
}

func (own *ownPackage) dependencies(edges map[string][]string) []runs.Item {
	var items []runs.Item
	urls := map[string]string{}
	for _, r := range own.resolved {
		urls[r.Name] = purl(r.Name, r.Version)
	}
	for _, r := range own.resolved {
		if r.Depth == 0 {
			continue
		}
		reachable := map[bool]string{true: runs.Reachable, false: runs.NotReachable}[r.Production]
		items = append(items, runs.Item{Package: r.Name, Version: r.Version, PURL: urls[r.Name], Ecosystem: database, Change: runs.ChangeNone, Depth: r.Depth, Reachable: reachable})
		edges[urls[r.Name]] = nil
		for _, required := range r.Requires {
			edges[urls[r.Name]] = append(edges[urls[r.Name]], urls[required])
		}
		if r.Depth == 1 {
			edges[purl(own.name, "")] = append(edges[purl(own.name, "")], urls[r.Name])
		}
	}
	return items
}

func (own *ownPackage) resolve(ctx context.Context, usual pytool.Interpreter, inventory *adapter.Inventory) error {
	m, err := own.readManifest(ctx, usual)
	own.name, own.installable = cmp.Or(m.Name, own.name), m.Build != nil
	if err != nil {
		own.resolved = pinned(m)
		return err
	}
	gap := func(reason string) {
		inventory.Gaps = append(inventory.Gaps, runs.Gap{Subject: own.name, Reason: reason})
	}
	for _, problem := range m.Problems {
		gap(problem)
	}
	for _, folder := range m.Folders {
		own.roots = append(own.roots, path.Join(folder, "src"), folder)
	}
	if own.metadata, err = own.workshop.NewScratch(); err != nil {
		return err
	}
	if own.installable {
		required, err := own.build(ctx, *m.Build)
		if fault, isFault := errors.AsType[*adapter.BuildError](err); isFault {
			gap("it does not build, so only the requirements that are written out are known: " + fault.Output)
		} else if err != nil {
			return err
		}
		m.Production = append(m.Production, required...)
	}
	m.Tools, m.Constraints = []string{pytestRequirement}, append(m.Constraints, own.replayed()...)
	own.resolved, err = own.workshop.Resolve(ctx, m.Wanted)
	if _, isFault := errors.AsType[*adapter.BuildError](err); isFault && len(m.Development) > 0 {
		withAll := err
		m.Development = nil
		if own.resolved, err = own.workshop.Resolve(ctx, m.Wanted); err == nil {
			gap("what only its tests require is left out: " + withAll.Error())
		}
	}
	if err != nil {
		own.resolved = pinned(m)
		return fmt.Errorf("its requirements do not resolve: %w", err)
	}
	for _, file := range m.Files {
		inventory.Files = append(inventory.Files, adapter.Whole(file, 0))
	}
	own.environment, err = own.workshop.Install(ctx, own.resolved)
	return err
}

// readManifest also picks the interpreter: the one that .python-version names if there is such, or else the first that the project allows.
func (own *ownPackage) readManifest(ctx context.Context, usual pytool.Interpreter) (m manifest, err error) {
	read := func(interpreter pytool.Interpreter) (allowed bool, err error) {
		if own.workshop, err = pytool.NewWorkshop(interpreter, own.workspace); err != nil {
			return false, err
		}
		var response struct {
			manifest
			Allowed bool
		}
		err = own.workshop.Host(ctx, "read", map[string]string{"repository": own.workspace.Source, "dir": own.dir}, &response)
		m = response.manifest
		return response.Allowed, err
	}
	names := pytool.Names()
	preferred, _ := os.ReadFile(path.Join(own.workspace.Source, own.dir, ".python-version")) // most projects have none
	if minor := regexp.MustCompile(`3\.\d+`).Find(preferred); minor != nil {
		names = slices.Insert(names, 0, "python"+string(minor))
	}
	var have []string
	for _, name := range names {
		interpreter := usual
		if name != pytool.Names()[0] {
			if interpreter, err = pytool.Find(ctx, name); err != nil {
				continue
			}
		}
		if allowed, err := read(interpreter); allowed || err != nil {
			return m, err
		}
		have = append(have, interpreter.Version)
	}
	return m, &adapter.BuildError{Output: fmt.Sprintf("it requires Python %s, and the PATH has %s; install one that fits", m.Python, strings.Join(slices.Compact(slices.Sorted(slices.Values(have))), ", "))}
}

// replayed pins what the replayed run resolved, where it had one version of a package.
func (own *ownPackage) replayed() []string {
	var pins []string
	for _, item := range own.workspace.Resolved {
		other := func(o runs.Item) bool { return o.Package == item.Package && o.Version != item.Version }
		if item.Ecosystem == database && !slices.ContainsFunc(own.workspace.Resolved, other) {
			pins = append(pins, item.Package+"=="+item.Version)
		}
	}
	return pins
}

var exactPin = regexp.MustCompile(`^([\w.-]+)(?:\[.*\])?==([\w.+!]+)$`)

// pinned is what can be known of a graph that does not resolve.
func pinned(m manifest) []pytool.Package {
	var packages []pytool.Package
	for _, requirement := range m.Production {
		if match := exactPin.FindStringSubmatch(requirement); match != nil {
			packages = append(packages, pytool.Package{Name: adapter.Canonical(match[1]), Version: match[2], Depth: 1, Production: true})
		}
	}
	return packages
}
