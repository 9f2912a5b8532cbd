package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

var content = strings.Repeat("x", 100_000)

func fill(staged string) error { return os.WriteFile(staged+"/file", []byte(content), 0o644) }

func TestADamagedFolderIsMadeAgainAndASoundOneIsNot(t *testing.T) {
	for name, damage := range map[string]func(dir string) error{
		"":          func(string) error { return nil },
		"removed":   os.RemoveAll,
		"lost file": func(dir string) error { return os.Remove(dir + "/file") },
		"truncated": func(dir string) error { return os.Truncate(dir+"/file", 1) },
		"zeroed":    func(dir string) error { return os.WriteFile(dir+"/file", make([]byte, len(content)), 0o644) },
		"lost sum":  func(dir string) error { return os.Remove(dir + sumEnding) },
	} {
		dir, again := filepath.Join(t.TempDir(), "entry"), false
		must(t, Once(t.Context(), dir, fill), damage(dir), Once(t.Context(), dir, func(staged string) error {
			again = true
			return fill(staged)
		}))
		if got, _ := os.ReadFile(dir + "/file"); string(got) != content || again != (name != "") {
			t.Errorf("%q: %d bytes, made again: %v", name, len(got), again)
		}
	}
}

func TestDamageUnderALeaseShowsEvenOnceAnotherRunHasMendedIt(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "entry")
	ctx, lease := Hold(t.Context())
	defer lease.Release()
	must(t, Once(ctx, dir, fill), Check(ctx), os.Remove(dir+"/file"))
	damaged := Check(ctx)
	must(t, Once(t.Context(), dir, fill))
	if mended := Check(ctx); !fault.IsPassing(damaged) || !fault.IsPassing(mended) {
		t.Errorf("got %v, and then %v", damaged, mended)
	}
}

func TestTrimmingTakesTheLeastRecentlyUsedAndNothingInUse(t *testing.T) {
	root := t.TempDir()
	held, lease := Hold(t.Context())
	for age, name := range []string{"new", "old", "used-again", "held"} {
		dir, then := filepath.Join(root, name), time.Now().Add(-time.Duration(age+1)*time.Hour)
		must(t, Once(map[bool]context.Context{false: t.Context(), true: held}[name == "held"], dir, fill), os.Chtimes(dir, then, then), os.Chtimes(dir+markerEnding, then, then))
	}
	must(t, Use(t.Context(), root+"/used-again"))
	after := func(limit int64, want ...string) {
		t.Helper()
		Trim(Matching(root, ""), limit)
		var left []string
		for _, entry := range Matching(root, "") {
			left = append(left, filepath.Base(entry.Path))
		}
		if left = slices.Compact(left); !slices.Equal(left, want) {
			t.Errorf("at %d bytes %q are left, want %q", limit, left, want)
		}
	}
	after(350_000, "held", "new", "used-again")
	after(250_000, "held", "used-again")
	after(1, "held")
	lease.Release()
	after(1)
}

func TestAnEntryStaysWholeBesideConstantTrimming(t *testing.T) {
	root := t.TempDir()
	trimming, stop := context.WithCancel(t.Context())
	var users, trimmer sync.WaitGroup
	trimmer.Go(func() {
		for trimming.Err() == nil {
			Trim(Matching(root, ""), 0)
		}
	})
	for range 3 {
		users.Go(func() {
			for range 40 {
				ctx, lease := Hold(t.Context())
				err := Once(ctx, root+"/entry", fill)
				if got, _ := os.ReadFile(root + "/entry/file"); errors.Join(err, Check(ctx)) != nil || string(got) != content {
					t.Errorf("%d bytes: %v", len(got), err)
				}
				lease.Release()
			}
		})
	}
	users.Wait()
	stop()
	trimmer.Wait()
}
