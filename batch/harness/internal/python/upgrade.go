package python

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/survey"
	"github.com/fleetproof/fleetproof/runs"
)

// Each conflict between pins costs another resolution.
const mostConflicts = 8

// upgrade gives the projects environments with other versions, and the inventory those too.
// It writes no file, since only a lock's own tool can write that.
func (p *project) upgrade(ctx context.Context, reader *depfile.Reader, inventory *adapter.Inventory, moves []runs.Move) error {
	done := &inventory.Upgraded
	var commands []string
	for _, own := range p.packages {
		asked := own.older(moves)
		if own.problem != nil || len(asked) == 0 {
			continue
		}
		packages, err := own.resolveWith(ctx, asked, own.order(reader, true).own)
		if err == nil {
			own.environment, err = own.workshop.Install(ctx, packages)
		}
		if _, fatal := adapter.Fault(err); fatal != nil {
			return fatal
		}
		if done.Refused = err; done.Refused != nil {
			break
		}
		changed := own.changedIn(packages)
		command, edit := own.upgradeCommand(reader, changed)
		commands, done.Edit = append(commands, command), append(done.Edit, edit...)
		inventory.Items, own.resolved = own.itemsWith(inventory.Items, changed), packages
	}
	done.Command = strings.Join(slices.Compact(commands), " && ")
	return nil //nolint:nilerr // a refusal is the rehearsal's result, and is kept in done.Refused
}

func (own *ownPackage) installedVersion(name string) string {
	if i := slices.IndexFunc(own.resolved, func(p pytool.Package) bool { return p.Name == adapter.Canonical(name) }); i >= 0 {
		return own.resolved[i].Version
	}
	return ""
}

// older returns the versions to move to, by name, for the packages of which the project has an older one.
func (own *ownPackage) older(moves []runs.Move) map[string]string {
	asked := map[string]string{}
	for _, move := range moves {
		if has := own.installedVersion(move.Package); has != "" && pep.Compare(has, move.To) < 0 {
			asked[adapter.Canonical(move.Package)] = move.To
		}
	}
	return asked
}

// pip explains a conflict in lines such as "flask 3.1.0 depends on blinker>=1.9".
var conflict = regexp.MustCompile(`([\w.-]+)(?:\[[^\]]*\])? \S+ depends on ([\w.-]+)`)

// resolveWith keeps every other package at its version, unless pip names it in a conflict. Such a one may then rise.
func (own *ownPackage) resolveWith(ctx context.Context, asked map[string]string, ownNames []string) ([]pytool.Package, error) {
	held := map[string]bool{}
	for _, p := range own.resolved {
		held[p.Name] = asked[p.Name] == ""
	}
	for conflicts := 0; ; conflicts++ {
		wanted := pytool.Wanted{Own: ownNames}
		for _, p := range own.resolved {
			operator := map[bool]string{true: "==", false: ">="}[held[p.Name] || asked[p.Name] != ""]
			wanted.Production = append(wanted.Production, p.Name+operator+cmp.Or(asked[p.Name], p.Version))
		}
		packages, err := own.workshop.Resolve(ctx, wanted)
		if err == nil || fault.IsPassing(err) || conflicts == mostConflicts || !loosen(held, err.Error()) {
			return packages, err
		}
	}
}

// loosen frees what is required in a conflict, or else what requires it. It is false if neither was held.
func loosen(held map[string]bool, said string) (loosened bool) {
	const requirer, required = 1, 2
	for _, role := range []int{required, requirer} {
		for _, match := range conflict.FindAllStringSubmatch(said, -1) {
			if name := adapter.Canonical(match[role]); held[name] {
				held[name], loosened = false, true
			}
		}
		if loosened {
			break
		}
	}
	return loosened
}

// changedIn returns the versions that are new to the project, by name.
func (own *ownPackage) changedIn(packages []pytool.Package) map[string]string {
	changed := map[string]string{}
	for _, p := range packages {
		if p.Version != own.installedVersion(p.Name) {
			changed[p.Name] = p.Version
		}
	}
	return changed
}

// itemsWith leaves a version that this project did not install, since another file still lists it.
func (own *ownPackage) itemsWith(items []runs.Item, changed map[string]string) []runs.Item {
	items = slices.DeleteFunc(items, func(item runs.Item) bool {
		was := own.installedVersion(item.Package)
		return changed[adapter.Canonical(item.Package)] != "" && was != "" && pep.Compare(item.Version, was) == 0
	})
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		items = append(items, survey.Release(name, changed[name]))
	}
	return items
}

// lockCommands change a project's manifest and its lock together.
var lockCommands = map[string]string{
	"uv.lock": "uv add", "poetry.lock": "poetry add", "pdm.lock": "pdm add", "Pipfile.lock": "pipenv install",
}

// upgradeCommand also returns the files that forbid the new versions, if the command leaves those to the team.
func (own *ownPackage) upgradeCommand(reader *depfile.Reader, changed map[string]string) (command string, edit []string) {
	var pins []string
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		pins = append(pins, shellescape.Quote(name+"=="+changed[name]))
	}
	command, written := "pip install "+strings.Join(pins, " "), []string{}
	if lock := reader.ProjectLock(own.dir); lock != nil && lockCommands[path.Base(lock.Path)] != "" {
		command = lockCommands[path.Base(lock.Path)] + " " + strings.Join(pins, " ")
		written = []string{lock.Path, path.Join(own.dir, "pyproject.toml"), path.Join(own.dir, "Pipfile")}
		if own.dir != "." {
			command = "(cd " + shellescape.Quote(own.dir) + " && " + command + ")"
		}
	}
	for _, f := range slices.Concat(reader.Installed(own.dir), reader.Files(own.dir)) {
		for _, need := range slices.Concat(f.Needs, f.Constraints) {
			if to := changed[need.Name]; to != "" && !pep.Allows(need.Specifier, to) && !slices.Contains(slices.Concat(edit, written), need.File) {
				edit = append(edit, need.File)
			}
		}
	}
	return command, edit
}
