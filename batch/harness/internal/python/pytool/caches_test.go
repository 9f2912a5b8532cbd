package pytool

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
)

const wheelName = "tiny-1.0-py3-none-any.whl"

func TestDamagedDownloadsAndWheelsAreReplaced(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts pip ten times")
	}
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for name, content := range map[string]string{"METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n", "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n", "RECORD": ""} {
		file, _ := archive.Create("tiny-1.0.dist-info/" + name)
		fmt.Fprint(file, content)
	}
	archive.Close()
	var downloads atomic.Int32
	var overloaded atomic.Bool
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case overloaded.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/tiny/":
			fmt.Fprintf(w, `<!DOCTYPE html><a href="/%[1]s">%[1]s</a>`, wheelName)
		case r.URL.Path == "/"+wheelName:
			downloads.Add(1)
			w.Header().Set("Cache-Control", "max-age=86400")
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(wheel.Bytes()))
		default:
			http.NotFound(w, r)
		}
	}))
	defer index.Close()
	for name, value := range map[string]string{"CONFIG_FILE": os.DevNull, "INDEX_URL": index.URL, "EXTRA_INDEX_URL": "", "NO_CACHE_DIR": "", "TRUSTED_HOST": strings.TrimPrefix(index.URL, "http://")} {
		t.Setenv("PIP_"+name, value)
	}
	// pip's cache has two layouts, of which the newest Python is likeliest to have the later.
	all := Discover(t.Context(), nil)
	newest := all[0]
	for _, other := range all {
		if newest.Precedes(other) {
			newest = other
		}
	}
	for _, interpreter := range []Interpreter{all[0], newest} {
		workspace := adapter.Workspace{Scratch: t.TempDir(), Cache: t.TempDir(), CacheKey: "repository"}
		w, err := NewWorkshop(interpreter, workspace)
		if err != nil {
			t.Fatal(err)
		}
		resolve := func(name string) error {
			_, _, err := w.ResolveWheels(t.Context(), Wanted{Production: []string{name}})
			return err
		}
		overloaded.Store(false)
		downloads.Store(0)
		if err := errors.Join(resolve("tiny"), resolve("tiny")); err != nil || downloads.Load() != 1 {
			t.Fatalf("%s: %d downloads with a sound cache: %v", interpreter, downloads.Load(), err)
		}
		err = filepath.WalkDir(workspace.Cache+"/python/downloads", func(file string, entry fs.DirEntry, err error) error {
			if _, hasBody := os.Stat(file + ".body"); err != nil || entry.IsDir() || hasBody == nil || filepath.Ext(file) == ".sum" {
				return err
			}
			return os.Truncate(file, 100)
		})
		err = errors.Join(err, os.WriteFile(filepath.Join(w.wheels(), wheelName), wheel.Bytes()[:100], 0o644), resolve("tiny"))
		if err != nil || downloads.Load() != 2 {
			t.Errorf("%s: %d downloads after damage: %v", interpreter, downloads.Load(), err)
		}
		absent := resolve("absent")
		overloaded.Store(true)
		if down := resolve("tiny"); absent == nil || fault.IsPassing(absent) || !fault.IsPassing(down) {
			t.Errorf("%s: a missing package gives %v, and an index that is down %v", interpreter, absent, down)
		}
	}
}
