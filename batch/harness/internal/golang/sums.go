package golang

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/runs"
)

// copyModFiles returns a folder with go.mod and go.sum, and the flag with which the go command may complete those.
func (m *module) copyModFiles(repository fs.FS) (dir, flag string, err error) {
	if dir, err = m.workshop.NewScratch(); err != nil {
		return "", "", err
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		content, _ := fs.ReadFile(repository, path.Join(m.Dir, name)) // go.sum may be missing
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return dir, "-modfile=" + filepath.Join(dir, "go.mod"), err
}

// completeSums adds the checksums that go.sum lacks to the run's copy of it, as the go command did by itself before
// Go 1.16. The versions stay those of go.mod.
func (m *module) completeSums(ctx context.Context, repository fs.FS, inventory *adapter.Inventory) error {
	var lacking []string
	for _, p := range m.tested {
		if p.Error != nil && strings.HasPrefix(p.Error.Err, "missing go.sum entry") {
			lacking = append(lacking, p.ImportPath)
		}
	}
	if len(lacking) == 0 || m.WorkFile != "" {
		return nil
	}
	dir, copied, err := m.copyModFiles(repository)
	if err != nil {
		return err
	}
	args := append([]string{"list", "-mod=mod", copied, "-e", "-deps", "--"}, lacking...)
	if _, err := m.workshop.Host(ctx, m.Module, nil, args...); err != nil {
		return ctx.Err() // the packages that need them keep saying what is missing
	}
	file := path.Join(m.Dir, "go.sum")
	before, _ := fs.ReadFile(repository, file) // it may be missing
	sums, err := os.ReadFile(filepath.Join(dir, "go.sum"))
	if err != nil || len(sums) <= len(before) {
		return err
	}
	if err := folder.Edit(m.workshop.Source(), map[string][]byte{file: sums}); err != nil {
		return err
	}
	inventory.Mended = append(inventory.Mended, runs.Provided{Name: "checksums", From: m.manifest.File,
		Detail: "which " + file + " lacks; go test fails in a fresh checkout until go mod tidy adds them"})
	m.tested, m.problem = m.listPackages(ctx, "-test", "./...")
	return nil
}
