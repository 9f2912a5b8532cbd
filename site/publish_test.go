package site_test

import (
	"encoding/json"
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

const harmful = "31337"

// A draft is a run of one package with one accepted test, before it is signed.
type draft struct {
	runs.Package
	files map[string]any // beside its records; text stays text, and nil removes a file
}

func newDraft() *draft {
	d := &draft{files: map[string]any{}, Package: runs.Package{
		Item:     runs.Item{Package: "m", Folder: "m", Change: runs.ChangeFirstParty},
		Manifest: &runs.Manifest{Files: []runs.TestFile{{File: "m_test.go", Category: runs.CategoryUnit, Tests: []string{"TestFee"}}}},
		Results:  &runs.Results{Tests: []runs.TestResult{{Name: "TestFee", Symbol: "Fee", Versions: runs.Versions{New: runs.Pass, Old: runs.NoVersion}}}},
		Triage:   &runs.Triage{Tests: []runs.TestDecision{{Name: "TestFee", Action: runs.ActionAccept}}},
	}}
	d.testWith("5")
	return d
}

func (d *draft) testWith(input string) {
	d.files["generate/m/tests/m_test.go"] = input
	d.files[d.Path(runs.CasesFile)] = `[{"name": "TestFee", "symbol": "Fee", "cases": [{"args": [{"text": "` + input + `"}]}]}]`
	d.files[d.Path(runs.PatchFile)] = "diff --git a/m_test.go b/m_test.go\nnew file mode 100644\n--- /dev/null\n+++ b/m_test.go\n@@ -0,0 +1 @@\n+Fee(" + input + ")\n"
}

func (d *draft) find(f runs.Finding) {
	d.Triage.Findings = append(d.Triage.Findings, f)
	d.files[d.Path(runs.PacketTextFile)], d.files[runs.StoryFile] = f.Summary, f.Summary
}

var crash = runs.Crash{
	Symbol: "Fee", Kind: runs.CrashFault, Message: "runtime error: index out of range [" + harmful + "] with length 3",
	Reproducer: "Fee(" + harmful + ")", Args: json.RawMessage(`[{"text":"` + harmful + `"}]`),
}

func (d *draft) crash() {
	d.Manifest.Crashes = []runs.Crash{crash}
	d.find(runs.Finding{Class: runs.ClassDefect, Subject: "Fee", Summary: "Fee crashes: " + crash.Message, Reproducers: []string{crash.Reproducer}})
}

func (d *draft) differ(verdict string) {
	d.Manifest.Comparison = &runs.Comparison{Differences: []runs.Difference{{Symbol: "Fee", Reproducer: crash.Reproducer, Verdict: verdict}}}
	d.find(runs.Finding{Class: runs.ClassBehaviour, Subject: "Fee", Summary: "Fee gives " + harmful, Reproducers: []string{crash.Reproducer}})
	d.Results.Tests[0].Versions.Old = runs.Fail
	d.testWith(harmful)
}

var provedByACall = runs.Proofs{Attempts: []runs.Attempt{{Advisory: "GO-1", Tests: []runs.ProofTest{{Name: "Fee", Reproducer: crash.Reproducer}}}}}

// sign writes the run, and a quiet night that carries it and has attempts of its own.
func (d *draft) sign(t *testing.T, root, name string) {
	signer, err := evidence.OpenSigner(filepath.Join(t.TempDir(), "key"))
	record := runs.Record{Format: runs.Format, Repository: name, RunID: "abc", Status: runs.Finished, Started: time.Now().Add(-time.Hour)}
	w, createErr := runs.Create(root, record)
	must(t, err, createErr)
	must(t, w.JSON(runs.WorklistFile, runs.Worklist{Items: []runs.Item{d.Item}}),
		w.JSON(d.Path(runs.ManifestFile), d.Manifest), w.JSON(d.Path(runs.ResultsFile), d.Results), w.JSON(d.Path(runs.TriageFile), d.Triage))
	for file, content := range d.files {
		switch content := content.(type) {
		case nil:
			must(t, os.Remove(filepath.Join(w.Dir(), file)))
		case string:
			must(t, w.File(file, []byte(content)))
		default:
			must(t, w.JSON(file, content))
		}
	}
	record.Started = time.Now()
	quiet, err := runs.Create(root, record)
	must(t, err, signer.SignRun(w))
	if proofs := d.files[d.Path(runs.ProofsFile)]; proofs != nil {
		must(t, quiet.JSON(d.Path(runs.ProofsFile), proofs))
	}
	must(t, quiet.JSON(runs.CarriedFile, runs.Carried{Folder: filepath.Base(w.Dir()), Statement: evidence.StatementDigest(runs.Examine(w.Dir()))}), signer.SignRun(quiet))
}

func TestSafePublishesNoHarmfulInputAndEveryHarmlessPatch(t *testing.T) {
	t.Parallel()
	file := func(name string, content any) func(*draft) { return func(d *draft) { d.files[name] = content } }
	cases := map[string]struct {
		plant func(*draft)
		patch bool
	}{
		"crash":             {(*draft).crash, true},
		"crash_no_worklist": {func(d *draft) { d.crash(); d.files[runs.WorklistFile] = nil }, false},
		"crash_no_manifest": {func(d *draft) { d.crash(); d.files[d.Path(runs.ManifestFile)] = nil }, false},
		"crash_no_triage":   {func(d *draft) { d.crash(); d.files[d.Path(runs.TriageFile)] = nil }, false},
		"stored_crash":      {func(d *draft) { d.Manifest.Starting = []runs.FailingCase{{Package: "m", Crash: crash}} }, true},
		"repaired_crash": {func(d *draft) {
			d.Manifest.Starting = []runs.FailingCase{{Package: "m", Crash: crash}}
			d.testWith(harmful)
		}, false},
		"crash_at_base":    {func(d *draft) { d.differ(runs.VerdictChanged + ": it no longer crashes") }, false},
		"dependency":       {func(d *draft) { d.Change = runs.ChangeBumped; d.differ(runs.VerdictOtherResult) }, false},
		"model_expects_it": {func(d *draft) { d.crash(); d.Results.Tests[0].Category = runs.CategoryModel; d.testWith(harmful) }, false},
		"unknown_class":    {func(d *draft) { d.find(runs.Finding{Class: "new", Summary: harmful}) }, true},
		"proof":            {file("execute/m/proofs.json", provedByACall), true},
		"proof_of_no_one":  {file("execute/other/proofs.json", provedByACall), true},
		"proof_by_a_model": {file("generate/m/tests/proof_test.go", harmful), true},
		"starting_cases":   {file("generate/m/starting-cases.json", harmful), true},
		"log":              {file("execute/m/old/output.log", harmful), true},
		"transcript":       {file("generate/m/model-calls/0001.json", harmful), true},
		"draft":            {file("generate/m/model.json", runs.ModelWork{Tasks: []runs.ModelTask{{Draft: &runs.Draft{Text: harmful}}}}), true},
		"unknown_file":     {file("execute/m/corpus.json", harmful), true},
		"unknown_field":    {file("execute/m/relevance.json", `{"input": `+harmful+`}`), true},
	}
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir(), Evidence: site.EvidenceAll}
	for name, c := range cases {
		d := newDraft()
		c.plant(d)
		d.sign(t, options.Runs, name)
	}
	// Digests could hold the number by chance.
	input := regexp.MustCompile(`\b` + harmful + `\b`)
	holders := func(files map[string]string, prefix string) (names []string) {
		for name, content := range files {
			if strings.HasPrefix(name, prefix) && input.MatchString(content) {
				names = append(names, name)
			}
		}
		return names
	}
	// Into one folder, so that a stricter setting must also take back what a looser one published.
	all := builtFiles(t, options)
	options.Evidence = ""
	safe := builtFiles(t, options)
	if leaks := holders(safe, ""); len(leaks) > 0 {
		t.Errorf("the input is in %q", leaks)
	}
	for name, c := range cases {
		if len(holders(all, "runs/"+name+"/")) == 0 {
			t.Errorf("%s: the input is not published under all", name)
		}
		dirs, err := runs.Find(filepath.Join(options.Runs, name))
		must(t, err)
		page := pageAt(t, safe, dirs[0], "index.html")
		if linked := strings.Contains(page, `href="files/packet/m/tests.patch.txt"`); linked != c.patch || !strings.Contains(page, `">withheld</span>`) {
			t.Errorf("%s: the patch is published: %v; or nothing is marked as withheld", name, linked)
		}
		if name == "crash" && !strings.Contains(page, "Fee crashes: runtime error: index out of range. The input is withheld.") {
			t.Error("the finding is not told")
		}
	}
	options.Evidence = site.EvidenceNone
	for name, content := range builtFiles(t, options) {
		if strings.HasSuffix(name, ".txt") || input.MatchString(content) {
			t.Errorf("none publishes %s", name)
		}
	}
}

func TestAnotherResultOfOwnCodeIsNotWithheld(t *testing.T) {
	options, d := site.Options{Runs: t.TempDir(), Out: t.TempDir()}, newDraft()
	d.differ(runs.VerdictOtherResult)
	d.sign(t, options.Runs, "shop")
	dirs, err := runs.Find(options.Runs)
	must(t, err)
	files := builtFiles(t, options)
	for _, name := range []string{"index.html", "manifest.json.txt", "triage.json.txt", "packet.md.txt", "tests.patch.txt", "m_test.go.txt", "cases.json.txt"} {
		if page := pageAt(t, files, dirs[0], name); !strings.Contains(page, harmful) || strings.Contains(page, "withheld") || strings.Contains(page, "withholds") {
			t.Errorf("%s lacks the input, or speaks of withholding", name)
		}
	}
}

// A new kind of file, or a record that strict decoding refuses, would be withheld without anyone noticing.
func TestOfARealRunSafeWithholdsOnlyWhatMayBeHarmful(t *testing.T) {
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir()}
	full, quiet := copyStored(t, options.Runs, "billing")
	files := builtFiles(t, options)
	withheld := regexp.MustCompile(`(output\.log|/model\.json|/model-calls/.*|/manifest\.json|/triage\.json|/packet\.md)$`)
	for _, dir := range []string{full, quiet} {
		home := regexp.MustCompile(`runs/billing/` + filepath.Base(dir) + `[^/"]*`).FindString(files[".fleetproof-site"])
		for _, file := range runs.Examine(dir).Files {
			if _, published := files[home+"/files/"+file+".txt"]; published == (dir == quiet || withheld.MatchString(file)) {
				t.Errorf("%s is published: %v", file, published)
			}
		}
	}
}
