package checkout

import (
	"context"
	"strings"
)

const (
	localBranches  = "refs/heads/"
	originBranches = "refs/remotes/origin/"
)

// Branch names the branch or tag that ref leads to. It is empty for a commit's id, and for a detached HEAD.
func (r *Repository) Branch(ctx context.Context, ref string) string {
	if ref == "" || ref == "HEAD" {
		if ref = "HEAD"; r.mirror != nil {
			return r.remoteDefault(ctx)
		}
	}
	for _, candidate := range []string{ref, "origin/" + ref} {
		if full, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", candidate); err == nil {
			return shortName(full)
		}
	}
	return ""
}

func shortName(full string) string {
	for _, prefix := range []string{localBranches, originBranches, "refs/tags/", "refs/"} {
		if name, found := strings.CutPrefix(full, prefix); found {
			return name
		}
	}
	return ""
}

// remoteDefault asks the remote only if several branches are at its HEAD, since a fetch does not bring the name.
func (r *Repository) remoteDefault(ctx context.Context) string {
	atHead, _ := r.git(ctx, "for-each-ref", "--format=%(refname)", "--points-at", mirroredHead, localBranches) // the name is then unknown
	if !strings.Contains(atHead, "\n") {
		return shortName(atHead)
	}
	listed, _ := r.git(ctx, "ls-remote", "--symref", "--", r.mirror.url, "HEAD")
	if target, isBranch := strings.CutPrefix(listed, "ref: "); isBranch {
		full, _, _ := strings.Cut(target, "\t")
		return shortName(full)
	}
	return ""
}

// DefaultRef returns the full name of a checkout's default branch, whatever is checked out: the one that origin/HEAD
// names, or else last, main or master. It is empty where HEAD is the best answer, as in a mirror or a bare repository.
func (r *Repository) DefaultRef(ctx context.Context, last string) string {
	if bare, _ := r.git(ctx, "config", "--bool", "core.bare"); r.mirror != nil || bare == "true" {
		return ""
	}
	origins, _ := r.git(ctx, "symbolic-ref", "--quiet", originBranches+"HEAD") // only a clone has it
	for _, name := range []string{shortName(origins), last, "main", "master"} {
		for _, full := range []string{localBranches + name, originBranches + name} {
			if name != "" && r.has(ctx, full) {
				return full
			}
		}
	}
	return ""
}

func (r *Repository) has(ctx context.Context, fullName string) bool {
	_, err := r.git(ctx, "show-ref", "--verify", "--quiet", fullName)
	return err == nil
}
