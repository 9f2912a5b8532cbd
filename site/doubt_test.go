package site_test

import (
	"bytes"
	"crypto"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
	"github.com/fleetproof/fleetproof/site"
)

// stored is a real run and the quiet night after it.
const stored = "../cmd/fleetproof/testdata/v1"

// copyStored puts them under a name, and returns their folders.
func copyStored(t *testing.T, root, name string) (full, quiet string) {
	t.Helper()
	must(t, os.CopyFS(filepath.Join(root, name), os.DirFS(stored+"/runs/billing")))
	dirs, err := runs.Find(filepath.Join(root, name))
	must(t, err)
	return dirs[0], dirs[1]
}

func pageAt(t *testing.T, files map[string]string, dir, name string) string {
	t.Helper()
	return pageOf(t, files, fmt.Sprintf("^runs/%s/%s.*/%s$", filepath.Base(filepath.Dir(dir)), filepath.Base(dir), name))
}

// What the stored runs say: the commit, a test, a finding, the advisories, the score and a goal's measurement.
func storedFacts(t *testing.T) []string {
	full, _ := copyStored(t, t.TempDir(), "billing")
	return []string{runs.Examine(full).Record.Head[:7], "TestFee", "divide by zero", "no open advisories", "% of sites", "provenance record"}
}

func wantNoFacts(t *testing.T, files map[string]string, facts []string, about string) {
	t.Helper()
	// The browser's check needs the envelope, which no page shows. The names of signed subjects say where the fault is.
	unshown := regexp.MustCompile(`data-(envelope|key)="[^"]*"|udlm:[^<"]*`)
	if day := regexp.MustCompile(`(?m)^[\d-]+,G\d+,([1-9]|0,[1-9]|0,0,[1-9]).*`).FindString(files["trends.csv"]); day != "" {
		t.Errorf("the trend has verdicts in %s, %s", day, about)
	}
	for name, content := range files {
		content = unshown.ReplaceAllString(content, "")
		for _, fact := range facts {
			if strings.Contains(content, fact) {
				t.Errorf("%s has %q, %s", name, fact, about)
			}
		}
		if strings.Contains(name, "/files/") || strings.HasPrefix(name, "badges/") && !strings.Contains(content, "unknown") {
			t.Errorf("%s is published as %.80q, %s", name, content, about)
		}
	}
}

func TestTheStoredRunsShowTheirFactsWhileTheyVerify(t *testing.T) {
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir()}
	copyStored(t, options.Runs, "billing")
	all := strings.Join(slices.Collect(maps.Values(builtFiles(t, options))), "")
	for _, fact := range storedFacts(t) {
		if !strings.Contains(all, fact) {
			t.Errorf("no page has %q, so its absence proves nothing", fact)
		}
	}
}

func TestARunThatDoesNotVerifySaysWhyAndNothingElse(t *testing.T) {
	t.Parallel()
	edit := func(dir, file string) error { return runs.Reopen(dir).File(file, []byte("# "+forged)) }
	remove := func(dir, file string) error { return os.RemoveAll(filepath.Join(dir, file)) }
	stranger, err := evidence.OpenSigner(filepath.Join(t.TempDir(), "key"))
	must(t, err)
	facts := append(storedFacts(t), forged)
	for name, c := range map[string]struct {
		change      func(full string) error
		trusted     []crypto.PublicKey
		full, quiet string
	}{
		"an edited packet": {
			change: func(dir string) error { return edit(dir, "packet/example.com/billing/packet.md") },
			full:   "packet.md</code> differs from what was signed.*Find out what changed", quiet: "an earlier run, which does not verify.*packet.md.*--fresh",
		},
		"an edited lookup without the key": {
			change: func(dir string) error {
				must(t, edit(dir, runs.LookupFile))
				return remove(dir, "attest/"+runs.PublicKeyName)
			},
			full: "signer.pub.pem</code> is absent.*Restore the folder", quiet: "an earlier run, which does not verify.*signer.pub.pem",
		},
		"another signer": {
			change: func(string) error { return nil }, trusted: []crypto.PublicKey{stranger.Public()},
			full: "does not trust.*trusted_keys.*not trusted", quiet: "does not trust.*trusted_keys",
		},
		"an edited statement": {
			change: func(dir string) error { return edit(dir, "attest/"+runs.StatementName) },
			full:   "statement.json</code> differs", quiet: "an earlier run, which has lost or changed its statement.*--fresh",
		},
		"a deleted run": {change: os.RemoveAll, quiet: "an earlier run, which is gone.*--fresh"},
		"a killed run": {
			change: func(dir string) error {
				record := runs.Examine(dir).Record
				record.Status = runs.Running
				must(t, remove(dir, "attest"), remove(dir, "propose"), remove(dir, "feedback"))
				return runs.Reopen(dir).JSON(runs.RecordFile, record)
			},
			full: "Incomplete.*stopped before it was signed.*run the repository again", quiet: "Do not rely on this run",
		},
	} {
		options := site.Options{Runs: t.TempDir(), Out: t.TempDir(), Evidence: site.EvidenceAll, TrustedKeys: c.trusted}
		full, quiet := copyStored(t, options.Runs, "billing")
		builtFiles(t, site.Options{Runs: options.Runs, Out: options.Out, Evidence: site.EvidenceAll}) // so that there are pages to take back
		must(t, c.change(full))
		files := builtFiles(t, options)
		wantNoFacts(t, files, facts, "with "+name)
		for dir, want := range map[string]string{full: c.full, quiet: c.quiet} {
			if want != "" && !regexp.MustCompile("(?s)"+want).MatchString(pageAt(t, files, dir, "index.html")) {
				t.Errorf("with %s, the page of %s lacks %q", name, filepath.Base(dir), want)
			}
		}
	}
}

const forged = "Forged4711"

// forgeries are ways to change a file. Each returns nil to remove it.
var forgeries = []func(content []byte, draw func(int) int) []byte{
	func([]byte, func(int) int) []byte { return nil },
	func([]byte, func(int) int) []byte { return []byte{} },
	func(content []byte, draw func(int) int) []byte {
		changed := append(slices.Clone(content), ' ')
		changed[draw(len(changed))] ^= byte(1 + draw(255))
		return changed
	},
	// One text, or all of them, with the file still well-formed.
	func(content []byte, draw func(int) int) []byte {
		texts := textValue.FindAllIndex(content, -1)
		if len(texts) == 0 {
			return append([]byte(forged+"\n"), content...)
		}
		at := texts[draw(len(texts))]
		return slices.Concat(content[:at[0]], []byte(`: "`+forged+`"`), content[at[1]:])
	},
	func(content []byte, _ func(int) int) []byte {
		return append(textValue.ReplaceAll(content, []byte(`: "`+forged+`"`)), '\n')
	},
	func(content []byte, _ func(int) int) []byte {
		foreign := bytes.ReplaceAll(content, []byte(runs.Format), []byte("ai-test-harness/run-index/v1"))
		return append(bytes.ReplaceAll(foreign, []byte("billing"), []byte(forged)), '\n')
	},
}

var textValue = regexp.MustCompile(`: "(?:[^"\\]|\\.)*"`)

func forge(t *testing.T, stream *seed.Stream, dir string, files ...string) {
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(dir, file))
		which := stream.IntN(len(forgeries))
		t.Logf("%s: forgery %d of %s", filepath.Base(filepath.Dir(dir)), which, file)
		must(t, err, os.Remove(filepath.Join(dir, file)))
		if changed := forgeries[which](content, stream.IntN); changed != nil {
			must(t, os.WriteFile(filepath.Join(dir, file), changed, 0o600))
		}
	}
}

func TestNoPageTakesAFactFromARunWithAnyTwoFilesChanged(t *testing.T) {
	t.Parallel()
	stream, options := seedtest.Seed(t).Stream("two files"), site.Options{Runs: t.TempDir(), Out: t.TempDir(), Evidence: site.EvidenceAll}
	original, _ := copyStored(t, t.TempDir(), "billing")
	files := runs.Examine(original).Files
	signed := slices.DeleteFunc(slices.Clone(files), runs.Derived)
	// Every pair of the files that decide what kind of folder it is, and then pairs of any.
	deciding := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return file != runs.RecordFile && file != runs.IndexFile && path.Dir(file) != runs.AttestFolder && file != "attest/example.com/billing/"+runs.EnvelopeName
	})
	var pairs [][2]string
	for i, first := range deciding {
		for _, second := range deciding[:i] {
			pairs = append(pairs, [2]string{first, second}, [2]string{first, second})
		}
	}
	for len(pairs) < 100 {
		if pair := [2]string{signed[stream.IntN(len(signed))], files[stream.IntN(len(files))]}; pair[0] != pair[1] {
			pairs = append(pairs, pair)
		}
	}
	// One site has all the cases, each as a repository of its own.
	for i, pair := range pairs {
		full, _ := copyStored(t, options.Runs, fmt.Sprint("case", i))
		forge(t, stream, full, pair[:]...)
	}
	built := builtFiles(t, options)
	wantNoFacts(t, built, append(storedFacts(t), forged), "from a changed run")
	for i := range pairs {
		if page := pageOf(t, built, fmt.Sprintf("^runs/case%d/.*40Z.*/index.html", i)); !strings.Contains(page, "Do not rely on this run") {
			t.Errorf("the page of case%d does not warn", i)
		}
	}
}

// The run before it still verifies, so only the forged text must be absent.
func TestNoPageTakesAFactFromAQuietNightWithAnyTwoFilesChanged(t *testing.T) {
	t.Parallel()
	stream, options := seedtest.Seed(t).Stream("two files of a night"), site.Options{Runs: t.TempDir(), Out: t.TempDir(), Evidence: site.EvidenceAll}
	_, original := copyStored(t, t.TempDir(), "billing")
	files := slices.DeleteFunc(runs.Examine(original).Files, runs.Derived)
	var nights []string
	for i, first := range files {
		for _, second := range files[:i] {
			_, quiet := copyStored(t, options.Runs, fmt.Sprint("case", len(nights)))
			forge(t, stream, quiet, first, second)
			nights = append(nights, quiet)
		}
	}
	built := builtFiles(t, options)
	for name, content := range built {
		if strings.Contains(content, forged) && !strings.HasPrefix(name, ".") { // the build's memory notes which folder a night points at
			t.Errorf("%s has the forged text", name)
		}
	}
	for _, night := range nights {
		if !strings.Contains(pageAt(t, built, night, "index.html"), "Do not rely on this run") {
			t.Errorf("the page of %s does not warn", night)
		}
	}
}

func TestAnEditedVerdictOnAnAdvisoryIsNotRepeated(t *testing.T) {
	options, d := site.Options{Runs: t.TempDir(), Out: t.TempDir()}, newDraft()
	advisory := runs.Advisory{ID: "GO-77", Package: d.Package.Package}
	verdict := func(status, basis string) runs.Exposures {
		return runs.Exposures{Advisories: []runs.Exposure{{Advisory: advisory, Status: status, Basis: basis}}}
	}
	d.files[runs.LookupFile], d.files[d.Path(runs.ExposuresFile)] = runs.Lookup{Status: runs.Pass, Advisories: []runs.Advisory{advisory}}, verdict(runs.VEXAffected, "It is called.")
	d.sign(t, options.Runs, "shop")
	dirs, err := runs.Find(options.Runs)
	if must(t, err); !strings.Contains(pageAt(t, builtFiles(t, options), dirs[0], "index.html"), "It is called.") {
		t.Fatal("the verdict is not shown while it is signed")
	}
	must(t, runs.Reopen(dirs[0]).JSON(d.Path(runs.ExposuresFile), verdict(runs.VEXNotAffected, forged)))
	wantNoFacts(t, builtFiles(t, options), []string{forged, "not affected", advisory.ID}, "after the edit")
}

func TestAnEditOfAFileThatNoSignatureCoversDoesNotReachTheSite(t *testing.T) {
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir(), Evidence: site.EvidenceAll}
	full, _ := copyStored(t, options.Runs, "billing")
	before := builtFiles(t, options)
	for _, file := range []string{runs.StoryFile, runs.IndexFile, runs.AssessmentFile, runs.AssessmentTextFile} {
		must(t, runs.Reopen(full).File(file, []byte(`{"repository": "`+forged+`"}`)))
	}
	after := builtFiles(t, options)
	for name, content := range after {
		if content != before[name] && !strings.HasPrefix(name, ".") {
			t.Errorf("%s has changed", name)
		}
	}
	if !strings.Contains(pageAt(t, after, full, "files/assess/assess.json.txt"), `"verdict": "met"`) {
		t.Error("the assessment is not published")
	}
}

func TestANameThatTheSiteCannotWriteDamagesItsRunAlone(t *testing.T) {
	t.Parallel()
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir(), Evidence: site.EvidenceAll}
	signer, err := evidence.OpenSigner(filepath.Join(t.TempDir(), "key"))
	must(t, err)
	write := func(name, file string, sign bool) string {
		w, err := runs.Create(options.Runs, runs.Record{Format: runs.Format, Repository: name, RunID: "abc", Status: runs.Finished, Started: time.Unix(1e9, 0)})
		must(t, err, signer.SignRun(w), os.MkdirAll(filepath.Join(w.Dir(), path.Dir(file)), 0o755), os.WriteFile(filepath.Join(w.Dir(), file), nil, 0o600))
		if sign {
			must(t, signer.SignRun(w))
		}
		return w.Dir()
	}
	wants := map[string]string{write("good", "robots.txt/a", true): "Every signature verifies"}
	for i, file := range []string{"run.json.txt/a", strings.Repeat("n", 253), strings.Repeat("deep/", 300) + "a", "attest/statement.json.txt/b/c", "caf\xe9"} {
		wants[write(fmt.Sprint("added", i), file, false)] = "Do not rely on this run"
		if i < 4 { // a statement cannot name the last
			wants[write(fmt.Sprint("signed", i), file, true)] = "Damaged."
		}
	}
	files := builtFiles(t, options)
	for dir, want := range wants {
		if !strings.Contains(pageAt(t, files, dir, "index.html"), want) {
			t.Errorf("the page of %s lacks %q", dir, want)
		}
	}
	// A copy takes the place of an earlier build's folder, and the other way round.
	for _, file := range []string{"robots", "robots.txt/a"} {
		must(t, os.RemoveAll(filepath.Join(options.Runs, "good")))
		write("good", file, true)
		cold := options
		if cold.Out = t.TempDir(); !maps.Equal(builtFiles(t, options), builtFiles(t, cold)) {
			t.Errorf("with %s, the site differs from a cold one", file)
		}
	}
}
