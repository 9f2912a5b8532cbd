package site_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
	"github.com/fleetproof/fleetproof/site"
)

// builtFiles builds a site and returns all of its files.
func builtFiles(t *testing.T, options site.Options) map[string]string {
	t.Helper()
	_, err := site.Build(t.Context(), options)
	files := map[string]string{}
	must(t, err, fs.WalkDir(os.DirFS(options.Out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(options.Out, name))
		files[name] = string(content)
		return err
	}))
	return files
}

func TestAnIncrementalBuildEqualsAColdOneAndSeesAnEdit(t *testing.T) {
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir()}
	old := writeRun(t, options.Runs, "old")
	builtFiles(t, options)
	page := filepath.Join(options.Out, "runs/old", filepath.Base(old.Dir()), "index.html")
	first, err := os.Stat(page)
	must(t, err)

	writeRun(t, options.Runs, "new")
	if !maps.Equal(builtFiles(t, options), builtFiles(t, site.Options{Runs: options.Runs, Out: t.TempDir()})) {
		t.Error("the incremental site differs from a cold one")
	}
	if second, err := os.Stat(page); err != nil || !os.SameFile(first, second) {
		t.Errorf("the page of an unchanged run was written again (%v)", err)
	}

	// An edit that keeps the size and the modification time.
	file := filepath.Join(old.Dir(), runs.LookupFile)
	content, readErr := os.ReadFile(file)
	info, statErr := os.Stat(file)
	must(t, readErr, statErr)
	must(t, os.WriteFile(file, bytes.Replace(content, []byte("fail"), []byte("pass"), 1), 0o600), os.Chtimes(file, info.ModTime(), info.ModTime()))
	if !strings.Contains(builtFiles(t, options)["index.html"], "evidence broken") {
		t.Error("the edit does not show")
	}
}

func TestAfterAnyChangesAnIncrementalBuildEqualsAColdOne(t *testing.T) {
	stream, options := seedtest.Seed(t).Stream("changes to a site"), site.Options{Runs: t.TempDir(), Out: t.TempDir()}
	var done []string
	for step := range 12 {
		dirs, err := runs.Find(options.Runs)
		must(t, err)
		change := []string{"add", "add", "edit", "damage", "remove", "publish less"}[stream.IntN(min(1+6*len(dirs), 6))]
		switch done = append(done, change); change {
		case "add":
			w := writeRunOf(t, t.TempDir(), fmt.Sprint("r", stream.IntN(2)), fmt.Sprint("team", stream.IntN(2)), "go")
			must(t, os.CopyFS(filepath.Join(options.Runs, filepath.Base(filepath.Dir(w.Dir())), fmt.Sprint(filepath.Base(w.Dir()), step)), os.DirFS(w.Dir())))
		case "edit":
			must(t, runs.Reopen(dirs[stream.IntN(len(dirs))]).JSON(runs.LookupFile, runs.Lookup{Status: runs.Pass}))
		case "damage":
			must(t, runs.Reopen(dirs[stream.IntN(len(dirs))]).File(runs.RecordFile, []byte("{")))
		case "remove":
			must(t, os.RemoveAll(dirs[stream.IntN(len(dirs))]))
		default:
			options.Evidence = site.EvidenceNone
		}
		cold := options
		if cold.Out = t.TempDir(); !maps.Equal(builtFiles(t, options), builtFiles(t, cold)) {
			t.Fatalf("they differ after %q", done)
		}
	}
}
