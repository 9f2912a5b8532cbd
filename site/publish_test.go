package site_test

import (
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/site"
)

func TestReproducersAndRawEvidenceArePublishedOnlyAsSet(t *testing.T) {
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir()}
	must(t, writeRun(t, options.Runs, "shop").File("generate/p/model-calls/1.json", []byte("a transcript")))
	// Into one folder, so that a stricter setting must also take back what a looser one published.
	for _, c := range []struct {
		evidence       string
		sensitive, raw bool
	}{{site.EvidenceAll, true, true}, {"", false, true}, {site.EvidenceNone, false, false}} {
		options.Evidence = c.evidence
		var reproducer, transcript, raw bool
		for name, content := range builtFiles(t, options) {
			reproducer, transcript = reproducer || strings.Contains(content, "Crash(42)"), transcript || content == "a transcript"
			raw = raw || strings.HasSuffix(name, ".txt")
		}
		if reproducer != c.sensitive || transcript != c.sensitive || raw != c.raw {
			t.Errorf("%q publishes reproducer %v, transcript %v, raw files %v", c.evidence, reproducer, transcript, raw)
		}
	}
}

func TestOnlyAHarmlessChangeShowsItsInputByDefault(t *testing.T) {
	for _, c := range []struct {
		change, verdict string
		shown           bool
	}{
		{runs.ChangeFirstParty, runs.VerdictOtherResult, true},
		{runs.ChangeFirstParty, runs.VerdictChanged + ": it now crashes", false},
		{runs.ChangeBumped, runs.VerdictOtherResult, false},
	} {
		options := site.Options{Runs: t.TempDir(), Out: t.TempDir()}
		w, p := writeRun(t, options.Runs, "shop"), runs.Package{Item: runs.Item{Package: "m", Folder: "m", Change: c.change}}
		must(t,
			w.JSON(runs.WorklistFile, runs.Worklist{Items: []runs.Item{p.Item}}),
			w.JSON(p.Path(runs.ManifestFile), runs.Manifest{Comparison: &runs.Comparison{Differences: []runs.Difference{{Reproducer: "Fee(5000)", Verdict: c.verdict}}}}),
			w.JSON(p.Path(runs.TriageFile), runs.Triage{Findings: []runs.Finding{{Class: runs.ClassBehaviour, Reproducers: []string{"Fee(5000)"}}}}),
		)
		var page, raw bool
		for name, content := range builtFiles(t, options) {
			if strings.Contains(content, "Fee(5000)") {
				page, raw = page || strings.HasSuffix(name, ".html"), raw || strings.HasSuffix(name, ".txt")
			}
		}
		if page != c.shown || raw != c.shown {
			t.Errorf("%+v: on a page %v, in a file %v", c, page, raw)
		}
	}
}
