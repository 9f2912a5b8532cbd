package golang

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
)

// A buildList is the selected version of every module.
type buildList struct {
	selected []gotool.ListedModule
	requires map[string][]string // by module path; nil if it comes from the files alone
}

// findBuildList asks the go command, and reads the files where that cannot run or fails.
// It sets m.problem and m.partial.
func (m *module) findBuildList(ctx context.Context, repository fs.FS) buildList {
	// A vendored build has only the modules that its files list, and may have no way to reach others.
	if m.workshop != nil && m.manifest.Problem == nil && !m.manifest.Vendored() {
		list, err := m.askBuildList(ctx)
		if m.problem = cmp.Or(m.problem, err); err != nil && m.WorkFile == "" {
			list, err = m.askMendedBuildList(ctx, repository)
		}
		if err == nil {
			return list
		}
	}
	var list buildList
	list.selected, m.partial = m.manifest.Requirements()
	if m.partial != nil && m.problem != nil && m.manifest.Problem == nil {
		m.partial = fmt.Errorf("%w, and the go command could not tell the rest: %w", m.partial, m.problem)
	}
	return list
}

// askMendedBuildList lets the go command complete a copy of a go.mod or go.sum that is not tidy.
func (m *module) askMendedBuildList(ctx context.Context, repository fs.FS) (buildList, error) {
	_, copied, err := m.copyModFiles(repository)
	if err != nil {
		return buildList{}, err
	}
	if _, err := m.workshop.Host(ctx, m.Module, nil, "list", "-mod=mod", copied, "-m", "-e", "all"); err != nil {
		return buildList{}, err
	}
	return m.askBuildList(ctx, copied)
}

func (m *module) askBuildList(ctx context.Context, flags ...string) (buildList, error) {
	list := buildList{requires: map[string][]string{}}
	// It has no -e, so a graph with holes is an error and not a short list.
	graph, err := m.workshop.Host(ctx, m.Module, nil, append([]string{"mod", "graph"}, flags...)...)
	if err != nil {
		return list, err
	}
	if list.selected, err = hostList[gotool.ListedModule](ctx, m,
		append(flags, "-m", "-e", "-json", "all")...); err != nil {
		return list, err
	}
	chosen := map[string]string{"go": "", "toolchain": ""}
	for _, dependency := range list.selected {
		chosen[dependency.Path] = dependency.Version
	}
	for line := range strings.Lines(string(graph)) {
		from, to, _ := strings.Cut(strings.TrimSpace(line), " ")
		from, version, _ := strings.Cut(from, "@")
		to, _, _ = strings.Cut(to, "@")
		// With -e, the list stops in silence at a module for which go.sum has no line.
		if _, listed := chosen[to]; !listed {
			return list, fmt.Errorf("the go command cannot select a version of %s; run go mod tidy", to)
		}
		if version != "" && chosen[from] == version {
			list.requires[from] = append(list.requires[from], to)
		}
	}
	return list, nil
}

// direct returns the paths of the modules that go.mod does not mark as indirect.
func (l buildList) direct() (paths []string) {
	for _, dependency := range l.selected {
		if !dependency.Indirect && !dependency.Main {
			paths = append(paths, dependency.Path)
		}
	}
	return paths
}

// depths counts the steps to each module, where the graph shows them.
func (l buildList) depths() map[string]int {
	depth, queue := map[string]int{}, l.direct()
	for _, modulePath := range queue {
		depth[modulePath] = 1
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, next := range l.requires[queue[0]] {
			if depth[next] == 0 {
				depth[next], queue = depth[queue[0]]+1, append(queue, next)
			}
		}
	}
	return depth
}

// owner returns the module whose path is the longest start of an import path, or nil.
func (l buildList) owner(importPath string) (owner *gotool.ListedModule) {
	for i, dependency := range l.selected {
		if strings.HasPrefix(importPath+"/", dependency.Path+"/") &&
			(owner == nil || len(dependency.Path) > len(owner.Path)) {
			owner = &l.selected[i]
		}
	}
	return owner
}

func hostList[T any](ctx context.Context, m *module, args ...string) ([]T, error) {
	output, err := m.workshop.Host(ctx, m.Module, nil, append([]string{"list"}, args...)...)
	if err != nil {
		return nil, err
	}
	return gotool.Decode[T](output)
}
