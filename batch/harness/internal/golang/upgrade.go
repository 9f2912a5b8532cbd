package golang

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"sort"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/runs"
)

// upgrade runs the commands that a team would, in each module that has an older version. The modules are then read again.
func (p *project) upgrade(ctx context.Context, workshops *workshops, moves []runs.Move) (adapter.Upgraded, error) {
	var done adapter.Upgraded
	var commands []string
	for _, m := range p.modules {
		if err := workshops.equipToUpgrade(ctx, m); err != nil {
			return done, err
		} else if m.problem != nil {
			continue // it has this problem without the upgrade too
		}
		ran, err := m.upgrade(ctx, moves)
		commands = append(commands, ran...)
		if err != nil && strings.Contains(err.Error(), "GOTOOLCHAIN=local") {
			done.Unable = fmt.Errorf("it needs a newer Go than this machine has: %w", err)
			break
		} else if done.Refused = err; err != nil {
			break
		}
	}
	done.Command = strings.Join(commands, " && ")
	var err error
	p.modules, err = modulesIn(p.repository, p.workspace.Dir)
	return done, err
}

// equipToUpgrade takes the newest toolchain, since a team's go command would switch to one that an upgrade asks for.
func (w *workshops) equipToUpgrade(ctx context.Context, m *module) error {
	if err := w.equip(ctx, m); err != nil || m.problem != nil {
		return err
	}
	newest := slices.MaxFunc(append(slices.Clone(w.installed.Toolchains), m.workshop.Toolchain), byVersion)
	var err error
	m.workshop, err = w.with(newest)
	return err
}

// upgrade returns the commands that it ran, as they would be typed at the top of the repository.
func (m *module) upgrade(ctx context.Context, moves []runs.Move) (commands []string, _ error) {
	run := func(args ...string) error {
		typed := "go "
		if m.Dir != "." {
			typed += "-C " + shellescape.Quote(m.Dir) + " "
		}
		commands = append(commands, typed+strings.Join(args, " "))
		_, err := m.workshop.Host(ctx, m.Module, nil, args...)
		return err
	}
	var wanted []string
	for _, move := range moves {
		if move.Package == runs.StandardLibrary {
			if err := run("mod", "edit", "-toolchain=go"+move.To); err != nil {
				return commands, err
			}
		} else if older, err := m.hasOlder(ctx, move); err != nil {
			return commands, err
		} else if older {
			wanted = append(wanted, move.Package+"@"+move.To)
		}
	}
	if len(wanted) == 0 {
		return commands, nil
	}
	vendored := m.manifest.Vendored()
	if err := run(append([]string{"get"}, wanted...)...); err != nil {
		return commands, err
	}
	err := run("mod", "tidy")
	// Tidying also wants what the dependencies' own tests import, which may be out of reach with or without the upgrade.
	if err != nil && !fault.IsPassing(err) {
		commands = commands[:len(commands)-1]
		err = run("get", "-t", "./...")
	}
	if err == nil && vendored {
		err = run(map[bool]string{true: "mod", false: "work"}[m.WorkFile == ""], "vendor")
	}
	return commands, err
}

func (m *module) hasOlder(ctx context.Context, move runs.Move) (bool, error) {
	listed, err := hostList[gotool.ListedModule](ctx, m, "-m", "-e", "-json", move.Package)
	return len(listed) == 1 && listed[0].Version != "" && semver.Compare(listed[0].Version, move.To) < 0, err
}

// otherToolchain is an error if a module would be built with another Go than the one that an upgrade names.
func (p *project) otherToolchain(moves []runs.Move) error {
	for _, move := range moves {
		for _, used := range toolchainsOf(p.modules) {
			if move.Package == runs.StandardLibrary && semanticVersion(used.Version) != move.To {
				return fmt.Errorf("this machine would build it with %s, and not with go%s", used.Version, move.To)
			}
		}
	}
	return nil
}

// LowestBringing implements adapter.UpgradeFinder. It reads only go.mod files, and takes it that requirements never fall.
func (p *project) LowestBringing(ctx context.Context, direct runs.Item, wanted runs.Move) (string, error) {
	found, err := p.Library(direct)
	if err != nil || found == nil {
		return "", err
	}
	l := found.(*library)
	versions, err := l.Versions(ctx)
	versions = slices.DeleteFunc(versions, func(v string) bool {
		return semver.Compare(v, direct.Version) <= 0 || semver.Major(v) != semver.Major(direct.Version)
	})
	at := sort.Search(len(versions), func(i int) (brings bool) {
		if err == nil {
			brings, err = l.requires(ctx, versions[i], wanted)
		}
		return brings
	})
	if err != nil || at == len(versions) {
		return "", err
	}
	return versions[at], nil
}

func (l *library) requires(ctx context.Context, version string, wanted runs.Move) (bool, error) {
	var listed struct{ GoMod string }
	if err := l.ask(ctx, &listed, "list", "-m", "-json", l.path+"@"+version); err != nil || listed.GoMod == "" {
		return false, err
	}
	content, err := os.ReadFile(listed.GoMod)
	if err != nil {
		return false, err
	}
	manifest, err := modfile.ParseLax(path.Join(l.path, "go.mod"), content, nil)
	if err != nil {
		return false, &adapter.BuildError{Output: err.Error()}
	}
	return slices.ContainsFunc(manifest.Require, func(r *modfile.Require) bool {
		return r.Mod.Path == wanted.Package && semver.Compare(r.Mod.Version, wanted.To) >= 0
	}), nil
}
