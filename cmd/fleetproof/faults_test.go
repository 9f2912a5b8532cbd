package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestAKilledBatchIsResumed(t *testing.T) {
	slow(t)
	killBatches(t, 3)
}

// killBatches kills a batch some way after one of its lines of progress, and has the next one finish it.
func killBatches(t *testing.T, points int) {
	e, stream := newEstate(t, ""), seedtest.Seed(t).Stream("kills")
	e.addGo("first")
	e.addGo("second")
	e.addNPM("third")
	_, log := e.exits(0, "batch", "--runs", "reference")
	lines := strings.Count(log, "\n") - strings.Count(log, "standard library")
	for point, round := 0, 0; point < points; round++ {
		root := fmt.Sprint("runs", round)
		// Spread over the whole batch, from before its first line to the building of its site.
		after, delay := (point*(lines+1)+stream.IntN(lines+1))/points, time.Duration(stream.IntN(300))*time.Millisecond
		p := e.start("batch", "--runs", root)
		for range after {
			p.await("")
		}
		time.Sleep(delay)
		// Every other time with its children, as when a machine's memory runs out.
		must(t, syscall.Kill([]int{1, -1}[round%2]*p.Process.Pid, syscall.SIGKILL))
		_ = p.Wait()
		if !batch.LastActive(e.path(root)).IsZero() && batch.Interrupted(e.path(root)) == nil {
			continue // it had ended
		}
		point++
		t.Logf("killed %s after line %d of %d: %v", delay, after, lines, p.seen[max(after-1, 0):])
		e.exits(0, "batch", "--runs", root)
		if counts := e.verified(root); !maps.Equal(counts, map[string]int{"first": 1, "second": 1, "third": 1}) {
			t.Errorf("the runs are %v", counts)
		}
		e.wantNoSandbox(p.Process.Pid)
	}
}

func (e estate) wantNoSandbox(pid int) {
	left, _ := filepath.Glob(e.path("cache/work/*/*"))
	for _, depth := range []string{"", "*/", "*/*/", "*/*/*/", "*/*/*/*/"} {
		groups, _ := filepath.Glob(fmt.Sprintf("/sys/fs/cgroup/%sfleetproof-%d-*", depth, pid))
		left = append(left, groups...)
	}
	tables, _ := filepath.Glob("/proc/[0-9]*/mountinfo")
	for _, table := range tables {
		if mounts, _ := os.ReadFile(table); strings.Contains(string(mounts), e.path("cache/work/")+"/") {
			left = append(left, filepath.Dir(table))
		}
	}
	if len(left) > 0 {
		e.Errorf("left behind: %v", left)
	}
}

func TestOfTwoBatchesStartedTogetherOneSaysSo(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addGo("only")
	first := e.start("batch")
	first.await("starting batch")
	must(t, first.Process.Signal(syscall.SIGSTOP))
	e.says(1, "another batch or pruning is at work in out/runs, so this one has changed nothing", "batch")
	e.says(1, "another batch", "prune", "--older-than", "0")
	must(t, first.Process.Signal(syscall.SIGCONT), first.Wait())
	if counts := e.verified("out/runs"); counts["only"] != 1 {
		t.Errorf("the runs are %v", counts)
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addGo("shop")
	for _, dir := range []string{e.path("out/runs"), e.path("cache/work")} {
		must(t, os.MkdirAll(dir, 0o755))
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=200m,mode=755"); err != nil {
			t.Skip("mounting a small file system takes root:", err)
		}
		t.Cleanup(func() { must(t, syscall.Unmount(dir, 0)) })
	}
	earlier := folderOf(e.batch()["shop"])
	before := e.contents(earlier)
	// With no room for a batch's record, for a run's records, and for a build.
	for _, c := range []struct {
		dir  string
		room int64
	}{{"out/runs", 0}, {"out/runs", 40 << 10}, {"cache/work", 6 << 20}} {
		var stat syscall.Statfs_t
		filler, err := os.Create(e.path(c.dir + "/filler"))
		must(t, err, syscall.Statfs(filler.Name(), &stat))
		must(t, syscall.Fallocate(int(filler.Fd()), 0, 0, int64(stat.Bavail)*stat.Bsize-c.room), filler.Close())
		e.says(1, "no space left on device", "batch", "--fresh")
		must(t, os.Remove(filler.Name()))
	}
	e.says(0, "resuming batch", "batch")
	if counts := e.verified("out/runs"); counts["shop"] != 2 || !maps.Equal(before, e.contents(earlier)) {
		t.Errorf("the runs are %v, or the earlier one has changed", counts)
	}
}

func TestOnlyAPassingFaultIsRetriedAndNoTokenIsTold(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addNPM("flaky")
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch {
		case strings.HasPrefix(r.URL.Path, "/silent"):
			<-r.Context().Done()
		case password != "s3cret":
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasPrefix(r.URL.Path, "/flaky") && requests.Add(1) == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			http.FileServer(http.Dir(e.path("repositories"))).ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	defer server.CloseClientConnections()
	base := strings.Replace(server.URL, "://", "://user:s3cret@", 1)
	must(t, exec.CommandContext(t.Context(), "git", "init", "-q", e.path("repositories/empty")).Run())
	e.fleet(fmt.Sprintf("repositories: [{url: '%[1]s/flaky/.git'}, {url: '%[1]s/gone'}, {url: '%[1]s/silent', deadline: 3s}, {url: repositories/empty}]", base))
	stdout, stderr := e.exits(1, "batch")
	ids, err := runs.BatchIDs(e.path("out/runs"))
	must(t, err)
	record, err := runs.LoadBatch(e.path("out/runs"), ids[0])
	must(t, err)
	for i, want := range []string{"^flaky finished 2 $", "^gone failed 1 .*not found", "^silent failed 1 .*its deadline of 3s", "^empty failed 1 .*no commits"} {
		entry := record.Runs[i]
		e.matches(fmt.Sprint(entry.Repository, " ", entry.Status, " ", entry.Attempts, " ", entry.Error), want)
		e.exits(0, "verify", folderOf(entry))
	}
	published := e.contents("out")
	published["stdout"], published["stderr"] = stdout, stderr
	for name, content := range published {
		if strings.Contains(content, "s3cret") || strings.Contains(content, e.dir) {
			t.Errorf("%s holds the token or a path of this machine", name)
		}
	}
}

func TestAScheduleFiresTwiceAndStopsOnSIGTERM(t *testing.T) {
	slow(t)
	e := newEstate(t, "schedule: {cron: '*/2 * * * * *', time_zone: Asia/Tokyo}")
	e.addNPM("app")
	p := e.start("schedule")
	p.await(`due at .*\+09:00`)
	e.says(1, "another process keeps the schedule", "schedule")
	p.await("1 of 1 run finished, in")
	p.await("1 of 1 run finished .1 unchanged")
	must(t, p.Process.Signal(syscall.SIGTERM), p.Wait())
	p.await("stopped")
}
