//go:build bench

package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

const (
	benchRepositories = 200
	hugoPagesAtOnce   = 2000 // all at once, Hugo needs over 10 GB
)

// TestBenchSite builds the site of many nights, each a signed copy of a real run, beside bare Hugo.
func TestBenchSite(t *testing.T) {
	fleetproof, work := given(t, "BINARY"), t.TempDir()
	nights, err := strconv.Atoi(given(t, "NIGHTS"))
	must(t, err)
	store := newStore(t, given(t, "RUNS"), work)
	out := filepath.Join(work, "site")
	build := func() cost { return measure(t, fleetproof, "site", "--runs", store.root, "--out", out) }
	for night := range nights {
		store.addNight(t, night)
	}
	cold := build()
	want := digestOfSite(t, out)
	// The last night is hidden from one build, which takes far less time than a second cold one.
	tonight, err := filepath.Glob(store.root + "/*/" + store.tonight.UTC().Format("20060102T*"))
	must(t, err)
	hidden := func(dir string) string { return filepath.Join(filepath.Dir(dir), ".hidden") }
	for _, dir := range tonight {
		must(t, os.Rename(dir, hidden(dir)))
	}
	build()
	before, _ := sizeOf(t, out+"/runs/repository000", "index.html")
	for _, dir := range tonight {
		must(t, os.Rename(hidden(dir), dir))
	}
	added := build()
	if before != nights-1 || digestOfSite(t, out) != want {
		t.Errorf("the site of %d nights and one more differs from the cold one", before)
	}
	pages, pageBytes := sizeOf(t, out, ".html")
	_, runBytes := sizeOf(t, store.root, "")
	bare, bareBytes := bareHugo(t, work+"/hugo", store.samples[0], pages, pageBytes/pages)
	fleetPage, err := os.Stat(out + "/index.html")
	must(t, err)
	t.Logf("%d runs of %d KB give %d pages of %d KB", nights*benchRepositories, runBytes/nights/benchRepositories>>10, pages, pageBytes/pages>>10)
	t.Logf("bare Hugo: %s for as many pages of %d KB", bare.wall, bareBytes>>10)
	t.Logf("cold: %s, %.2f times bare Hugo, %d MB", cold.wall, cold.over(bare), cold.peakMB)
	t.Logf("one more night: %s, %.3f of cold, %d MB", added.wall, added.over(cold), added.peakMB)
	t.Logf("fleet page: %d KB", fleetPage.Size()>>10)

	oldest, err := filepath.Glob(store.root + "/repository000/*")
	must(t, err, os.WriteFile(filepath.Join(oldest[0], runs.SBOMFile), []byte("{}"), 0o600))
	edited := build()
	page, err := os.ReadFile(out + "/repositories/repository000.html")
	must(t, err)
	if broken := bytes.Count(page, []byte(">broken<")); broken != 1 {
		t.Errorf("after one edit, the repository's page shows %d broken runs", broken)
	}
	t.Logf("after editing an old run: %s", edited.wall)
}

// digestOfSite leaves out only a build's memory of its inputs' inodes.
func digestOfSite(t *testing.T, out string) string {
	const script = `find . -type f ! -name .fleetproof-site.runs -print0 | xargs -0 -P 8 -n 2000 stdbuf -oL sha256sum | sort | sha256sum`
	cmd := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", script)
	cmd.Dir = out
	digest, err := cmd.Output()
	must(t, err)
	return string(digest)
}

type store struct {
	root    string
	samples []*runs.Run
	signer  *evidence.Signer
	tonight time.Time
}

func newStore(t *testing.T, samples, work string) store {
	// Half a day back, so that no run turns a day older between two builds.
	s := store{root: filepath.Join(work, "runs"), tonight: time.Now().Add(-12 * time.Hour)}
	dirs, err := runs.Find(samples)
	must(t, err)
	for _, dir := range dirs {
		// One with no tests on offer is too small to stand for a real one.
		if run := runs.Examine(dir); len(run.Packages) > 0 && len(run.Packages[0].Accepted()) >= 10 {
			s.samples = append(s.samples, run)
		}
	}
	if len(s.samples) == 0 {
		t.Fatalf("no run in %s offers 10 tests", samples)
	}
	s.signer, err = evidence.OpenSigner(filepath.Join(work, "key"))
	must(t, err)
	return s
}

func (s store) addNight(t *testing.T, back int) {
	var group errgroup.Group
	group.SetLimit(4)
	for i := range benchRepositories {
		group.Go(func() error {
			sample := s.samples[i%len(s.samples)]
			record := sample.Record
			record.Repository, record.Team = fmt.Sprintf("repository%03d", i), fmt.Sprint("team", i%12)
			record.Started, record.Batch = s.tonight.AddDate(0, 0, -back), fmt.Sprint("night", back)
			w, err := runs.Create(s.root, record)
			if err != nil {
				return err
			}
			for file, content := range sample.Contents(sample.Files) {
				if target := filepath.Join(w.Dir(), file); file != runs.RecordFile && err == nil {
					if err = os.MkdirAll(filepath.Dir(target), 0o755); err == nil {
						err = os.WriteFile(target, content, 0o644)
					}
				}
			}
			if err != nil {
				return err
			}
			return s.signer.SignRun(w)
		})
	}
	must(t, group.Wait())
}

func sizeOf(t *testing.T, root, suffix string) (files, size int) {
	must(t, filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(name, suffix) {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			files, size = files+1, size+int(info.Size())
		}
		return err
	}))
	return files, size
}

// bareHugo has Hugo's own command render a run's story from Markdown, with a layout of one line.
// The story is cut or repeated until its page has the given size. It returns the size that came out.
func bareHugo(t *testing.T, dir string, sample *runs.Run, pages, size int) (total cost, pageBytes int) {
	story, err := os.ReadFile(filepath.Join(sample.Dir, runs.StoryFile))
	must(t, err, os.MkdirAll(dir+"/layouts", 0o700),
		os.WriteFile(dir+"/layouts/page.html", []byte("<!doctype html><title>{{ .Title }}</title>{{ .Content }}"), 0o600),
		os.WriteFile(dir+"/hugo.toml", []byte(`disableKinds = ["home", "section", "taxonomy", "term", "rss", "sitemap"]`), 0o600))
	text := bytes.Repeat(story, size/len(story)+1)
	render := func(count, length int, out string) (cost, int) {
		must(t, os.RemoveAll(dir+"/content"), os.Mkdir(dir+"/content", 0o700))
		for i := range count {
			must(t, os.WriteFile(fmt.Sprintf("%s/content/%d.md", dir, i), fmt.Appendf(nil, "---\ntitle: %s %d\n---\n%s", out, i, text[:length]), 0o600))
		}
		took := measure(t, given(t, "HUGO"), "--quiet", "--source", dir, "--destination", out)
		files, size := sizeOf(t, filepath.Join(dir, out), ".html")
		return took, size / files
	}
	length := size
	for range 3 {
		_, pageBytes = render(1, length, "trial")
		length = min(length*size/pageBytes, len(text))
	}
	for done := 0; done < pages; done += hugoPagesAtOnce {
		var took cost
		took, pageBytes = render(min(hugoPagesAtOnce, pages-done), length, fmt.Sprint("public", done))
		total.wall += took.wall
	}
	return total, pageBytes
}
