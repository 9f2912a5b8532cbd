package inventory

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
)

// Shell implements environment.Project.
func (p *Project) Shell(ctx context.Context) (all environment.Shell, _ error) {
	for _, tested := range p.tested {
		if provider, provides := tested.Project.(adapter.ShellProvider); provides {
			one, err := provider.Shell(ctx)
			if err != nil {
				return all, err
			}
			all.Mounts, all.Path = slices.Concat(all.Mounts, one.Mounts), slices.Concat(all.Path, one.Path)
			all.Env = slices.Concat(all.Env, one.Env)
		}
	}
	return all, nil
}

// Reload implements environment.Project.
func (p *Project) Reload(ctx context.Context) (refused bool, _ error) {
	for _, tested := range p.tested {
		workspace := p.workspace
		workspace.Resolved = tested.dependencies
		project, err := tested.Open(ctx, workspace)
		if err != nil || project == nil {
			return project == nil, err
		}
		again := &Tested{Adapter: tested.Adapter, Project: project}
		if _, err := again.resolve(ctx); err != nil {
			return false, err
		}
		if slices.Equal(slices.Sorted(slices.Values(again.found)), slices.Sorted(slices.Values(tested.found))) {
			tested.Project = project
		} else {
			refused = true
		}
	}
	return refused, nil
}
