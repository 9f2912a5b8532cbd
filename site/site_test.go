package site_test

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/site"
)

const hostile = `<script>alert(1)</script>{{< ref "x" >}}{{ .Site }}`

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func writeRun(t *testing.T, root, name string) *runs.Writer {
	t.Helper()
	return writeRunOf(t, root, name, hostile, "go")
}

func writeRunOf(t *testing.T, root, name, team, language string) *runs.Writer {
	t.Helper()
	signer, err := evidence.OpenSigner(filepath.Join(t.TempDir(), "key"))
	must(t, err)
	w, err := runs.Create(root, runs.Record{
		Format: runs.Format, Repository: name,
		Team: team, Seed: hostile, Batch: hostile, Ecosystem: language, RunID: "abc", Status: runs.Finished, Started: time.Now(),
		Timings: []runs.Timing{{Stage: "intake", Seconds: 1}, {Stage: "analyze", Started: time.Time{}.Add(time.Second), Seconds: 3}},
	})
	must(t, err)
	p := runs.Package{Item: runs.Item{Package: hostile, Folder: "example.com/m@v1", Change: runs.ChangeFirstParty}}
	must(t,
		w.JSON(runs.WorklistFile, runs.Worklist{Items: []runs.Item{
			p.Item, {Package: "pad" + hostile, Ecosystem: "npm", Version: map[string]string{"go": "1.9.0", "python": "1.10.0"}[language]},
			{Package: "python-jose", Ecosystem: "PyPI", Version: "3.3.0"},
		}}),
		w.JSON(p.Path(runs.TriageFile), runs.Triage{Findings: []runs.Finding{{Class: "defect", Summary: hostile, Reproducers: []string{"Crash(42)"}, Evidence: "intake/page #1?.html"}}}),
		w.JSON(runs.LookupFile, runs.Lookup{Status: runs.Fail, Advisories: []runs.Advisory{{ID: "../" + hostile, Summary: hostile}}}),
		w.File(p.Path(runs.PatchFile), []byte("diff --git a/a_test.go b/a_test.go\nnew file mode 100644\n--- /dev/null\n+++ b/a_test.go\n@@ -0,0 +1 @@\n+func "+hostile+"\n")),
		w.File("intake/page #1?.html", []byte(hostile)),
		w.File(p.Path(runs.PacketTextFile), []byte("**bold** [list](../../../intake/worklist.json) [out](javascript:alert(1)) ![i](https://example.com/i) <https://example.com>\n\n"+hostile)),
		signer.SignRun(w))
	return w
}

// build returns the site's pages by path, after checking that every link on them leads to a file.
func build(t *testing.T, root string) map[string]string {
	t.Helper()
	out := t.TempDir()
	writeUp := filepath.Join(t.TempDir(), "notes.md")
	must(t, os.WriteFile(writeUp, []byte("Our *own* words\n\n"+hostile), 0o600))
	_, err := site.Build(t.Context(), site.Options{Runs: root, Out: out, Evidence: site.EvidenceAll, WriteUps: map[string]string{"Shop Größe": writeUp}})
	must(t, err)
	pages := map[string]string{}
	must(t, filepath.WalkDir(out, func(file string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(file) != ".html" {
			return err
		}
		content, err := os.ReadFile(file)
		pages[strings.TrimPrefix(file, out+"/")] = string(content)
		for _, link := range regexp.MustCompile(`(?:href|src)="([^"#][^"]*)"`).FindAllStringSubmatch(string(content), -1) {
			target, err := url.Parse(link[1])
			must(t, err)
			if _, err := os.Stat(filepath.Join(filepath.Dir(file), target.Path)); link[1] != "data:," && (err != nil || target.IsAbs()) {
				t.Errorf("%s links to %s, which is not in the site", file, link[1])
			}
		}
		return err
	}))
	return pages
}

func pageOf(t *testing.T, pages map[string]string, pattern string) string {
	t.Helper()
	for name, content := range pages {
		if regexp.MustCompile(pattern).MatchString(name) {
			return content
		}
	}
	t.Fatalf("no page matches %s", pattern)
	return ""
}

func TestPagesLinkUpAndTextStaysText(t *testing.T) {
	root := t.TempDir()
	writeRun(t, root, "Shop Größe")
	pages := build(t, root)
	for name, content := range pages {
		if strings.Contains(content, "<script>") {
			t.Errorf("%s holds active content", name)
		}
	}
	for pattern, wants := range map[string][]string{
		`^index.html$`:        {"Shop Größe", "advisories unknown", "&lt;script&gt;"},
		`^runs/.*/index.html`: {`id="goals"`, `id="evidence"`, "G13 Every behaviour", "intact", "{{ .Site }}", `x="25%" width="75%"`},
		`^repositories/`:      {"<em>own</em>", `<span class="keyword">func</span>`, "<rect"},
		`^teams/`:             {"Shop Größe"},
		`^advisories/`:        {"Who is exposed"},
		`^batches/`:           {"no record of its own"},
		`^goals/G13`:          {"Repositories by verdict"},
		`packet-md`:           {"<strong>bold</strong>", `<a href="files/intake/worklist.json.txt">list</a> out i https://example.com`},
	} {
		for _, want := range wants {
			if !strings.Contains(pageOf(t, pages, pattern), want) {
				t.Errorf("the page %s lacks %q", pattern, want)
			}
		}
	}
}

func TestABadRunIsShownAsSuchAndTheRestBuilds(t *testing.T) {
	root := t.TempDir()
	writeRun(t, root, "good")
	must(t, writeRun(t, root, "edited").File(runs.WorklistFile, []byte(`{"items": [`)))
	must(t, os.Symlink(filepath.Join(root, "good"), filepath.Join(writeRun(t, root, "linked").Dir(), "link")))
	_, err := runs.Create(root, runs.Record{Format: runs.Format, Repository: "killed", RunID: "abc", Status: runs.Running, Started: time.Now()})
	must(t, err)
	must(t, writeRun(t, root, "nameless").File(runs.RecordFile, []byte(`{"format": "fleetp`)))
	must(t, writeRun(t, root, "newer").File(runs.RecordFile, []byte(`{"format": "fleetproof/run/v9"}`)))
	must(t, os.Truncate(filepath.Join(writeRun(t, root, "huge").Dir(), runs.LookupFile), 65<<20))
	wants := map[string]string{
		"good": "Every signature verifies", "edited": "Damaged.", "linked": "Do not rely on this run.", "killed": "Incomplete.",
		"nameless": "repositories/nameless.html", "newer": "unknown to this version", "huge": "larger than the limit",
	}
	if closed := writeRun(t, root, "closed").Dir(); os.Geteuid() != 0 { // root reads anything
		must(t, os.Chmod(closed, 0))
		t.Cleanup(func() { must(t, os.Chmod(closed, 0o700)) })
		wants["closed"] = "cannot be opened: permission denied"
	}
	pages := build(t, root)
	for name, want := range wants {
		if !strings.Contains(pageOf(t, pages, "^runs/"+name+"/.*/index.html"), want) {
			t.Errorf("the page of %s lacks %q", name, want)
		}
	}
}

func TestNoRuns(t *testing.T) {
	if page := build(t, t.TempDir())["index.html"]; !strings.Contains(page, "no runs yet") {
		t.Errorf("an empty store gives %s", page)
	}
	if _, err := site.Build(t.Context(), site.Options{Runs: filepath.Join(t.TempDir(), "typo"), Out: t.TempDir()}); !errors.Is(err, site.ErrNoRuns) {
		t.Errorf("a missing store gives %v", err)
	}
}

func TestASiteAmongItsRunsDoesNotTakeItsCopiesForRuns(t *testing.T) {
	root := t.TempDir()
	writeRun(t, root, "shop")
	for _, out := range []string{"site", "site", "other"} {
		index, err := site.Build(t.Context(), site.Options{Runs: root, Out: filepath.Join(root, out)})
		page, readErr := os.ReadFile(index)
		if must(t, err, readErr); !strings.Contains(string(page), "1 repository and 1 run,") {
			t.Errorf("%s counts other runs than the one", out)
		}
	}
}
