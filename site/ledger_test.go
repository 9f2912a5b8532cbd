package site_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/site"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestABuildRemovesOnlyWhatBuildsWrote(t *testing.T) {
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir()}
	writeRun(t, options.Runs, "gone")
	writeRun(t, options.Runs, "kept")
	// A build that stops halfway, here at a broken layout, has written files that the next must still know as its own.
	broken := options
	broken.Theme = t.TempDir()
	must(t, os.Mkdir(broken.Theme+"/layouts", 0o700), os.WriteFile(broken.Theme+"/layouts/story.html", []byte("{{ nope"), 0o600))
	if _, err := site.Build(t.Context(), broken); err == nil || !strings.Contains(err.Error(), "story.html") || !exists(options.Out+"/runs/gone") {
		t.Fatalf("a broken layout gave %v", err)
	}
	must(t, os.WriteFile(options.Out+"/runs/notes.txt", nil, 0o600), os.RemoveAll(options.Runs+"/gone"))

	_, err := site.Build(t.Context(), options)
	must(t, err)
	for path, want := range map[string]bool{"runs/gone": false, "runs/kept": true, "runs/notes.txt": true, "index.html": true} {
		if exists(filepath.Join(options.Out, path)) != want {
			t.Errorf("%s exists: %v", path, !want)
		}
	}
}

func TestAThemeFileCanBeOverriddenAndTheSitePreviewed(t *testing.T) {
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir(), Theme: t.TempDir()}
	if _, err := site.Build(t.Context(), options); err == nil || !strings.Contains(err.Error(), "neither a layouts nor an assets") {
		t.Errorf("an empty theme gave %v", err)
	}
	must(t, os.Mkdir(options.Theme+"/assets", 0o700), os.WriteFile(options.Theme+"/assets/site.css", []byte("/* ours */"), 0o600))
	_, err := site.Build(t.Context(), options)
	must(t, err)

	if _, err := site.Listen(t.Context(), "0.0.0.0:0"); err == nil || !strings.Contains(err.Error(), "not on loopback") {
		t.Errorf("listening everywhere gave %v", err)
	}
	listener, err := site.Listen(t.Context(), ":0")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- site.Serve(ctx, listener, options.Out) }()
	for _, c := range [][3]string{{"/", "localhost", "no runs yet"}, {"/site.css", "localhost", "/* ours */"}, {"/", "other.example", "only to localhost"}} {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+listener.Addr().String()+c[0], nil)
		must(t, err)
		request.Host = c[1]
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, err, response.Body.Close())
		if !strings.Contains(string(body), c[2]) {
			t.Errorf("%s as %s gives %.80q, want %q", c[0], c[1], body, c[2])
		}
	}
	stop()
	must(t, <-served)
}

func TestAKilledBuildLeavesAUsableSiteAndTheNextRepairsIt(t *testing.T) {
	const variable = "FLEETPROOF_TEST_BUILD_IN"
	if dir := os.Getenv(variable); dir != "" {
		builtFiles(t, site.Options{Runs: dir + "/runs", Out: dir + "/site"})
		return
	}
	dir := t.TempDir()
	options := site.Options{Runs: dir + "/runs", Out: dir + "/site"}
	writeRun(t, options.Runs, "first")
	before := builtFiles(t, options)
	for i := range 40 {
		writeRun(t, options.Runs, fmt.Sprint("later", i))
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+dir)
	must(t, child.Start())
	for deadline := time.Now().Add(time.Minute); !exists(options.Out+"/runs/later0") && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	must(t, child.Process.Kill())
	if err := child.Wait(); err == nil {
		t.Fatal("the build ended before it was killed")
	}
	for name, content := range before {
		if now, err := os.ReadFile(filepath.Join(options.Out, name)); !strings.Contains(name, ".fleetproof-site") && string(now) != content {
			t.Errorf("the killed build spoiled %s (%v)", name, err)
		}
	}
	must(t, os.RemoveAll(options.Runs+"/later0"))
	if !maps.Equal(builtFiles(t, options), builtFiles(t, site.Options{Runs: options.Runs, Out: t.TempDir()})) {
		t.Error("the repaired site differs from a cold one")
	}
}
