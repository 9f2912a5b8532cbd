package golang

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/sandbox/backend"
)

const shop = "example.com/shop/"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// openShop describes testdata/shop.txtar in a real sandbox, after replacing pairs of texts in it.
func openShop(t *testing.T, edits ...string) adapter.Component {
	t.Helper()
	if testing.Short() {
		t.Skip("it builds test binaries")
	}
	archive := strings.NewReplacer(edits...).Replace(string(must(os.ReadFile("testdata/shop.txtar"))))
	ctx, lease := cache.Hold(t.Context())
	t.Cleanup(func() { lease.Release() })
	project := must(Adapter{}.Open(ctx, adapter.Workspace{
		Source: folderOf(t, archive), Dir: ".", Scratch: t.TempDir(), Progress: func(string) {},
		Cache: filepath.Join(os.TempDir(), fmt.Sprint("fleetproof-test-cache-", os.Getuid())), CacheKey: "shop",
		Sandbox: must(backend.Open(ctx, "bwrap", "")),
	}))
	return must(project.Component(ctx, must(project.Resolve(ctx)).Items[0]))
}

func unitOf(c adapter.Component, dir string) adapter.Unit {
	return c.Units[slices.IndexFunc(c.Units, func(u adapter.Unit) bool { return u.Name() == shop+dir })]
}

func instrumented(t *testing.T, c adapter.Component, dir string) adapter.Mutated {
	t.Helper()
	tests := must(c.Suite(shop + dir).Instrument(t.Context()))
	t.Cleanup(func() { tests.Close() })
	return tests
}

// switchOf finds a mutant by how its line reads afterwards, or by the line that it drops.
func switchOf(u adapter.Unit, after string) int {
	mutants := must(u.Mutants()).Switchable
	return mutants[slices.IndexFunc(mutants, func(m adapter.Mutant) bool {
		return m.After == after || m.After == "" && m.Before == after
	})].Switch
}

func expect(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}
