// Package demo creates a small sample estate: git repositories, a few advisory
// records and a fleet file. It computes no result; ordinary batches do that.
package demo

import (
	"archive/zip"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/tools/txtar"
)

// Each repository is a folder of archives, one for each commit: its message, and the files that it writes.
// The numbered ones are there from the start, and History makes the others.
//
//go:embed estate advisories fleet.yaml decisions.yaml
var sample embed.FS

const fleetFile, decisionsFile = "fleet.yaml", "decisions.yaml"

// marker shows that a folder is the demo's, and so may be written to again.
const marker = ".fleetproof-demo"

// Create puts the estate in dir and returns its fleet file. What an earlier call made is kept, with any edits.
func Create(ctx context.Context, dir string) (string, error) {
	entries, _ := os.ReadDir(dir) // a missing folder is as good as an empty one
	if _, err := os.Stat(filepath.Join(dir, marker)); err != nil && len(entries) > 0 {
		return "", fmt.Errorf("%s already holds other files; name a new folder with --dir", dir)
	}
	if err := write(filepath.Join(dir, marker), nil); err != nil {
		return "", err
	}
	repositories, err := sample.ReadDir("estate")
	if err != nil {
		return "", err
	}
	for _, repository := range repositories {
		if err := createRepository(ctx, repository.Name(), filepath.Join(dir, "estate", repository.Name())); err != nil {
			return "", fmt.Errorf("creating %s: %w", repository.Name(), err)
		}
	}
	for _, ecosystem := range []string{"Go", "PyPI"} {
		if err := writeAdvisories(ecosystem, filepath.Join(dir, "osv", "osv-scalibr", ecosystem, "all.zip")); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, fleetFile), errors.Join(copyOnce(dir, fleetFile), copyOnce(dir, decisionsFile))
}

// copyOnce writes one of the sample's files, unless dir has it.
func copyOnce(dir, name string) error {
	if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
		return nil
	}
	content, err := sample.ReadFile(name)
	return errors.Join(err, write(filepath.Join(dir, name), content))
}

func createRepository(ctx context.Context, name, dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	staged := dir + ".partial"
	if err := errors.Join(os.RemoveAll(staged), os.MkdirAll(staged, 0o755)); err != nil {
		return err
	}
	commits, err := fs.Glob(sample, path.Join("estate", name, "*.txtar"))
	if err != nil {
		return err
	}
	// Fixed dates give the same commit ids on every machine.
	date := time.Date(2026, time.March, 2, 10, 0, 0, 0, time.UTC)
	if err := git(ctx, staged, date, "init", "--quiet", "--initial-branch=main"); err != nil {
		return err
	}
	for i, file := range commits {
		if err := commit(ctx, staged, file, date.AddDate(0, 0, 9*i)); err != nil {
			return err
		}
	}
	return os.Rename(staged, dir)
}

func commit(ctx context.Context, dir, file string, date time.Time) error {
	content, err := sample.ReadFile(file)
	if err != nil {
		return err
	}
	archive := txtar.Parse(content)
	for _, f := range archive.Files {
		if err := write(filepath.Join(dir, f.Name), f.Data); err != nil {
			return err
		}
	}
	if err := git(ctx, dir, date, "add", "--all"); err != nil {
		return err
	}
	return git(ctx, dir, date, "commit", "--quiet", "--message", strings.TrimSpace(string(archive.Comment)))
}

func git(ctx context.Context, dir string, date time.Time, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	// Nothing of the user's applies: no hooks, signing or identity.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		cmd.Env = append(cmd.Env, role+"NAME=fleetproof demo", role+"EMAIL=demo@example.com", role+"DATE="+date.Format(time.RFC3339))
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %w: %s", args[0], err, output)
	}
	return nil
}

func writeAdvisories(ecosystem, file string) error {
	records, err := fs.Sub(sample, "advisories/"+ecosystem)
	if err != nil {
		return err
	}
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	if err := errors.Join(archive.AddFS(records), archive.Close()); err != nil {
		return err
	}
	return write(file, zipped.Bytes())
}

func write(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o644)
}
