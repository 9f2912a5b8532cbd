// Package checkout gets a commit's files out of git, without writing to the
// user's repository and without running its hooks or filters.
package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ErrBadSource marks a location or ref that names nothing, as opposed to one that could not be reached.
var ErrBadSource = errors.New("bad source")

type sourceError struct{ error }

func (sourceError) Is(target error) bool { return target == ErrBadSource }

func badSource(format string, args ...any) error { return sourceError{fmt.Errorf(format, args...)} }

// A mirror keeps the remote's default branch under this name.
const mirroredHead = "refs/fleetproof/head"

// A Repository is a git directory to read from.
type Repository struct {
	gitDir, head string
	mirror       *mirror  // nil for a local repository
	workTree     string   // the folder that a local one was opened at
	env          []string // after a Snapshot, where git finds it
	// Remote is where others can find the repository, or empty. It holds no credentials.
	Remote string
}

// Open opens a local repository in place, or brings the mirror of a URL in cache up to date.
// Of refs, a mirror also gets those of pull requests.
func Open(ctx context.Context, location, cache string, refs ...string) (*Repository, error) {
	if IsURL(location) {
		return openMirror(ctx, location, cache, refs)
	}
	return openLocal(ctx, location)
}

// CheckPath says why a path is not a git repository, or returns nil.
func CheckPath(ctx context.Context, path string) error {
	_, err := openLocal(ctx, path)
	return err
}

func openLocal(ctx context.Context, location string) (*Repository, error) {
	dir, err := filepath.EvalSymlinks(location)
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, badSource("%s is not a git repository: there is no such folder", location)
	}
	cmd := command(ctx, "-C", dir, "rev-parse", "--absolute-git-dir")
	// Otherwise a plain folder would be taken for the repository that it lies in.
	cmd.Env = append(cmd.Env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
	gitDir, err := output(cmd)
	if errors.Is(err, exec.ErrNotFound) || ctx.Err() != nil {
		return nil, err
	} else if err != nil {
		return nil, badSource("%s is not the top folder of a git repository (%v)", location, err)
	}
	r := &Repository{gitDir: gitDir, head: "HEAD", workTree: dir}
	origin, _ := r.git(ctx, "config", "--get", "remote.origin.url") // it may have none
	r.Remote = Publishable(origin)
	return r, nil
}

// Resolve returns the commit that ref names. An empty ref means the default branch.
func (r *Repository) Resolve(ctx context.Context, ref string) (commit string, err error) {
	err = r.healing(ctx, func() (err error) {
		commit, err = r.resolve(ctx, ref)
		return err
	})
	return commit, err
}

func (r *Repository) resolve(ctx context.Context, ref string) (string, error) {
	name := ref
	if ref == "" || ref == "HEAD" {
		name = r.head
	}
	// A fresh clone has most branches only under origin/.
	for _, candidate := range []string{name, "origin/" + ref} {
		if commit, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", candidate+"^{commit}"); err == nil {
			return commit, nil
		}
	}
	switch anyCommit, err := r.git(ctx, "rev-list", "--max-count=1", "--all"); {
	case err != nil:
		return "", err
	case anyCommit == "":
		return "", badSource("the repository has no commits")
	}
	return "", badSource("the repository has no branch, tag or commit named %q", cmp.Or(ref, "HEAD"))
}

// GitVersion returns the version of git, or says that it is missing.
func GitVersion(ctx context.Context) (string, error) {
	version, err := output(command(ctx, "--version"))
	if err != nil {
		return "", fmt.Errorf("git does not run (%w); install git", err)
	}
	return version, nil
}

func (r *Repository) git(ctx context.Context, args ...string) (string, error) {
	return output(r.command(ctx, args...))
}

func (r *Repository) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := command(ctx, append([]string{"--no-replace-objects", "--git-dir", r.gitDir}, args...)...)
	cmd.Env = append(cmd.Env, r.env...)
	return cmd
}

func command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.WaitDelay = time.Second // its transport outlives a killed git, and holds the pipes
	// A git hook that starts fleetproof would otherwise point every command at its own repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_DIR=") || strings.HasPrefix(variable, "GIT_WORK_TREE=")
	})
	cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		words, _, _ := bytes.Cut(bytes.TrimSpace(exit.Stderr), []byte("\n"))
		err = fmt.Errorf("git: %s", WithoutCredentials(strings.TrimPrefix(string(words), "fatal: ")))
	}
	return strings.TrimSpace(string(out)), err
}
