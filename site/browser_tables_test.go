//go:build browser

package site_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/fleetproof/fleetproof/site"
)

// fromDiskAndUnderASubPath builds a site, checks it at both addresses, and wants a clean console.
func fromDiskAndUnderASubPath(t *testing.T, options site.Options, check func(b *browser, base string)) {
	_, err := site.Build(t.Context(), options)
	must(t, err)
	server := httptest.NewServer(http.StripPrefix("/reports/", http.FileServer(http.Dir(options.Out))))
	defer server.Close()
	b := openBrowser(t)
	for _, base := range []string{"file://" + options.Out + "/", server.URL + "/reports/"} {
		check(b, base)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.errors) > 0 {
		t.Errorf("the console has errors: %q", b.errors)
	}
}

// await does some actions, and then waits until a script gives a text.
func (b *browser) await(t *testing.T, script, want string, before ...chromedp.Action) {
	t.Helper()
	must(t, chromedp.Run(b.ctx, before...))
	if err := chromedp.Run(b.ctx, chromedp.Poll(fmt.Sprintf("(%s) === %q", script, want), nil)); err != nil {
		t.Fatalf("%s gives %q, want %q (%v)", script, b.text(t, script), want, err)
	}
}

func (b *browser) follow(t *testing.T, action chromedp.Action) {
	t.Helper()
	_, err := chromedp.RunResponse(b.ctx, action)
	must(t, err)
}

func TestBrowserSortsFiltersAndPagesAllOfALongTable(t *testing.T) {
	const shown = `[...document.querySelectorAll("#repositories tbody tr")].slice(0, 2).map((row) => row.cells[0].textContent).join(" ")
		+ "; " + document.querySelector("#repositories [role=status]").textContent + "; " + location.search`
	press := func(name string) chromedp.Action { return chromedp.Click(fmt.Sprintf(`//button[.=%q]`, name)) }
	fromDiskAndUnderASubPath(t, writeFleet(t, 120, 22), func(b *browser, base string) {
		b.await(t, shown, "app0006 app0013; 1 to 50 of 120 rows; ", chromedp.EmulateViewport(1280, 800), chromedp.Navigate(base+"repositories.html"))
		// app0000 needs no attention, so it is on the second static page.
		b.await(t, shown, "app0000 app0001; 1 to 50 of 120 rows; ?repositories.sort=Repository", press("Repository"))
		b.await(t, shown, "app0050 app0051; 51 to 100 of 120 rows; ?repositories.sort=Repository&repositories.page=2", press("Next"))
		b.await(t, shown, "app0099 app0098; 1 to 50 of 120 rows; ?repositories.sort=-Its+tests+catch", press("Its tests catch"), press("Its tests catch"))
		const filtered = "app0097 app0077; 6 matching, of 120 rows; ?repositories.sort=-Its+tests+catch&repositories.q=TEAM17"
		b.await(t, shown, filtered, chromedp.SendKeys(".controls input", "TEAM17", chromedp.ByQuery))
		b.await(t, shown, filtered, chromedp.Reload())

		const choose = `{ const order = document.querySelector(".controls select"); order.value = "-Repository"; order.dispatchEvent(new Event("change")); }`
		b.await(t, shown, "app0119 app0118; 1 to 50 of 120 rows; ?repositories.sort=-Repository", chromedp.EmulateViewport(390, 800),
			chromedp.Navigate(base+"repositories.html"), chromedp.WaitVisible(".controls select", chromedp.ByQuery), chromedp.Evaluate(choose, nil))

		const rows = `String(document.querySelectorAll("tbody tr").length)`
		if got := b.text(t, rows, emulation.SetScriptExecutionDisabled(true), chromedp.Navigate(base+"repositories.html")); got != "100" {
			t.Errorf("without a script the first page has %s rows", got)
		}
		b.follow(t, chromedp.Click(`a[href$=".2.html"]`, chromedp.ByQuery))
		if got := b.text(t, rows, emulation.SetScriptExecutionDisabled(false)); got != "20" {
			t.Errorf("without a script the second page has %s rows", got)
		}
	})
}

func TestBrowserSearchesFromAnyPageAndKeepsTheQuery(t *testing.T) {
	const first = `document.querySelector("#results a")?.textContent ?? "nothing"`
	fromDiskAndUnderASubPath(t, writeFleet(t, 7, 22), func(b *browser, base string) {
		for query, want := range map[string]string{
			"cve-2026-1003": "GO-2026-3", "GHSA-aaaa-bbbb-ccc2": "GO-2026-2", "left_pad4": "left-pad4", "no such thing": "nothing",
			commitOf(5): "app0005, run of 2026-03-31 03:00:00", "run0000x20": "app0000, run of 2026-03-11 03:00:00",
		} {
			must(t, chromedp.Run(b.ctx, chromedp.Navigate(base+"repositories/app0001.html")))
			b.follow(t, chromedp.SendKeys("header input", query+"\r", chromedp.ByQuery))
			b.await(t, first, want)
		}
		b.await(t, "location.search", "?q=app0003", chromedp.Navigate(base+"search.html"), chromedp.SendKeys("#query", "app0003", chromedp.ByQuery))
		b.await(t, first, "app0003", chromedp.Reload())
	})
}

func TestBrowserLeadsFromARepositoryToASurvivingEditAndItsTest(t *testing.T) {
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir()}
	measuredDraft("5").sign(t, options.Runs, "shop")
	fromDiskAndUnderASubPath(t, options, func(b *browser, base string) {
		must(t, chromedp.Run(b.ctx, chromedp.EmulateViewport(1280, 800), chromedp.Navigate(base+"repositories/shop.html")))
		b.follow(t, chromedp.Click(`//a[.="Browse the source"]`))
		b.follow(t, chromedp.Click(`//a[.="pay/fee.go"]`))
		const listings = `[...document.querySelectorAll("#lines pre")].filter((pre) => pre.checkVisibility())`
		b.await(t, listings+`.length + ""`, "0")
		b.await(t, listings+`.map((pre) => pre.textContent).join("|")`, "- if n < 10 {\n+ if n <= 10 {|func TestFee(t *testing.T) {\n\tFee(5)\n}",
			chromedp.Click("#L4 summary", chromedp.ByQuery))
		b.await(t, listings+`.map((pre) => pre.getBoundingClientRect()).reduce((diff, test) => String(diff.right <= test.left))`, "true")

		// On a phone the run's steps are on the first screen, and a link opens the fold that it names.
		b.follow(t, chromedp.Click(`//a[.="The list of files"]`))
		b.follow(t, chromedp.Click(`//a[starts-with(., "the run of")]`))
		b.await(t, `String(document.querySelector("#outcome ul").getBoundingClientRect().bottom < innerHeight)`, "true", chromedp.EmulateViewport(390, 740))
		b.await(t, `String(document.querySelector("#evidence details").open)`, "true", chromedp.Click(`a[href="#evidence"]`, chromedp.ByQuery))
		if page := b.text(t, "location.href"); !strings.HasPrefix(page, base+"runs/shop/") {
			t.Errorf("the source leads to %s", page)
		}
	})
}
