package site_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/site"
)

// writeMeasured writes a run whose tests catch 2 of 3 mutants, and which stores its units.
func writeMeasured(t *testing.T, root string, own runs.Origin, reuse *runs.Reuse) string {
	signer, err := evidence.OpenSigner(filepath.Join(t.TempDir(), "key"))
	w, createErr := runs.Create(root, runs.Record{
		Format: runs.Format, Repository: "shop", Team: "sales", RunID: own.RunID, Status: runs.Finished,
		Started: own.Started,
	})
	must(t, err, createErr)
	p := runs.Package{Item: runs.Item{Package: "m", Folder: "m", Change: runs.ChangeFirstParty}}
	must(t,
		w.JSON(runs.WorklistFile, runs.Worklist{Items: []runs.Item{p.Item}}),
		w.JSON(p.Path(runs.MutationFile),
			runs.Mutation{Strength: &runs.Strength{Sites: 3, Own: 2, WithPatch: 2, Unknown: 1}}),
		w.JSON(p.Path(runs.ResultsFile), runs.Results{Reuse: reuse}), w.JSON(p.Path(runs.UnitsFile), "Stored(31337)"),
		signer.SignRun(w))
	return w.Dir()
}

func TestPagesHaveTheHeadlineAndLinkAnOriginWhileItIsThere(t *testing.T) {
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir()}
	first := runs.Origin{RunID: "first", Started: time.Now().Add(-3 * time.Hour)}
	origin := writeMeasured(t, options.Runs, first, nil)
	writeMeasured(t, options.Runs, runs.Origin{RunID: "between", Started: time.Now().Add(-2 * time.Hour)}, nil)
	writeMeasured(t, options.Runs, runs.Origin{RunID: "last", Started: time.Now().Add(-time.Hour)},
		&runs.Reuse{Units: 1, Reused: []runs.Reused{{Unit: "m", Origin: first}}})
	for _, there := range []bool{true, false} {
		_, err := site.Build(t.Context(), options)
		pages := map[string]string{}
		must(t, err, fs.WalkDir(os.DirFS(options.Out), ".", func(name string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(filepath.Join(options.Out, name)) // a folder has none
			if pages[name] = string(content); strings.Contains(pages[name], "Stored(") {
				t.Errorf("%s publishes the stored units", name)
			}
			return err
		}))
		for _, pattern := range []string{`^index.html`, `^teams/.*html`, `^repositories/.*html`, `-last/index.html`} {
			page := pageOf(t, pages, pattern)
			if !strings.Contains(page, "Your tests catch 66%.") || !strings.Contains(page, "1 mutant unknown") {
				t.Errorf("%s lacks the headline", pattern)
			}
		}
		page := pageOf(t, pages, `-last/index.html`)
		if !strings.Contains(page, "reused 1 of 1 unit") || strings.Contains(page, "-first/") != there {
			t.Errorf("the origin is there: %t, and the page is\n%s", there, page)
		}
		must(t, os.RemoveAll(origin))
	}
}
