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

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/runs/lock"
)

var pullRequest = regexp.MustCompile(`^(?:refs/)?((?:pull|merge-requests)/\d+/(?:head|merge))`)

// A mirror is where a Repository's git directory comes from.
type mirror struct {
	url  string
	refs []string
}

// Mirror returns where the mirror of a URL lies in the cache at top.
func Mirror(top, url string) string { return filepath.Join(top, "git", Key(url)) }

func openMirror(ctx context.Context, url, top string, refs []string) (*Repository, error) {
	r := &Repository{gitDir: Mirror(top, url), head: mirroredHead, Remote: Publishable(url), mirror: &mirror{url, refs}}
	if err := os.MkdirAll(filepath.Dir(r.gitDir), 0o700); err != nil {
		return nil, err
	}
	if err := cache.Use(ctx, r.gitDir); err != nil {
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
	removeLeftovers(r.gitDir)
	if _, err := r.git(ctx, "init", "--bare", "--quiet"); err != nil {
		return fault.OfGit(err, r.gitDir)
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
		defer removeLeftovers(r.gitDir)
		return fmt.Errorf("cannot fetch %s: %w", WithoutCredentials(r.mirror.url), fault.OfGit(err, r.gitDir))
	}
	return nil
}

// healing tries a step once more on a new mirror, if it failed and git finds the mirror damaged.
// A sound one is kept, so that a remote that is down costs no clone.
func (r *Repository) healing(ctx context.Context, step func() error) error {
	failure := step()
	if failure == nil || r.mirror == nil || fault.IsNoRoom(failure) {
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

// removeLeftovers clears what a killed git left in a mirror: locks, which would fail every later fetch, and half a download.
func removeLeftovers(gitDir string) {
	_ = filepath.WalkDir(gitDir, func(file string, entry fs.DirEntry, err error) error { // git reports what stays in its way
		halfDone := strings.HasPrefix(file, filepath.Join(gitDir, "objects", "pack", "tmp_"))
		if err == nil && !entry.IsDir() && (halfDone || strings.HasSuffix(file, ".lock")) {
			os.Remove(file)
		}
		return nil
	})
}
