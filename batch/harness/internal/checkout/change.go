package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// MergeBase returns the commit from which head has grown apart from a ref.
func (r *Repository) MergeBase(ctx context.Context, ref, head string) (string, error) {
	base, err := r.Resolve(ctx, ref)
	if err == nil {
		if base, err = r.git(ctx, "merge-base", base, head); err != nil {
			err = badSource("%s and the head have no commit in common, as after a force-push that replaced the history; "+
				"rebase the branch, or name another --base", ref)
		}
	}
	if shallow, _ := r.git(ctx, "rev-parse", "--is-shallow-repository"); errors.Is(err, ErrBadSource) && shallow == "true" {
		return "", badSource("this shallow clone lacks the commit where the head left %s; run `git fetch --unshallow origin "+
			"'+refs/heads/*:refs/remotes/origin/*'`, or check out the whole history", ref)
	}
	return base, err
}

// ChangedFiles lists the files that differ between two commits. One that was renamed is there under both names.
func (r *Repository) ChangedFiles(ctx context.Context, base, head string) (files []string, _ error) {
	listed, err := r.command(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head).Output()
	for file := range strings.SplitSeq(string(listed), "\x00") {
		if file != "" {
			files = append(files, portable(file))
		}
	}
	return files, err
}

// Snapshot makes a commit of the working tree, as `git add --all` and `git commit` would. Its objects go into scratch,
// and only this Repository knows of them. The same files give the same commit.
func (r *Repository) Snapshot(ctx context.Context, scratch string) (commit string, err error) {
	objects, bare := "", "true"
	if r.mirror == nil {
		bare, _ = r.git(ctx, "config", "--bool", "core.bare") // it is not, unless it says so
		objects, err = r.git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	}
	if bare == "true" {
		return "", badSource("uncommitted work needs a checkout on this machine")
	}
	if err = errors.Join(err, copyIndex(r.gitDir, scratch), os.Mkdir(filepath.Join(scratch, "objects"), 0o700)); err != nil {
		return "", err
	}
	const date = "2000-01-01T00:00:00Z"
	r.env = []string{
		"GIT_OBJECT_DIRECTORY=" + filepath.Join(scratch, "objects"), `GIT_ALTERNATE_OBJECT_DIRECTORIES="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(objects) + `"`,
		"GIT_INDEX_FILE=" + filepath.Join(scratch, "index"), "GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date,
		"GIT_AUTHOR_NAME=fleetproof", "GIT_COMMITTER_NAME=fleetproof", "GIT_AUTHOR_EMAIL=fleetproof@localhost", "GIT_COMMITTER_EMAIL=fleetproof@localhost",
	}
	git := func(args ...string) (said string) {
		if err == nil {
			quiet := []string{"-C", r.workTree, "--work-tree", r.workTree, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c", "core.hooksPath=" + os.DevNull}
			said, err = r.git(ctx, append(quiet, args...)...)
		}
		return said
	}
	git("add", "--all")
	commit = git("commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "Uncommitted work", git("write-tree"))
	return commit, err
}

// copyIndex takes the user's index, which knows the files that are tracked though ignored.
// It keeps its time, by which git tells whether a file can have changed just after it was indexed.
func copyIndex(gitDir, to string) error {
	from, to := filepath.Join(gitDir, "index"), filepath.Join(to, "index")
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	index, readErr := os.ReadFile(from)
	if err = errors.Join(err, readErr); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, index, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// Address returns a URL without its credentials, and for a checkout that of its origin.
func Address(ctx context.Context, location string) (string, error) {
	if IsURL(location) {
		return Publishable(location), nil
	}
	r, err := openLocal(ctx, location)
	if err != nil {
		return "", err
	}
	return r.Remote, nil
}
