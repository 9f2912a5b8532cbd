//go:build browser

package site_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
	"github.com/fleetproof/fleetproof/site"
)

// An edit returns nil to remove its file.
type edit struct {
	name, file string
	apply      func([]byte) []byte
}

func replacing(old, with string) func([]byte) []byte {
	return func(content []byte) []byte { return bytes.ReplaceAll(content, []byte(old), []byte(with)) }
}

// inSignature edits the decoded signature of an envelope.
func inSignature(change func([]byte) []byte) func([]byte) []byte {
	return func(envelope []byte) []byte {
		encoded := string(regexp.MustCompile(`"sig": "([^"]*)"`).FindSubmatch(envelope)[1])
		signature, _ := base64.StdEncoding.DecodeString(encoded)
		return replacing(encoded, base64.StdEncoding.EncodeToString(change(signature)))(envelope)
	}
}

func signatureEdits(t *testing.T) []edit {
	remove, appending := func([]byte) []byte { return nil }, func(b []byte) []byte { return append(b, "junk"...) }
	edits := []edit{
		{"no change", runs.EnvelopeName, slices.Clone[[]byte]},
		{"no envelope", runs.EnvelopeName, remove},
		{"an empty envelope", runs.EnvelopeName, func([]byte) []byte { return []byte{} }},
		{"another key id", runs.EnvelopeName, replacing(`"keyid": "sha256:`, `"keyid": "sha256:0`)},
		{"another type", runs.EnvelopeName, replacing("in-toto+json", "in-toto+yaml")},
		{"another field", runs.EnvelopeName, replacing(`"keyid"`, `"note": "", "keyid"`)},
		{"two signatures", runs.EnvelopeName, replacing(`"signatures": [`, `"signatures": [{},`)},
		{"other line endings", runs.EnvelopeName, replacing("\n", "\r\n")},
		{"a byte-order mark", runs.EnvelopeName, func(b []byte) []byte { return append([]byte("\ufeff"), b...) }},
		{"junk after the envelope", runs.EnvelopeName, appending},
		{"junk after the signature", runs.EnvelopeName, inSignature(appending)},
		{"junk inside the signature", runs.EnvelopeName, inSignature(func(der []byte) []byte { der[1] += 4; return appending(der) })},
		{"a padded number", runs.EnvelopeName, inSignature(func(der []byte) []byte { der[1]++; der[3]++; return slices.Insert(der, 4, 0) })},
		{"no key", runs.PublicKeyName, remove},
		{"junk after the key", runs.PublicKeyName, appending},
		{"an edited statement", runs.StatementName, appending},
		{"no bundle", runs.BundleName, remove},
	}
	stream := seedtest.Seed(t).Stream("signatures")
	for i := range 8 {
		edits = append(edits, edit{"a changed byte", []string{runs.EnvelopeName, runs.PublicKeyName}[i%2], func(b []byte) []byte {
			b[len(b)-1-stream.IntN(min(len(b), 300))] ^= byte(1 + stream.IntN(127)) // the end has all but the payload
			return b
		}})
	}
	return edits
}

func TestBrowserAgreesWithVerifyOnEachSignature(t *testing.T) {
	options, about := site.Options{Runs: t.TempDir(), Out: t.TempDir()}, map[string]string{}
	change := func(dir, folder string, e edit) {
		file := filepath.Join(dir, folder, e.file)
		content, err := os.ReadFile(file)
		if os.IsNotExist(err) { // the other harness writes no bundle
			return
		}
		must(t, err, os.Remove(file))
		if content = e.apply(content); content != nil {
			must(t, os.WriteFile(file, content, 0o600))
		}
	}
	for i, e := range signatureEdits(t) {
		folder := []string{"attest", "attest/example.com/billing", "feedback/repository"}[i%3]
		full, quiet := copyStored(t, options.Runs, fmt.Sprint("case", i))
		change(full, folder, e)
		about[full], about[quiet] = e.name+" in "+folder, e.name+" in the carried "+folder
		if shared := os.Getenv("FLEETPROOF_SHARED"); shared != "" {
			foreign := filepath.Join(options.Runs, fmt.Sprint("foreign", i), "run")
			must(t, os.CopyFS(foreign, os.DirFS(shared+"/samples/signed-evidence")))
			change(foreign, "attest/github.com/getkin/kin-openapi", e)
			about[foreign] = e.name + " in another harness's folder"
		}
	}
	_, err := site.Build(t.Context(), options)
	must(t, err)
	b, seen := openBrowser(t), map[string]int{}
	for dir, name := range about {
		within, _ := filepath.Rel(options.Runs, dir)
		pages, _ := filepath.Glob(path.Join(options.Out, "runs", within+"*", "evidence.html"))
		v := evidence.Verify(runs.Examine(dir), nil)
		if len(pages) == 0 && v.Source != nil && v.Holds() {
			continue
		}
		const results = `[...document.querySelectorAll("[data-envelope]")].map((item) => item.textContent).join("\n")`
		got := b.text(t, results, chromedp.Navigate("file://"+pages[0]), chromedp.Click("#verify", chromedp.ByQuery), chromedp.WaitReady("li:last-child > output.tone", chromedp.ByQuery))
		var want []string
		for _, line := range report.VerificationLines(v) {
			folder, verdict, isStatement := strings.Cut(line, ": signature ")
			if isStatement && (!strings.HasSuffix(folder, "carried run") || !v.Source.Holds()) {
				verdict = map[bool]string{true: "valid", false: "not valid"}[strings.HasPrefix(verdict, "valid")]
				want, seen[verdict] = append(want, folder+" "+verdict), seen[verdict]+1
			}
		}
		if got != strings.Join(want, "\n") {
			t.Errorf("with %s the browser says\n%s\nand verify says\n%s", name, got, strings.Join(want, "\n"))
		}
	}
	if said := b.text(t, `document.querySelector("#again").textContent`); seen["valid"] == 0 || seen["not valid"] == 0 || !strings.Contains(said, "checks only signatures") {
		t.Errorf("the verdicts were %v, and the page says %s", seen, said)
	}
}
