package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/runs/lock"
)

var pullRequest = regexp.MustCompile(`^(?:refs/)?((?:pull|merge-requests)/\d+/(?:head|merge))`)

// A mirror is where a Repository's git directory comes from.
type mirror struct {
	url  string
	refs []string
}

func openMirror(ctx context.Context, url, cache string, refs []string) (*Repository, error) {
	r := &Repository{gitDir: filepath.Join(cache, "git", Key(url)), head: mirroredHead, Remote: Publishable(url), mirror: &mirror{url, refs}}
	if err := os.MkdirAll(filepath.Dir(r.gitDir), 0o700); err != nil {
		return nil, err
	}
	if err := r.healing(ctx, func() error { return r.locked(ctx, r.fetch) }); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Repository) locked(ctx context.Context, do func(context.Context) error) error {
	release, err := lock.Wait(ctx, r.gitDir+".lock")
	if err != nil {
		return err
	}
	defer release()
	return do(ctx)
}

func (r *Repository) fetch(ctx context.Context) error {
	if err := os.MkdirAll(r.gitDir, 0o700); err != nil {
		return err
	}
	removeStaleLocks(r.gitDir)
	if _, err := r.git(ctx, "init", "--bare", "--quiet"); err != nil {
		return err
	}
	// The URL is never stored, since it may hold a token.
	// A clean-up that git detached would still be at work when the next fetch removes its locks.
	args := []string{
		"-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false", "fetch", "--quiet", "--prune", "--no-write-fetch-head", "--", r.mirror.url,
		"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+HEAD*:" + mirroredHead + "*",
	}
	for _, ref := range r.mirror.refs {
		if match := pullRequest.FindStringSubmatch(ref); match != nil {
			args = append(args, "+refs/"+match[1]+"*:refs/"+match[1]+"*") // as a pattern, it may match nothing
		}
	}
	if _, err := r.git(ctx, args...); err != nil {
		return fmt.Errorf("cannot fetch %s: %w", WithoutCredentials(r.mirror.url), err)
	}
	return nil
}

// healing tries a step once more on a new mirror, if it failed and git finds the mirror damaged.
// A sound one is kept, so that a remote that is down costs no clone.
func (r *Repository) healing(ctx context.Context, step func() error) error {
	failure := step()
	if failure == nil || r.mirror == nil {
		return failure
	}
	err := r.locked(ctx, func(ctx context.Context) error {
		if _, damage := r.git(ctx, "fsck", "--no-dangling"); damage == nil || ctx.Err() != nil {
			return failure
		}
		return errors.Join(os.RemoveAll(r.gitDir), r.fetch(ctx))
	})
	if err != nil {
		return err
	}
	return step()
}

// removeStaleLocks clears what a killed git left in a mirror, which would fail every later fetch.
func removeStaleLocks(gitDir string) {
	_ = filepath.WalkDir(gitDir, func(file string, entry fs.DirEntry, err error) error { // git reports what stays in its way
		if err == nil && !entry.IsDir() && strings.HasSuffix(file, ".lock") {
			os.Remove(file)
		}
		return nil
	})
}
