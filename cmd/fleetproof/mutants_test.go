package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func TestExportedMutantsGiveTheHeadlinesShares(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addGo("shop")
	e.commit("shop", "m_test.go", "package m\n\nimport \"testing\"\n\n"+
		"func TestFee(t *testing.T) {\n\tif Fee(20) != 7 {\n\t\tt.Fail()\n\t}\n}\n")
	entry, source := e.batch()["shop"], e.read("repositories/shop/m.go")
	run := folderOf(entry)
	s := runs.Examine(e.path(run)).Packages[0].Mutation.Strength
	if s.Own == 0 || s.WithPatch <= s.Own {
		t.Fatalf("the strength is %+v", s)
	}
	headline := fmt.Sprintf("our tests catch %d%%, and %d%% with this patch", 100*s.Own/s.Sites, 100*s.WithPatch/s.Sites)
	for _, text := range []string{
		entry.Summary, e.read(run + "/README.md"), e.read(run + "/packet/*/*/pull-request.md"),
		e.read("out/site/repositories/*.html"),
	} {
		e.matches(text, headline)
	}

	e.commit("shop", "m.go", "package m\n") // the source must come from the run's commit
	for withPatch, want := range map[bool]int{false: s.Own, true: s.WithPatch} {
		var exported struct {
			Files map[string]struct {
				Source  string
				Mutants []struct{ Status string }
			}
		}
		output, _ := e.exits(0, "mutants", run, fmt.Sprint("--with-patch=", withPatch))
		must(t, json.Unmarshal([]byte(output), &exported))
		file, statuses := exported.Files["m.go"], map[string]int{}
		for _, mutant := range file.Mutants {
			statuses[mutant.Status]++
		}
		if file.Source != source || len(file.Mutants) != s.Sites || statuses["Killed"] != want {
			t.Errorf("with the patch %t, %v for %+v in\n%s", withPatch, statuses, s, file.Source)
		}
	}

	e.addGo("another")
	e.says(2, "no branch, tag or commit", "mutants", run, "--repo", "repositories/another")
	earlier, err := filepath.Glob(filepath.Join(v1Folder, v1Run))
	must(t, err, os.CopyFS(e.path("earlier"), os.DirFS(earlier[0])))
	e.says(1, "did not measure", "mutants", "earlier")
	e.write(run+"/execute/example.com/shop/mutation/mutation.json", "{}")
	e.says(1, "does not verify", "mutants", run)
}
