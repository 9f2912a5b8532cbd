package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

func (e estate) verdicts(entry runs.Entry) (verdicts []runs.Verdict) {
	e.Helper()
	stdout, _ := e.exits(0, "assess", "--json", folderOf(entry))
	var assessment runs.Assessment
	must(e.T, json.Unmarshal([]byte(stdout), &assessment))
	for _, goal := range assessment.Goals {
		verdicts = append(verdicts, goal.Verdict)
	}
	return verdicts
}

func (e estate) pageOf(entry runs.Entry) string {
	return e.read("out/site/runs/" + entry.Repository + "/" + entry.Run + "*/index.html")
}

func TestAQuietNightAndAPruningChangeNoVerdict(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addGo("shop")
	first := e.batch()["shop"]
	want := e.verdicts(first)
	quiet := e.batch("--no-regression", "all", "--require", "G1,G11")["shop"]
	if first.Carried || !quiet.Carried || !slices.Equal(e.verdicts(quiet), want) {
		t.Fatalf("the second night is %+v with %v, want it carried with %v", quiet, e.verdicts(quiet), want)
	}
	e.says(0, "trusted: .* in the carried run too", "verify", folderOf(quiet), "--key", "signing.pub")
	e.matches(e.pageOf(quiet), `(?s)no test was generated or run.*`+first.Run+`.*Review the patch.*Carried from 20`)
	e.says(0, "latest run\n.*still carries it\nPruned 0 runs", "prune", "--older-than", "0")

	// An edit to the carried run shows in the quiet one, and is not carried again.
	patch := folderOf(first) + "/packet/example.com/shop/tests.patch"
	content := e.read(patch)
	e.write(patch, content+"\n")
	e.says(1, "tests.patch differs", "verify", folderOf(quiet))
	if e.batch()["shop"].Carried {
		t.Error("broken evidence was carried")
	}
	e.matches(e.pageOf(quiet), "Do not rely on this run")
	e.says(0, "its evidence is broken", "prune", "--older-than", "0")
	e.write(patch, content)

	e.exits(0, "site")
	trend, whole := e.read("out/site/trends.csv"), e.contents("out/runs")
	e.says(0, "Would prune 1 run", "prune", "--older-than", "0", "--dry-run")
	e.says(0, "Pruned 0 runs", "prune", "--older-than", "1d")
	if !maps.Equal(whole, e.contents("out/runs")) {
		t.Error("a dry run, or a pruning of nothing, has changed files")
	}
	e.says(0, "Pruned 1 run", "prune", "--older-than", "0")
	e.exits(0, "site")
	for said, entry := range map[string]runs.Entry{"pruned under a signed record": first, "in the carried run too": quiet} {
		e.says(0, said, "verify", folderOf(entry), "--key", "signing.pub")
		if got := e.verdicts(entry); !slices.Equal(got, want) {
			t.Errorf("pruning made %v of %v", got, want)
		}
	}
	e.matches(e.pageOf(first), `(?s)Your tests catch 0%, and \d+% with this patch.*went from this folder.*tests.patch`)
	if _, err := os.Stat(e.path(patch)); err == nil || e.read("out/site/trends.csv") != trend {
		t.Error("pruning has kept the patch, or changed the trend")
	}

	// As if a pruning had been killed halfway.
	e.write(patch, content)
	e.exits(0, "verify", folderOf(first))
	e.says(0, "1 file.*\nPruned 1 run", "prune", "--older-than", "0")
	record := folderOf(first) + "/" + runs.PrunedFile
	e.write(record, strings.Replace(e.read(record), "not applicable", "met", 1))
	e.says(1, "pruned.json differs", "verify", folderOf(first))
}

func TestWhatEndsAQuietSpell(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addNPM("app")
	e.advise("npm", "GHSA-0", "other")
	e.batch()
	for _, night := range []struct {
		name    string
		change  func()
		carried bool
	}{
		{"nothing", func() {}, true},
		{"an advisory for another package", func() { e.advise("npm", "GHSA-2", "another") }, true},
		{"a new advisory", func() { e.advise("npm", "GHSA-3", "left-pad") }, false},
		{"a new team", func() { e.fleet("defaults: {team: web}") }, true},
		{"a new commit", func() { e.commit("app") }, false},
		{"a new setting", func() { e.fleet("keep: all") }, false},
		{"another key", func() { e.sh(".", "openssl ecparam -genkey -name prime256v1 -noout -out signing.key") }, false},
		{"age", func() { e.fleet("keep: all\ndefaults: {rerun_after: 1ms}") }, false},
	} {
		night.change()
		if entry := e.batch()["app"]; entry.Carried != night.carried {
			t.Errorf("after %s: %+v", night.name, entry)
		} else if night.name == "a new advisory" {
			e.matches(e.pageOf(entry), `(?s)new</span> GHSA-3 in left-pad.*no code in this language that it can test`)
			e.matches(e.read("out/site/repositories/app.html"), "1 open advisory")
		}
	}
	e.fleet("keep: all")
	must(t, os.Remove(e.path("osv/osv-scalibr/npm/all.zip")))
	e.says(0, "app: finished .*advisories unknown; carried forward", "batch")
}

func TestARegressionFailsTheGate(t *testing.T) {
	slow(t)
	e := newEstate(t, "gate: {no_regression: [G11]}")
	e.addGo("shop")
	e.batch()
	e.commit("shop", "m.go", "package m\n\nfunc init() { panic(1) }\n\nfunc F(n int) int { return n + 1 }\n", "broken/b.go", "package b\n\nfunc (\n")
	e.says(1, "(?s)1 of 1 run finished.*gate was missed:\n  shop: G11 was met, and is not met.*1 part not measured", "batch")
	latest := e.batch()["shop"]
	e.says(1, "shop: G11 is not met", "assess", folderOf(latest), "--require", "g4, g11")
	e.exits(0, "assess", folderOf(latest), "--require", "G4")
}

func TestANightComparesNewCommitsWithTheLastRun(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addGo("shop")
	e.commit("shop", "m.go", "package m\n\nfunc Limit() int { return 1 }\n", "broken/b.go", "package b\n\nfunc (\n")
	e.batch()
	e.commit("shop", "m.go", "package m\n\nfunc Limit() int { return 2 }\n", "broken/b.go", "package b\n\nfunc B() int { return 1 }\n")
	changed := e.batch("--require", "G2")["shop"]
	e.matches(e.pageOf(changed), `(?s)Against the base.*Limit gives result 2, where the base gave result 1`)
	e.says(0, "the same 2 tests", "replay", folderOf(changed))
	if quiet := e.batch()["shop"]; !quiet.Carried || strings.Contains(e.read(folderOf(quiet)+"/run.json"), `"base"`) {
		t.Errorf("the night after is %+v", quiet)
	}
}

func TestSeedsAreKeptCollectedRetriedAndReplayed(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addGo("shop")
	e.batch("--runs", "artifacts/job/runs")
	e.says(0, "Read 1 seed file, and added 1 run", "seeds", "collect", "artifacts")
	once := e.contents("out/runs")
	if e.says(0, "added 0 runs", "seeds", "collect", "artifacts", "out"); !maps.Equal(once, e.contents("out/runs")) {
		t.Error("collecting twice has changed the store")
	}
	e.says(0, `1 run, 0 failed, 1 failing case\n  shop: .*Share\(0, 0\): .*divide by zero`, "seeds", "list")

	// A case that no search would find, and one for an earlier signature.
	file := "out/runs/seeds/*.json"
	var record runs.SeedRecord
	must(t, json.Unmarshal([]byte(e.read(file)), &record))
	rare, outdated := record.Uses[0].Failing[0], record.Uses[0].Failing[0]
	rare.Args, outdated.Args = []byte(`[{"text": "918273"}, {"text": "7"}]`), []byte(`[{"text": "a"}]`)
	record.Uses[0].Failing = []runs.FailingCase{outdated, rare}
	must(t, runs.Reopen(e.path("out/runs/seeds")).JSON(record.Seed+".json", record))
	e.commit("shop", "m.go", "package m\n\nfunc Share(total, people int) int { return people / (total*total - 843225302529) }\n")
	run := folderOf(e.batch()["shop"])
	e.matches(e.read(run+"/generate/example.com/shop/manifest.json"), `(?s)Share\(918273, .*stored-failing-case`)

	moved := e.path("elsewhere/run")
	must(t, os.CopyFS(moved, os.DirFS(e.path(run))), os.RemoveAll(e.path("out")), os.RemoveAll(e.path("osv")))
	replay := e.command("replay", "run", "--runs", "elsewhere") // a page names a run by its place in the folder of runs
	replay.Env = append(replay.Env, "GOMAXPROCS=1")
	output, err := replay.Output()
	must(t, err)
	e.matches(string(output), `^The replay gives the same 1 test with the same verdicts, and the same outcome for \d+ mutants`)

	// As another version would have left it, with one outcome of its own.
	for name, edit := range map[string][2]string{"generate/example.com/shop/manifest.json": {"builtin/", "earlier/"}, "execute/example.com/shop/mutation/mutation.json": {`"status": "killed"`, `"status": "survived"`}} {
		e.write("elsewhere/run/"+name, strings.Replace(e.read("elsewhere/run/"+name), edit[0], edit[1], 1))
	}
	e.says(1, "does not verify", "replay", moved)
	signer, err := evidence.OpenSigner(e.path("signing.key"))
	must(t, err, os.RemoveAll(filepath.Join(moved, "attest")), signer.SignRun(runs.Reopen(moved)))
	e.says(1, `executed as stored, and not generated again.\nthe .* mutant at m.go:3.*was survived .*and is killed(?s:.*)has 1 difference`, "replay", moved, "--repo", "repositories/shop")
}

func TestTargetsAndTimesComeFromTheFleetFileOrFlags(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addNPM("listed")
	e.addNPM("judged")
	e.advise("npm", "GHSA-1", "left-pad")
	e.fleet("defaults: {target: code, proof_budget: 0}\nrepositories: [{url: repositories/listed}, {url: repositories/judged, target: all}]")
	entries := e.batch()
	for name, want := range map[string]int{"listed": 0, "judged": 1} {
		if run := runs.Examine(e.path(folderOf(entries[name]))); len(run.Packages) != want || len(run.Lookup.Advisories) != 1 {
			t.Errorf("%s has %d packages in scope, and the advisories %+v", name, len(run.Packages), run.Lookup.Advisories)
		}
	}
	e.says(2, "--proof-budget: .* is not a length of time", "run", "repositories/listed", "--proof-budget", "5")
	e.says(1, "its deadline of 1ns", "run", "repositories/listed", "--deadline", "1ns")
}
