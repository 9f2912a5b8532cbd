// Package inventory joins what the adapters and listers see of a commit.
//
// A clean result has to be earned: every dependency file ends as read whole, in part or not at all,
// and a file that nobody accounts for counts as not read.
package inventory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Project is a whole commit.
type Project struct {
	tested    []*Tested
	listers   []adapter.Lister
	workspace adapter.Workspace
	found
	listed map[string]bool // the package URLs that a lister gave
}

// Around returns nil if the commit has neither an adapter's code nor a dependency file. absent is what its export left out.
func Around(tested []*Tested, listers []adapter.Lister, workspace adapter.Workspace, absent []runs.Exclusion) (*Project, error) {
	p := &Project{tested: tested, listers: listers, workspace: workspace, listed: map[string]bool{}}
	if err := p.find(absent); err != nil || len(tested)+len(p.files)+len(p.unread) == 0 {
		return nil, err
	}
	return p, nil
}

// Languages are the adapters' or, for a commit that none knows, that of the outermost file.
func (p *Project) Languages() []string {
	var languages []string
	for _, tested := range p.tested {
		languages = append(languages, tested.Ecosystem())
	}
	if len(languages) > 0 || len(p.files) == 0 {
		return languages
	}
	return []string{slices.MinFunc(p.files, func(a, b file) int { return strings.Count(a.path, "/") - strings.Count(b.path, "/") }).language}
}

// AllLanguages also has those of which only files are listed.
func (p *Project) AllLanguages() []string {
	languages := p.Languages()
	for _, f := range p.files {
		languages = append(languages, f.language)
	}
	return slices.Compact(slices.Sorted(slices.Values(languages)))
}

// Resolve implements adapter.Project.
func (p *Project) Resolve(ctx context.Context) (adapter.Inventory, error) {
	all := &joined{Inventory: adapter.Inventory{Items: []runs.Item{}, Edges: map[string][]string{}, Files: slices.Clone(p.unread), Omitted: slices.Clone(p.skipped)}}
	for _, tested := range p.tested {
		one, err := tested.resolve(ctx)
		if err != nil {
			return all.Inventory, err
		}
		noteEcosystem(one)
		all.add(one)
	}
	var listed []runs.Item
	for i, lister := range p.listers {
		one, err := p.list(ctx, lister, slices.DeleteFunc(slices.Clone(p.files), func(f file) bool { return f.lister != i || all.has(f.path) }))
		if err != nil {
			return all.Inventory, err
		}
		noteEcosystem(one)
		listed, one.Items = append(listed, one.Items...), nil
		all.add(one)
	}
	all.addListed(adapter.Merge(listed), p.listed)
	slices.SortStableFunc(all.Files, func(a, b runs.DependencyFile) int { return strings.Compare(a.Path, b.Path) })
	for _, f := range all.Files {
		if f.Read != runs.ReadWhole {
			all.Gaps = append(all.Gaps, runs.Gap{Subject: f.Path, Reason: f.Cause, Passing: f.Passing})
		}
	}
	all.Resolver = cmp.Or(strings.Join(all.resolvers, "; "), "none")
	return all.Inventory, ctx.Err()
}

func (p *Project) list(ctx context.Context, lister adapter.Lister, files []file) (adapter.Inventory, error) {
	if len(files) == 0 {
		return adapter.Inventory{}, nil
	}
	var paths []string
	for _, f := range files {
		paths = append(paths, f.path)
	}
	one, err := lister.List(ctx, p.workspace, paths)
	accounts := map[string]runs.DependencyFile{}
	for _, f := range one.Files {
		accounts[f.Path] = f
	}
	for _, f := range files {
		account, has := accounts[f.path]
		if !has {
			one.Files = append(one.Files, adapter.Partial(f.path, 0, "its reader gave no account of it"))
		}
		// Beside tested code, a file that gives no package is mostly for tooling, and no sign of code.
		signOfCode := account.Packages > 0 || len(p.tested) == 0
		gap := runs.Gap{Subject: "tests for " + f.language, Reason: "fleetproof found no code in this language that it can test, so it only lists dependencies and advisories"}
		if signOfCode && !slices.Contains(one.Untested, gap) && !slices.ContainsFunc(p.tested, func(t *Tested) bool { return t.Ecosystem() == f.language }) {
			one.Untested = append(one.Untested, gap)
		}
	}
	return one, err
}
