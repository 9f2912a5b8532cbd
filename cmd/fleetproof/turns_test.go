package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

// failingBatch runs one that exits 1, and returns a line for each entry.
func (e estate) failingBatch() string {
	e.Helper()
	stdout, _ := e.exits(1, "batch", "--json")
	var record runs.Batch
	must(e.T, json.Unmarshal([]byte(stdout), &record))
	var lines strings.Builder
	for _, entry := range record.Runs {
		fmt.Fprintln(&lines, entry.Repository, entry.Status, entry.Error)
	}
	return lines.String()
}

// silentServer takes requests, tells of them, and never answers.
func silentServer(t *testing.T) (url string, asked <-chan string) {
	requests := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests <- r.URL.Path
		<-r.Context().Done()
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL, requests
}

func TestARepositoryLargerThanTheDiskFailsAlone(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	must(t, os.Mkdir(e.path("disk"), 0o755))
	if err := syscall.Mount("tmpfs", e.path("disk"), "tmpfs", 0, "size=16m,mode=755"); err != nil {
		t.Skip("mounting a small file system takes root:", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(e.path("disk"), 0)) })
	var noise []byte
	for sum := sha256.Sum256(nil); len(noise) < 18<<20; sum = sha256.Sum256(sum[:]) {
		noise = append(noise, sum[:]...)
	}
	for _, name := range []string{"commit", "history", "a", "b"} {
		e.addNPM(name)
	}
	e.commit("commit", "zeros", strings.Repeat("0", 20<<20))
	e.commit("history", "noise", string(noise))
	e.env = []string{"FLEETPROOF_CACHE=" + e.path("disk/cache")}
	repositories := "runs: disk/runs\nrepositories: [{url: repositories/commit}, {url: 'file://" + e.path("repositories/history") + "'}, {url: repositories/a}, {url: repositories/b}]"
	commit, history := `commit failed .*too large for the disk: the commit's files take 21 MB.*\n`, `history failed .*too large for the disk, which has 1\d MB free without it.*\n`
	e.fleet(repositories)
	e.matches(e.failingBatch(), "^"+commit+history+"a finished \nb finished \n$")
	e.read("out/site/index.html")
	e.fleet("retries: 0\n" + repositories)
	e.matches(e.failingBatch(), "^([ab] finished \n){2}("+commit+"|"+history+"){2}$")
	for name := range e.contents("disk/cache") {
		// The verified inventories are kept on purpose, for `who`.
		if strings.Contains(name, "/") && !strings.HasPrefix(name, "inventories/") {
			t.Errorf("%s is left in the cache", name)
		}
	}
}

func TestRepositoriesThatOutlastTheBatchFailAloneAndThenGoLast(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addNPM("waiting")
	url, _ := silentServer(t)
	repositories := fmt.Sprintf("repositories: [{url: '%[1]s/slow', deadline: %%[1]s}, {url: '%[1]s/slower', deadline: %%[1]s}, {url: repositories/waiting}]", url)
	e.fleet("parallel: 1\ndeadline: 40s\n" + fmt.Sprintf(repositories, "1h"))
	e.matches(e.failingBatch(), `^slow failed .*its share of the batch's deadline.*\nslower failed .*its share.*\nwaiting finished \n$`)
	e.read("out/site/index.html")
	e.fleet(fmt.Sprintf(repositories, "1s"))
	e.matches(e.failingBatch(), `^waiting finished \nslow failed .*its deadline of 1s.*\nslower failed`)
}

func TestARunThatKeepsEndingTheProcessGoesLastAndIsThenFailed(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addNPM("innocent")
	url, asked := silentServer(t)
	e.fleet("parallel: 1\nrepositories: [{url: '" + url + "/killer'}, {url: repositories/innocent}]")
	for kills := range 3 {
		p := e.start("batch")
		<-asked
		must(t, syscall.Kill(-p.Process.Pid, syscall.SIGKILL))
		_ = p.Wait()
		signed, _ := filepath.Glob(e.path("out/runs/innocent/*/" + runs.AssessmentFile))
		if _, noSite := os.Stat(e.path("out/site/index.html")); len(signed) != min(kills, 1) || (noSite == nil) != (kills > 0) {
			t.Fatalf("after %d kills the other repository has %q, and the site %v", kills+1, signed, noSite)
		}
	}
	e.matches(e.failingBatch(), `^innocent finished \nkiller failed the batch was killed or stopped 3 times`)
}

func TestTheCacheIsTrimmedToItsLimitAndDoctorShowsIt(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	must(t, os.Remove(e.path("cache/go"))) // it is shared with other tests
	e.addNPM("app")
	e.write("cache/git/unused-1/objects/pack", strings.Repeat("x", 2<<20))
	e.write("cache/osv/osv-scalibr/npm/all.zip", strings.Repeat("x", 2<<20))
	e.fleet("cache_limit: 1MB\nrepositories: [{url: 'file://" + e.path("repositories/app") + "'}]")
	e.says(0, `cache +\S+ holds 2.1 MB, with a limit of 1.0 MB`, "doctor")
	e.says(2, `--cache-limit: "5" is not a size`, "batch", "--cache-limit", "5")
	e.batch("--cache-limit", "0")
	e.read("cache/git/unused-1/objects/pack")
	e.batch()
	e.read("cache/git/app-*/HEAD")
	e.read("cache/osv/osv-scalibr/npm/all.zip")
	e.says(0, `holds \d+ kB, with a limit of 1.0 MB`, "doctor")
}
