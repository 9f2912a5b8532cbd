package python

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/survey"
	"github.com/fleetproof/fleetproof/runs"
)

const pytestRequirement = "pytest>=7"

// An order is what a project's environment must hold.
type order struct {
	locked      []*depfile.Package // installed as they are, as the lock's own tool would
	loose       []depfile.Need     // for pip to resolve
	constraints []string
	folders     []string // first-party
	own         []string // their names
}

func (own *ownPackage) order(reader *depfile.Reader, forTests bool) (o order) {
	files, lock, env := reader.Installed(own.dir), reader.ProjectLock(own.dir),
		pep.Linux(own.workshop.Interpreter.Version)
	var needs, locked []depfile.Need
	for _, f := range files {
		needs = append(needs, slices.DeleteFunc(reader.Placed(f), func(need depfile.Need) bool {
			return !need.Applies(env) || need.Scope == runs.ScopeDevelopment && !forTests || !need.ForTests()
		})...)
	}
	needs = reader.Expand(needs)
	// A lock that lists the project itself knows what only its build would tell.
	itself := depfile.Need{Requirement: pep.Requirement{Name: adapter.Canonical(reader.Name(own.dir))}, Folder: own.dir}
	for _, need := range append(needs, itself) {
		if need.Folder != "" && need.Applies(env) {
			o.folders = append(o.folders, need.Folder)
		}
		switch made := reader.LockOf(need.File); {
		case !need.Applies(env):
		case lock != nil && lock.Lock.Exact && len(lock.Lock.Find(need)) > 0:
			locked = append(locked, need)
		case made != nil && slices.Contains(files, made) && len(made.Lock.Find(need)) > 0: // its own pin is among the needs
		case need.Indirect && need.Scope == runs.ScopeDevelopment &&
			slices.ContainsFunc(needs, func(other depfile.Need) bool {
				return other.Name == need.Name && other.Indirect && other.Scope == runs.ScopeProduction && other.Applies(env)
			}): // groups that were locked apart may differ, and production's version is the one to test
		case need.IsRelease():
			o.loose = append(o.loose, need)
		}
	}
	o.own = survey.OwnNames(reader.Name(own.dir), needs)
	if locked != nil {
		for _, p := range lock.Lock.Install(locked, env) {
			if p.Folder != "" {
				o.folders, o.own = append(o.folders, p.Folder), append(o.own, p.Name)
			} else if !p.Foreign {
				o.locked = append(o.locked, p)
			}
		}
	}
	installed := slices.DeleteFunc(slices.Clone(own.workspace.Resolved), func(item runs.Item) bool {
		return item.OnlyListed
	})
	o.constraints = append(survey.Constraints(files, env), survey.Replayed(installed)...)
	return o
}

func (own *ownPackage) install(ctx context.Context, s *survey.Survey, note func(error)) error {
	o := own.order(s.Reader, true)
	loose, all, err := own.choose(ctx, o)
	if reason, _ := adapter.Fault(err); reason != "" {
		withTests := err
		if bare := own.order(s.Reader, false); len(bare.locked)+len(bare.loose) < len(o.locked)+len(o.loose) {
			if loose, all, err = own.choose(ctx, bare); err == nil {
				o = bare
				note(fmt.Errorf("what only its tests require is left out: %w", withTests))
			}
		}
	}
	if err == nil {
		own.environment, err = own.workshop.Install(ctx, all)
	}
	if err != nil {
		s.Failed(o.loose, err)
		return fmt.Errorf("its requirements cannot be installed: %w", err)
	}
	own.resolved = all
	s.Installed(own.dir, own.workshop, all)
	s.Resolved(o.loose, loose)
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(o.folders))) {
		if folder != own.dir && filepath.IsLocal(folder) {
			own.roots = append(own.roots, path.Join(folder, "src"), folder)
		}
	}
	return nil
}

// choose returns what pip resolved, and that together with what the lock decides.
func (own *ownPackage) choose(ctx context.Context, o order) (loose, all []pytool.Package, err error) {
	var pins []string
	requires := map[string][]string{}
	wanted := survey.Want(pytool.Wanted{Tools: []string{pytestRequirement}, Own: o.own}, o.loose)
	for _, p := range o.locked {
		pins = append(pins, p.Name+"=="+p.Version)
		for _, need := range p.Needs {
			requires[p.Name] = append(requires[p.Name], need.Name)
		}
		if tool, _ := pep.Parse(pytestRequirement); p.Name == tool.Name && pep.Allows(tool.Specifier, p.Version) {
			wanted.Tools = nil
		}
	}
	if pins != nil {
		if all, err = own.workshop.Resolve(ctx, pytool.Wanted{Production: pins, Alone: true}); err != nil {
			return nil, nil, err
		}
	}
	for i, p := range all {
		all[i].Requires = requires[p.Name]
	}
	if wanted.Constraints = append(pins, o.constraints...); len(o.loose)+len(wanted.Tools) > 0 {
		loose, err = own.workshop.Resolve(ctx, wanted)
	}
	for _, p := range loose {
		if !slices.ContainsFunc(all, func(locked pytool.Package) bool { return locked.Name == p.Name }) {
			all = append(all, p)
		}
	}
	return loose, all, err
}
