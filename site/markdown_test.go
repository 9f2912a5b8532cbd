package site_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/site"
)

func TestAWriteUpLosesNothingAndComesAfterTheStatus(t *testing.T) {
	writeUp := filepath.Join(t.TempDir(), "notes.md")
	must(t, os.WriteFile(writeUp, []byte("\uFEFF# Notes\n\nSee [the wiki](https://example.com/wiki?a=1&b=2), [our plan](plan.md) and [this](javascript:alert(1)).\n"+
		"It returns List<String>. ![A chart](https://example.com/c.png)\n\n<details>\n<summary>More</summary>\nHidden words\n</details>\n"), 0o600))
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir(), WriteUps: map[string]string{"shop": writeUp}}
	newDraft().sign(t, options.Runs, "shop")
	files := builtFiles(t, options)
	wantOnPage(t, files, "repositories/shop.html", "Where it stands", "<h2>Notes</h2>", `<a href="https://example.com/wiki?a=1&amp;b=2">the wiki</a>`,
		"our plan (plan.md)", "this (javascript:alert(1))", "List&lt;String&gt;", `<a href="https://example.com/c.png">A chart</a>`, "&lt;details&gt;", "Hidden words")
	if strings.Contains(files["repositories/shop.html"], `src="https:`) {
		t.Error("the page loads something from elsewhere")
	}
}

func TestAPacketsPageIsLikeTheOthers(t *testing.T) {
	options, d := site.Options{Runs: t.TempDir(), Out: t.TempDir()}, newDraft()
	d.files[d.Path(runs.PacketTextFile)] = "# my\\_lib in shop\n\n```sh\ngit apply path/to/tests.patch\n```\n\n```diff\n-a < b\n+a <= b\n```\n\n" +
		"| Test | Kind | Kills |\n|---|---|---|\n| TestFee | unit | 3 |\n"
	d.sign(t, options.Runs, "shop")
	wantOnPage(t, map[string]string{"packet": pageOf(t, builtFiles(t, options), `packet-md.*html`)}, "packet", "<h1>Review packet: my_lib in shop</h1>",
		"git apply tests.patch.txt", `<span class="removed">-a &lt; b`, `<span class="added">`, `<table class="wide">`, `<td data-label="Kills">3`)
}
