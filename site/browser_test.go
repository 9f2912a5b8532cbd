//go:build browser

package site_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/site"
)

type browser struct {
	ctx    context.Context
	mu     sync.Mutex
	errors []string
}

func openBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopTimer := context.WithTimeout(t.Context(), 5*time.Minute)
	ctx, stopProcess := chromedp.NewExecAllocator(ctx, options...)
	ctx, stopTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { stopTab(); stopProcess(); stopTimer() })
	b := &browser{ctx: ctx}
	chromedp.ListenTarget(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			b.errors = append(b.errors, event.ExceptionDetails.Error())
		case *log.EventEntryAdded:
			if event.Entry.Level == log.LevelError {
				b.errors = append(b.errors, event.Entry.URL+": "+event.Entry.Text)
			}
		case *page.EventJavascriptDialogOpening:
			b.errors = append(b.errors, "a run's text ran as a script")
		}
	})
	return b
}

func (b *browser) text(t *testing.T, script string, before ...chromedp.Action) (result string) {
	t.Helper()
	awaited := func(p *runtime.EvaluateParams) *runtime.EvaluateParams { return p.WithAwaitPromise(true) }
	must(t, chromedp.Run(b.ctx, append(before, chromedp.Evaluate(script, &result, awaited))...))
	return result
}

// browserSite returns a site with a good run, and one whose envelope was edited.
func browserSite(t *testing.T) string {
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir(), Evidence: site.EvidenceAll}
	writeRunOf(t, options.Runs, "good", "shop", "go")
	writeRunOf(t, options.Runs, "snake", "shop", "python")
	measuredDraft("5").sign(t, options.Runs, "measured")
	edited := writeRun(t, options.Runs, "edited")
	file := runs.AttestFolder + "/" + runs.EnvelopeName
	envelope, err := os.ReadFile(filepath.Join(edited.Dir(), file))
	must(t, err, edited.File(file, bytes.Replace(envelope, []byte(`"payload": "ewog`), []byte(`"payload": "ewoJ`), 1)))
	if shared := os.Getenv("FLEETPROOF_SHARED"); shared != "" {
		must(t, os.CopyFS(options.Runs+"/foreign/run", os.DirFS(shared+"/samples/first-party-rescan")))
	}
	_, err = site.Build(t.Context(), options)
	must(t, err)
	return options.Out
}

func pagesIn(t *testing.T, out string) (pages []string) {
	must(t, fs.WalkDir(os.DirFS(out), ".", func(name string, _ fs.DirEntry, err error) error {
		// The goals' pages are all alike.
		if strings.HasSuffix(name, ".html") && (!strings.HasPrefix(name, "goals/") || name == "goals/G11.html") {
			pages = append(pages, name)
		}
		return err
	}))
	return pages
}

func TestBrowserFromDiskAndUnderASubPath(t *testing.T) {
	out, b := browserSite(t), openBrowser(t)
	server := httptest.NewServer(http.StripPrefix("/reports/", http.FileServer(http.Dir(out))))
	defer server.Close()
	for _, base := range []string{"file://" + out + "/", server.URL + "/reports/"} {
		for _, name := range pagesIn(t, out) {
			if font := b.text(t, "getComputedStyle(document.body).fontFamily", chromedp.Navigate(base+name)); !strings.Contains(font, "system-ui") {
				t.Errorf("%s has no style", base+name)
			}
			if strings.HasSuffix(name, "/evidence.html") {
				b.checkVerification(t, name)
			}
		}
		const firstResult = `document.querySelector("#results a").href`
		found := b.text(t, firstResult, chromedp.Navigate(base+"search.html"), chromedp.SendKeys("#query", "GOOD repos", chromedp.ByQuery))
		if found != base+"repositories/good.html" {
			t.Errorf("search leads to %s", found)
		}
		b.checkFilters(t, base)
		b.checkPackages(t, base)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.errors) > 0 {
		t.Errorf("the console has errors: %q", b.errors)
	}
}

func (b *browser) checkFilters(t *testing.T, base string) {
	const shown = `[...document.querySelectorAll("#repositories td:first-child")].map((td) => td.textContent).sort().join(" ")`
	must(t, chromedp.Run(b.ctx, chromedp.Navigate(base+"index.html")))
	for _, step := range [][3]string{{"Team", "shop", "good snake"}, {"Language", "go", "good"}, {"Team", "every team", "good"}} {
		_, err := chromedp.RunResponse(b.ctx, chromedp.Click(fmt.Sprintf(`//nav[@aria-label=%q]/a[.=%q]`, step[0], step[1])))
		must(t, err)
		if got := b.text(t, shown); got != step[2] {
			t.Errorf("choosing %s %s shows %q, want %q", step[0], step[1], got, step[2])
		}
	}
}

func (b *browser) checkPackages(t *testing.T, base string) {
	const users = `[...document.querySelectorAll("#uses a")].map((a) => a.textContent).join(" ")`
	if got := b.text(t, users, chromedp.Navigate(base+"packages/index.html"), chromedp.SendKeys("#query", "PAD", chromedp.ByQuery),
		chromedp.Click("#results a", chromedp.ByQuery), chromedp.WaitVisible("#uses a", chromedp.ByQuery)); got != "good snake" {
		t.Errorf("the package is used by %q", got)
	}
	const choose = `const below = document.getElementById("below"); below.value = "1.10.0"; below.dispatchEvent(new Event("change"))`
	if got := b.text(t, users, chromedp.Evaluate(choose, nil), chromedp.WaitNotPresent("#uses tr:nth-child(2)", chromedp.ByQuery)); got != "good" {
		t.Errorf("below 1.10.0 it is used by %q", got)
	}
	if got := b.text(t, `document.getElementById("found").textContent`, chromedp.Navigate(base+"packages/index.html"),
		chromedp.SendKeys("#query", "python_jose", chromedp.ByQuery)); !strings.HasPrefix(got, "1 package found. The answer is partial") {
		t.Errorf("a search for python_jose says %q", got)
	}
}

func (b *browser) checkVerification(t *testing.T, name string) {
	want := "valid"
	if strings.HasPrefix(name, "runs/edited/") {
		want = "not valid"
	}
	got := b.text(t, `document.querySelector("output").textContent`, chromedp.Click("#verify", chromedp.ByQuery), chromedp.WaitReady("output.tone", chromedp.ByQuery))
	if got != want {
		t.Errorf("%s finds the signature %s, want %s", name, got, want)
	}
}

func TestBrowserFindsPagesAccessibleAndFitForAPhone(t *testing.T) {
	axe, err := os.ReadFile(os.Getenv("FLEETPROOF_AXE"))
	must(t, err)
	const problems = `document.querySelectorAll("details").forEach((d) => { d.open = true; });
		axe.run({ preload: false }).then((result) => result.violations
			.filter((v) => v.impact === "serious" || v.impact === "critical").map((v) => v.id + " at " + v.nodes[0].html)
			.concat(document.documentElement.scrollWidth > innerWidth ? ["wider than the screen"] : []).join("; "))`
	out, b := browserSite(t), openBrowser(t)
	for scheme, width := range map[string]int64{"light": 1280, "dark": 390} {
		must(t, chromedp.Run(b.ctx, chromedp.EmulateViewport(width, 800),
			emulation.SetEmulatedMedia().WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}})))
		for _, name := range pagesIn(t, out) {
			if found := b.text(t, problems, chromedp.Navigate("file://"+out+"/"+name), chromedp.Evaluate(string(axe), nil)); found != "" {
				t.Errorf("%s, %s at %d pixels: %s", name, scheme, width, found)
			}
		}
	}
}
