package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

const year = 365 * 24 * time.Hour

// member returns what the built site says of a repository.
func (e estate) member(name string) report.Member {
	e.Helper()
	var exported struct{ Repositories []report.Member }
	must(e.T, json.Unmarshal([]byte(e.read("out/site/fleet.json")), &exported))
	for _, m := range exported.Repositories {
		if m.Name == name {
			return m
		}
	}
	return report.Member{}
}

func (e estate) recordOf(entry runs.Entry) runs.Record {
	return runs.Examine(e.path(folderOf(entry))).Record
}

// stands checks that a run stands for its repository, which has been exposed since another.
func (e estate) stands(entry runs.Entry, since runs.Record) {
	e.Helper()
	m := e.member(entry.Repository)
	if m.State != report.Current || !strings.Contains(m.Run, entry.Run) || m.Team != entry.Team ||
		len(m.Exposures) != 1 || m.Exposures[0].Reason != "" || !m.Exposures[0].Opened.Equal(since.Started) {
		e.Errorf("want %s to stand, exposed since %s; the site has %+v", entry.Run, since.Started, m)
	}
}

// mend commits, on the branch that is checked out, a lock file without the advised package.
func (e estate) mend(name string) {
	e.commit(name, "package-lock.json", `{"lockfileVersion": 3, "packages": {"node_modules/right-pad": {"version": "1.0.0"}}}`)
}

// redate makes the latest batch what it would have been with the clock off by some time.
func (e estate) redate(off time.Duration) {
	e.Helper()
	root := e.path("out/runs")
	ids, err := runs.BatchIDs(root)
	must(e.T, err)
	id := ids[len(ids)-1]
	record, err := runs.LoadBatch(root, id)
	signer, keyErr := evidence.OpenSigner(e.path("signing.key"))
	must(e.T, err, keyErr)
	record.Started, record.Finished = record.Started.Add(off), record.Finished.Add(off)
	record.ID = runs.BatchID(record.Started)
	for i, entry := range record.Runs {
		run := e.recordOf(entry)
		run.Batch, run.Started, run.Finished = record.ID, run.Started.Add(off), run.Finished.Add(off)
		record.Runs[i].Run = runs.FolderName(run)
		moved := e.path(folderOf(record.Runs[i]))
		must(e.T, os.Rename(e.path(folderOf(entry)), moved), os.RemoveAll(filepath.Join(moved, runs.AttestFolder)),
			runs.Reopen(moved).JSON(runs.RecordFile, run), signer.SignRun(runs.Reopen(moved)))
	}
	must(e.T, os.Remove(filepath.Join(root, runs.BatchesFolder, id+".json")), record.Save(root))
}

func TestARunOfASideBranchNeitherStandsNorServesAsABase(t *testing.T) {
	slow(t)
	e := newEstate(t, "repositories: [{url: repositories/web, team: shop}]")
	e.addNPM("web")
	e.sh("repositories/web", "git branch -M trunk; git checkout -qb bump")
	e.mend("web")
	e.sh("repositories/web", "git checkout -q trunk")
	entry := e.batch()["web"]
	first := e.recordOf(entry)

	stdout, _ := e.exits(0, "run", "repositories/web", "--head", "bump", "--base", "trunk", "-f", "fleet.yaml")
	e.exits(0, "site")
	e.stands(entry, first)
	e.matches(e.pageOf(runs.Entry{Repository: "web", Run: filepath.Base(strings.TrimSpace(stdout))}), "No batch made this run of <code>bump</code>")

	e.commit("web", "NOTES", "")
	entry = e.batch()["web"]
	if next := e.recordOf(entry); next.Base != first.Head || next.Branch != "trunk" {
		t.Errorf("the next night is of %s against %s, want trunk against %s", next.Branch, next.Base, first.Head)
	}
	e.stands(entry, first)
}

func TestABatchRunsTheDefaultBranchWhateverIsCheckedOut(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	// The default branch is told by origin/HEAD, by the batch before, and by its name.
	branches := map[string]string{"cloned": "develop", "known": "trunk", "plain": "master"}
	for name, branch := range branches {
		e.addNPM(name)
		e.sh("repositories/"+name, "git branch -M "+branch)
	}
	e.sh("repositories", "git -C cloned branch main; mv cloned ../origin; git clone -q ../origin cloned; mv cloned plain ..")
	e.batch()
	e.sh(".", "mv cloned plain repositories")
	for name := range branches {
		e.sh("repositories/"+name, "git checkout -qb side")
		e.mend(name)
	}
	e.sh("repositories/plain", "git checkout -q --detach")
	e.sh("repositories/known", "git branch main")
	for name, entry := range e.batch() {
		if record := e.recordOf(entry); record.Branch != branches[name] || !strings.Contains(entry.Summary, "1 open advisory") || entry.Carried != (name == "known") {
			t.Errorf("%s was run on %q: %+v", name, record.Branch, entry)
		}
		e.matches(strings.Join(entry.Warnings, "\n"), "the checkout is not on its default branch; the run is of "+branches[name])
	}

	e.says(0, "no open advisories", "run", "repositories/cloned", "-f", "fleet.yaml")
	e.exits(0, "site")
	if m := e.member("cloned"); len(m.Exposures) != 1 || m.Exposures[0].Reason != "" {
		t.Errorf("a run of what is checked out has changed the fleet: %+v", m)
	}
}

func TestABatchWithAWrongClockIsFlaggedAndPassedOver(t *testing.T) {
	slow(t)
	for off, warning := range map[time.Duration]string{year: "is dated after this one", -year: "is dated before the one that it followed"} {
		e := newEstate(t, "")
		e.addNPM("web")
		e.batch()
		entry := e.batch()["web"]
		first := runs.Examine(e.path(folderOf(entry))).Source.Record
		e.mend("web")
		e.batch()
		e.redate(off)
		e.exits(0, "site")
		e.matches(e.read("out/site/index.html"), "wrong clock")
		if m := e.member("web"); m.State == report.Current || len(m.Exposures) != 1 || m.Exposures[0].Reason != "" {
			t.Errorf("with the clock off by %s, the site has %+v", off, m)
		}

		e.addNPM("web")
		e.says(0, "warning: the last batch, .* "+warning, "batch")
		stdout, stderr := e.exits(0, "batch", "--json")
		var record runs.Batch
		must(t, json.Unmarshal([]byte(stdout), &record))
		if source := runs.Examine(e.path(folderOf(record.Runs[0]))).Source; source == nil || source.Record.Base != first.Head || record.Number != 5 || strings.Contains(stderr, "clock") {
			t.Errorf("two nights after a clock that was off by %s: %+v\n%s", off, record, stderr)
		}
		e.stands(record.Runs[0], first)
	}
}

func TestARunThatDoesNotVerifyIsNoBase(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addNPM("web")
	first := e.recordOf(e.batch()["web"])
	for name, spoil := range map[string]func(dir string){
		"edited": func(dir string) { e.write(dir+"/"+runs.LookupFile, "{}") },
		"signed by a stranger": func(dir string) {
			stranger, err := evidence.OpenSigner(e.path("stranger.key"))
			must(t, err, os.RemoveAll(e.path(dir+"/"+runs.AttestFolder)), stranger.SignRun(runs.Reopen(e.path(dir))))
		},
	} {
		e.fleet("trusted_keys: [signing.pub]")
		e.commit("web")
		spoil(folderOf(e.batch()["web"]))
		e.commit("web")
		next := e.recordOf(e.batch()["web"])
		if next.Base != first.Head {
			t.Errorf("after a run that was %s, the base is %q, want %s", name, next.Base, first.Head)
		}
		first = next
	}
}

func TestRepositoriesThatGotNoRunAreUnknown(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addNPM("old")
	e.mend("old")
	e.batch()
	unknown := func(event, warning string, names ...string) {
		t.Helper()
		for _, name := range names {
			if m := e.member(name); m.State != report.NotRun || m.AllLookedUp {
				t.Errorf("after %s, the site has %+v for %s", event, m, name)
			}
		}
		e.matches(e.read("out/site/index.html"), fmt.Sprintf(`(?s)No run stands for %d of 2 repositories.*%s`, len(names), warning))
	}

	e.addNPM("new")
	e.fleet("deadline: 1ns\ndefaults: {team: shop}")
	e.says(1, "0 of 2 runs finished", "batch")
	if unknown("a batch that ran nothing", "0 of 2 runs finished", "old", "new"); e.member("new").Team != "shop" {
		t.Error("a repository with no run has no team")
	}

	e.fleet("repositories: [{url: repositories/new}]\ndiscover: [{folders: unmounted/*}]")
	e.says(1, "no repository matches", "batch")
	unknown("a failed discovery", "discovery in", "old")
}

func TestARemovedRepositoryRetiresAndARenamedOneKeepsItsHistory(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addNPM("gone")
	e.addNPM("web")
	first := e.recordOf(e.batch()["web"])

	e.fleet("repositories: [{url: repositories/web, name: storefront, formerly: [web], team: shop}]")
	e.commit("web")
	entry := e.batch()["storefront"]
	if base := e.recordOf(entry).Base; base != first.Head {
		t.Errorf("the first night under the new name has the base %q", base)
	}
	e.stands(entry, first)
	if gone := e.member("gone"); gone.State != report.Retired || len(gone.Exposures) != 1 || gone.Exposures[0].Reason != report.LeftTheFleet || e.member("web").Name != "" {
		t.Errorf("the site has %+v and %+v", gone, e.member("web"))
	}
	e.matches(e.read("out/site/repositories/gone.html"), "retired")
	e.matches(e.read("out/site/repositories/storefront.html"), "It was called web before")
	e.matches(e.read("out/site/index.html"), `Other open advisories \(1\)`)
}
