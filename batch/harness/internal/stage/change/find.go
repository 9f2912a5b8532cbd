// Package change begins and ends a check: it finds the code that a change can affect, and then says what the change brings.
package change

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/focus"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// OnlyDocuments returns the whole record for a change that has nothing but documents, and else nil.
func OnlyDocuments(files []string) *runs.Change {
	if slices.ContainsFunc(files, func(file string) bool { return !focus.IsDocument(file) }) {
		return nil
	}
	return &runs.Change{Files: len(files), OnlyDocuments: true, Findings: []runs.ChangeFinding{}, Unknowns: []runs.ChangeGap{}}
}

// Find sets the focus of the later stages.
func Find(ctx context.Context, env *stage.Env) error {
	diff := focus.Diff{Files: env.Base.Files, IsTest: func(file string) bool { return adapter.IsTest(env.Project, file) }}
	err := env.Both(ctx, func(ctx context.Context) (err error) {
		diff.Head, err = adapter.ReadCode(ctx, env.Project)
		return err
	}, func(ctx context.Context) (err error) {
		diff.Base, err = adapter.ReadCode(ctx, env.Base.Project)
		return err
	})
	for _, item := range env.Run.Worklist.Dependencies() {
		if item.Change != runs.ChangeNone {
			diff.Dependencies = append(diff.Dependencies, item)
		}
	}
	for _, file := range slices.Concat(env.Run.Worklist.Files, env.Base.Manifests) {
		diff.Manifests = append(diff.Manifests, file.Path)
	}
	env.Focus = focus.New(diff)
	return err
}
