package golang

import (
	"cmp"
	"context"
	"go/version"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
)

// workshops gives each module a workshop with its toolchain. Modules with the same toolchain share one.
type workshops struct {
	workspace adapter.Workspace
	installed gotool.Installed
	noGo      error
	byRoot    map[string]*gotool.Workshop
}

func findWorkshops(ctx context.Context, workspace adapter.Workspace) *workshops {
	w := &workshops{workspace: workspace, byRoot: map[string]*gotool.Workshop{}}
	w.installed, w.noGo = gotool.Find(ctx, workspace.Toolchains)
	return w
}

// equip makes a missing toolchain the module's problem.
func (w *workshops) equip(ctx context.Context, m *module) (fatal error) {
	if m.problem = w.noGo; m.problem != nil {
		return ctx.Err()
	}
	var toolchain gotool.Toolchain
	if toolchain, m.problem = w.installed.Choose(ctx, w.workspace, m.manifest.Wish()); m.problem != nil {
		return ctx.Err()
	}
	m.problem = m.manifest.Problem
	m.workshop, fatal = w.with(toolchain)
	return fatal
}

func (w *workshops) with(toolchain gotool.Toolchain) (_ *gotool.Workshop, err error) {
	if w.byRoot[toolchain.Root] == nil {
		w.byRoot[toolchain.Root], err = gotool.NewWorkshop(toolchain, w.workspace)
	}
	return w.byRoot[toolchain.Root], err
}

func byVersion(a, b gotool.Toolchain) int { return version.Compare(a.Version, b.Version) }

// toolchainsOf returns those in use, oldest first.
func toolchainsOf(modules []*module) (used []gotool.Toolchain) {
	for _, m := range modules {
		if m.workshop != nil && !slices.Contains(used, m.workshop.Toolchain) {
			used = append(used, m.workshop.Toolchain)
		}
	}
	slices.SortFunc(used, byVersion)
	return used
}

// standardLibrary returns the Go whose standard library a module's builds have, and how that is known.
func (m *module) standardLibrary() (goVersion, from string) {
	switch wish := m.manifest.Wish(); {
	case wish.Named() != "":
		return wish.Named(), "the toolchain line of " + wish.File
	case m.workshop != nil:
		return m.workshop.Toolchain.Version, "the toolchain that this run used, since " + wish.File + " names none"
	default:
		return wish.Go, "the oldest Go that " + wish.File +
			" allows, since it names no toolchain and this run had none for it"
	}
}

var goRelease = regexp.MustCompile(`^go(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:([a-z]+)(\d+))?`)

// semanticVersion writes go1.27 as 1.27.0 and go1.27rc1 as 1.27.0-rc.1, as advisories do.
func semanticVersion(goVersion string) string {
	parts := goRelease.FindStringSubmatch(goVersion)
	release := strings.Join([]string{parts[1], cmp.Or(parts[2], "0"), cmp.Or(parts[3], "0")}, ".")
	if parts[4] != "" {
		release += "-" + parts[4] + "." + parts[5]
	}
	return release
}
