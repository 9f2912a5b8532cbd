package gotool

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

const (
	libraryManifest = "module example.com/lib\n\ngo 1.22\n"
	librarySource   = "package lib\n\nconst N = 1\n"
)

func TestADamagedModuleIsDownloadedAgain(t *testing.T) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for name, content := range map[string]string{"go.mod": libraryManifest, "lib.go": librarySource} {
		file, err := archive.Create("example.com/lib@v1.0.0/" + name)
		must(t, err)
		fmt.Fprint(file, content)
	}
	must(t, archive.Close())
	var downloads atomic.Int32
	var overloaded atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Ext(r.URL.Path) == ".zip" {
			if downloads.Add(1); overloaded.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}
		fmt.Fprint(w, map[string]string{".zip": zipped.String(), ".mod": libraryManifest,
			".info": `{"Version": "v1.0.0"}`}[path.Ext(r.URL.Path)])
	}))
	defer proxy.Close()
	t.Setenv("GOPROXY", proxy.URL)
	t.Setenv("GOSUMDB", "off")
	workspace := adapter.Workspace{Source: t.TempDir(), Scratch: t.TempDir(), Cache: t.TempDir()}
	installed, err := Find(t.Context(), nil)
	must(t, err, os.WriteFile(workspace.Source+"/go.mod",
		[]byte("module m\n\ngo 1.22\n\nrequire example.com/lib v1.0.0\n"), 0o600),
		os.WriteFile(workspace.Source+"/m.go", []byte("package m\n\nimport _ \"example.com/lib\"\n"), 0o600))
	w, err := NewWorkshop(installed.Toolchains[0], workspace)
	must(t, err)
	list := func(flags ...string) error {
		ctx, lease := cache.Hold(t.Context())
		defer lease.Release()
		_, err := w.Host(ctx, Module{Dir: "."}, nil, append([]string{"list", "-e", "-deps", ListFields}, flags...)...)
		return errors.Join(err, cache.Check(ctx))
	}
	must(t, list("-mod=mod"))
	dir := filepath.Join(moduleCache(workspace), "example.com/lib@v1.0.0")
	download := storeIn(workspace.Cache).downloadOf(dir)
	cut := func(file string) error { return errors.Join(os.Chmod(file, 0o600), os.Truncate(file, 9)) }
	for name, c := range map[string]struct {
		damage    func() error
		downloads int32
	}{
		"nothing":          {func() error { return nil }, 0},
		"a lost file":      {func() error { return os.Remove(dir + "/lib.go") }, 0},
		"a short file":     {func() error { return cut(dir + "/lib.go") }, 0},
		"a short go.mod":   {func() error { return cut(download + ".mod") }, 0},
		"a go.mod alone":   {func() error { return errors.Join(cut(download+".mod"), os.RemoveAll(dir)) }, 0},
		"a short hash":     {func() error { return cut(download + ".ziphash") }, 1},
		"a short archive":  {func() error { return errors.Join(cut(download+".zip"), os.RemoveAll(dir)) }, 1},
		"a trimmed module": {func() error { cache.Trim(CachedModules(workspace.Cache), 0); return nil }, 1},
	} {
		downloads.Store(0)
		must(t, c.damage())
		err := list()
		if got, _ := os.ReadFile(dir + "/lib.go"); err != nil || string(got) != librarySource ||
			downloads.Load() != c.downloads {
			t.Fatalf("after %s: %v, %q, %d downloads", name, err, got, downloads.Load())
		}
	}
	cache.Trim(CachedModules(workspace.Cache), 0)
	overloaded.Store(true)
	if err := list(); !fault.IsPassing(err) {
		t.Errorf("with a proxy that is overloaded: %v", err)
	}
}

func TestDamagedBuildOutputsAreMadeAgain(t *testing.T) {
	source, buildCache := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(source+"/go.mod", []byte(libraryManifest), 0o600),
		os.WriteFile(source+"/lib.go", []byte(librarySource), 0o600))
	compiled := func() (file string, content []byte) {
		must(t, removeDamagedOutputs(buildCache))
		cmd := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}")
		cmd.Dir, cmd.Env = source, append(os.Environ(), "GOCACHE="+buildCache)
		out, err := cmd.Output()
		content, readErr := os.ReadFile(strings.TrimSpace(string(out)))
		must(t, err, readErr)
		return strings.TrimSpace(string(out)), content
	}
	file, want := compiled()
	for _, damaged := range [][]byte{make([]byte, len(want)), want[:10]} {
		must(t, os.WriteFile(file, damaged, 0o600))
		if _, got := compiled(); !bytes.Equal(got, want) {
			t.Errorf("an output of %d wrong bytes is still in use", len(damaged))
		}
	}
}
