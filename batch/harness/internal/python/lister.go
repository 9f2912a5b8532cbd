package python

import (
	"context"
	"io/fs"
	"os"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/survey"
)

// Lister implements adapter.Lister, for a repository that has Python's dependency files and no Python to test.
type Lister struct{}

// Language implements adapter.Lister.
func (Lister) Language(file string) string {
	if depfile.KindOf(file) == depfile.Other {
		return ""
	}
	return Adapter{}.Ecosystem()
}

// List implements adapter.Lister.
func (Lister) List(ctx context.Context, workspace adapter.Workspace, files []string) (adapter.Inventory, error) {
	root, err := os.OpenRoot(workspace.Source)
	if err != nil {
		return adapter.Inventory{}, err
	}
	defer root.Close()
	return survey.New(ctx, workspace, depfile.NewReader(root.FS())).Finish(ctx, files)
}

// dependencyFiles finds all under start, so that one survey has them together with the tested projects.
func dependencyFiles(repository fs.FS, start string) (files []string, err error) {
	err = fs.WalkDir(repository, start, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != start &&
			slices.Contains([]string{".git", "node_modules", "testdata", "site-packages", "vendor"}, entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && depfile.KindOf(file) != depfile.Other:
			files = append(files, file)
		}
		return nil
	})
	return files, err
}
