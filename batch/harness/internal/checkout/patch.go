package checkout

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
)

// Patch returns what one commit of a remote repository changes. It is fetched once, and kept in the cache at top.
func Patch(ctx context.Context, url, commit, top string) ([]byte, error) {
	dir := filepath.Join(top, "fixes", commit)
	err := cache.Once(ctx, dir, func(staged string) error {
		limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
		defer cancel()
		r := &Repository{gitDir: filepath.Join(staged, "git")}
		defer os.RemoveAll(r.gitDir)
		for _, args := range [][]string{
			{"init", "--bare", "--quiet"},
			{"fetch", "--quiet", "--depth=2", "--", url, commit},
			{"diff-tree", "--patch", "--output=" + filepath.Join(staged, "fix.patch"), commit + "^", commit},
		} {
			if _, err := r.git(limited, args...); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, "fix.patch"))
}

// ChangedLines returns, by file, the numbers of the lines that head has added or edited since base.
func (r *Repository) ChangedLines(ctx context.Context, base, head string) (map[string][]int, error) {
	patch, err := r.git(ctx, "diff-tree", "--patch", "--unified=0", "--find-renames", base, head)
	if err != nil {
		return nil, err
	}
	files, _, err := gitdiff.Parse(strings.NewReader(patch + "\n"))
	changed := map[string][]int{}
	for _, file := range files {
		for _, fragment := range file.TextFragments {
			for n := range int(fragment.NewLines) {
				changed[file.NewName] = append(changed[file.NewName], int(fragment.NewPosition)+n)
			}
		}
	}
	return changed, err
}
