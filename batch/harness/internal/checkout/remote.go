package checkout

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A Remote is a repository that branches are pushed to, through its mirror.
type Remote struct {
	*Repository
	URL string
}

// OpenRemote takes a checkout for its origin, since a checkout is never written to.
func OpenRemote(ctx context.Context, location, cache string) (*Remote, error) {
	if !IsURL(location) {
		local, err := openLocal(ctx, location)
		if err != nil {
			return nil, err
		}
		if bare, _ := local.git(ctx, "config", "--bool", "core.bare"); bare == "true" { // it is not, unless it says so
			location = "file://" + local.gitDir
		} else if origin, err := local.git(ctx, "remote", "get-url", "origin"); err != nil {
			return nil, badSource("%s has no remote named origin to push to, and a checkout is never written to", location)
		} else if IsURL(origin) {
			location = origin
		} else if filepath.IsAbs(origin) {
			location = "file://" + origin
		} else {
			location = "file://" + filepath.Join(local.gitDir, "..", origin)
		}
	}
	mirror, err := openMirror(ctx, location, cache, nil)
	return &Remote{mirror, location}, err
}

// Branches returns the commit of each, by name.
func (r *Remote) Branches(ctx context.Context) (map[string]string, error) {
	listed, err := r.git(ctx, "for-each-ref", "--format=%(objectname) %(refname:strip=2)", "refs/heads")
	branches := map[string]string{}
	for line := range strings.Lines(listed) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		branches[name] = commit
	}
	return branches, err
}

var symbolicHead = regexp.MustCompile(`ref: refs/heads/(\S+)\sHEAD`)

// DefaultBranch asks the remote.
func (r *Remote) DefaultBranch(ctx context.Context) (string, error) {
	listed, err := r.git(ctx, "ls-remote", "--symref", "--", r.URL, "HEAD")
	if match := symbolicHead.FindStringSubmatch(listed); match != nil {
		return match[1], nil
	}
	return "", cmp.Or(err, badSource("%s has no default branch; it needs a first commit", WithoutCredentials(r.URL)))
}

// Contains reports whether a commit is in the history of another.
func (r *Remote) Contains(ctx context.Context, tip, commit string) bool {
	_, err := r.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, tip)
	return err == nil
}

// File returns a file's text at a commit, and whether it is there.
func (r *Remote) File(ctx context.Context, commit, file string) (string, bool) {
	text, err := r.git(ctx, "cat-file", "blob", commit+":"+file)
	return text, err == nil
}

// FilesWith lists a commit's files that hold a word.
func (r *Remote) FilesWith(ctx context.Context, commit, word string) (files []string) {
	listed, _ := r.git(ctx, "grep", "-z", "--files-with-matches", "--word-regexp", "--fixed-strings", "-e", word, commit) // it fails if there is none
	for file := range strings.SplitSeq(listed, "\x00") {
		if file, found := strings.CutPrefix(file, commit+":"); found {
			files = append(files, file)
		}
	}
	return files
}

// A commit of ours names its own tree, so that any change by a person shows, even an amendment.
const treeTrailer = "Fleetproof-Tree"

// Commit adds new files to a parent, in the mirror alone.
func (r *Remote) Commit(ctx context.Context, parent, message string, files map[string][]byte) (commit string, err error) {
	scratch, err := os.MkdirTemp("", "fleetproof-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	if _, err := r.git(ctx, "-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"); err != nil {
		env = append(env, "GIT_AUTHOR_NAME=fleetproof", "GIT_COMMITTER_NAME=fleetproof", "EMAIL=fleetproof@localhost")
	}
	git := func(input []byte, args ...string) (said string) {
		if cmd := r.command(ctx, args...); err == nil {
			cmd.Stdin, cmd.Env = bytes.NewReader(input), append(cmd.Env, env...)
			said, err = output(cmd)
		}
		return said
	}
	git(nil, "read-tree", parent)
	for file, content := range files {
		git(nil, "update-index", "--add", "--cacheinfo", "100644", git(content, "hash-object", "-w", "--no-filters", "--stdin"), file)
	}
	tree := git(nil, "write-tree")
	return git(fmt.Appendf(nil, "%s\n\n%s: %s\n", message, treeTrailer, tree), "commit-tree", "-p", parent, tree), err
}

// Untouched reports whether a commit is as Commit made it.
func (r *Remote) Untouched(ctx context.Context, commit string) bool {
	said, err := r.git(ctx, "log", "--max-count=1", "--no-show-signature", "--format=%T %(trailers:key="+treeTrailer+",valueonly)", commit)
	trees := strings.Fields(said)
	return err == nil && len(trees) == 2 && trees[0] == trees[1]
}

// Push moves a branch to a commit, unless it has meanwhile left was. An empty was means a new branch.
func (r *Remote) Push(ctx context.Context, commit, branch, was string) error {
	ref := "refs/heads/" + branch
	said, err := r.command(ctx, "push", "--quiet", "--no-verify", "--no-follow-tags", "--force-with-lease="+ref+":"+was, "--", r.URL, commit+":"+ref).CombinedOutput()
	if err != nil {
		return fmt.Errorf("cannot push %s: %s", branch, WithoutCredentials(strings.Join(strings.Fields(string(said)), " ")))
	}
	return nil
}
