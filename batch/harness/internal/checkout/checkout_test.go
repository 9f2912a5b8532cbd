package checkout_test

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func resolve(t *testing.T, location, cache, ref string) (string, error) {
	repository, err := checkout.Open(t.Context(), location, cache)
	if err != nil {
		return "", err
	}
	return repository.Resolve(t.Context(), ref)
}

func TestExportGivesTheCommitAndNoWayOut(t *testing.T) {
	dir := gittest.New(t, "-- .gitattributes --\n*_test.go export-ignore\n-- a_test.go --\ncommitted\n-- sub/empty --\n")
	// Each of up and chained looks harmless alone.
	for link, target := range map[string]string{"inside": "a_test.go", "absolute": dir, "sub/up": "..", "chained": "sub/up/.."} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	gittest.Commit(t, dir)
	must(t, os.WriteFile(filepath.Join(dir, "a_test.go"), []byte("not committed"), 0o600))

	repository, err := checkout.Open(t.Context(), dir, "")
	must(t, err)
	out := t.TempDir()
	omitted, err := repository.Export(t.Context(), "HEAD", out)
	content, readErr := os.ReadFile(filepath.Join(out, "inside"))
	must(t, err, readErr)
	if string(content) != "committed\n" || len(omitted) != 2 {
		t.Errorf("content %q, omitted %+v", content, omitted)
	}
	for _, link := range []string{"absolute", "chained"} {
		if _, err := os.Lstat(filepath.Join(out, link)); err == nil {
			t.Errorf("the link %s leads out of the source", link)
		}
	}
}

func TestExportNamesAFileThatTheCloneHasLost(t *testing.T) {
	dir := gittest.New(t, "-- logo.gif --\npicture\n")
	object := gittest.Git(t, dir, "rev-parse", "HEAD:logo.gif")
	must(t, os.Remove(filepath.Join(dir, ".git", "objects", object[:2], object[2:])))
	repository, err := checkout.Open(t.Context(), dir, "")
	must(t, err)
	if _, err := repository.Export(t.Context(), "HEAD", t.TempDir()); err == nil || !strings.Contains(err.Error(), "git lacks the content of logo.gif") {
		t.Errorf("Export() = %v", err)
	}
}

func TestAMirrorFollowsItsRemote(t *testing.T) {
	dir, cache := gittest.New(t, "-- a --\n"), t.TempDir()
	gittest.Git(t, dir, "tag", "v1")
	for _, ref := range []string{"", "v1", "main", "HEAD"} {
		got, err := resolve(t, "file://"+dir, cache, ref)
		if want := gittest.Git(t, dir, "rev-parse", cmp.Or(ref, "HEAD")); got != want || err != nil {
			t.Errorf("%q = %s, %v; want %s", ref, got, err, want)
		}
		gittest.Commit(t, dir)
	}
}

func TestABadSourceNamesItsCause(t *testing.T) {
	dir, empty := gittest.New(t, "-- sub/a --\n"), t.TempDir()
	gittest.Git(t, empty, "init")
	for _, c := range []struct{ location, ref, want string }{
		{filepath.Join(dir, "typo"), "", "no such folder"},
		{filepath.Join(dir, "sub"), "", "not the top folder"},
		{dir, "nope", `named "nope"`},
		{dir, "--all", `named "--all"`},
		{empty, "", "no commits"},
		{"file://" + empty, "", "no commits"},
	} {
		if _, err := resolve(t, c.location, t.TempDir(), c.ref); !errors.Is(err, checkout.ErrBadSource) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s at %q gives %v, want %q", c.location, c.ref, err, c.want)
		}
	}
}

func TestTheRecordedRemoteHoldsNoCredentialOrPath(t *testing.T) {
	dir := gittest.New(t, "-- a --\n")
	for origin, want := range map[string]string{
		"https://user:p@ss@git.example.com/a.git?token=x": "https://git.example.com/a.git",
		"git@git.example.com:shop/a.git":                  "git@git.example.com:shop/a.git",
		"/home/someone/a":                                 "",
		"file:///home/someone/a":                          "",
	} {
		gittest.Git(t, dir, "config", "remote.origin.url", origin)
		if repository, err := checkout.Open(t.Context(), dir, ""); err != nil || repository.Remote != want {
			t.Errorf("%s is recorded as %+v, %v", origin, repository, err)
		}
	}
}

func TestName(t *testing.T) {
	for location, want := range map[string]string{
		"../billing/": "billing", "a/cart/.git": "cart", "git@example.com:cart.git": "cart", "https://example.com/a/my repo.git/": "my-repo", "/": "repository",
	} {
		if got := checkout.Name(location); got != want {
			t.Errorf("Name(%q) = %q, want %q", location, got, want)
		}
	}
}

func TestAPullRequestIsFetchedWhenItIsNamed(t *testing.T) {
	dir := gittest.New(t, "-- a --\n")
	commit := strings.TrimSpace(gittest.Git(t, dir, "rev-parse", "HEAD"))
	gittest.Git(t, dir, "update-ref", "refs/pull/7/head", commit)
	repository, err := checkout.Open(t.Context(), "file://"+dir, t.TempDir(), "pull/7/head", "refs/pull/8/head")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := repository.Resolve(t.Context(), "pull/7/head"); got != commit {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := repository.Resolve(t.Context(), "refs/pull/8/head"); !errors.Is(err, checkout.ErrBadSource) {
		t.Errorf("a request that does not exist gives %v", err)
	}
}

func TestADamagedMirrorIsMadeAgain(t *testing.T) {
	dir := gittest.New(t, "-- a --\nfirst\n-- b --\nsecond\n")
	object := func(name string) string {
		id := gittest.Git(t, dir, "rev-parse", name)
		return filepath.Join("objects", id[:2], id[2:])
	}
	for _, file := range []string{"HEAD", "refs/heads/main", object("HEAD"), object("HEAD^{tree}"), object("HEAD:b")} {
		cache, out := t.TempDir(), t.TempDir()
		_, err := resolve(t, "file://"+dir, cache, "")
		damaged := filepath.Join(cache, "git", checkout.Key("file://"+dir), file)
		must(t, err, os.Chmod(damaged, 0o600), os.Truncate(damaged, 5))

		repository, err := checkout.Open(t.Context(), "file://"+dir, cache)
		must(t, err)
		commit, err := repository.Resolve(t.Context(), "main")
		must(t, err)
		_, err = repository.Export(t.Context(), commit, out)
		if content, _ := os.ReadFile(filepath.Join(out, "b")); err != nil || string(content) != "second\n" {
			t.Errorf("with %s cut short: %q, %v", file, content, err)
		}
	}
}
