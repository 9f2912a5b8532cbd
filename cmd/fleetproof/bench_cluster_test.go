//go:build bench

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/fleetproof/fleetproof/runs"
)

// TestBenchCluster has two workers share a batch of lock-file repositories, and kills one of them halfway.
func TestBenchCluster(t *testing.T) {
	size, err := strconv.Atoi(given(t, "CLUSTER"))
	must(t, err)
	e, server := newEstate(t, ""), startTemporal(t)
	for i := range size {
		e.commit(fmt.Sprintf("app%05d", i), "package.json", "{}", "package-lock.json", lockFile(i))
	}
	e.exits(0, "doctor")
	e.fleet(fmt.Sprintf("temporal: {address: %q, store: shared}\ntrusted_keys: [signing.pub]", server.address))
	doomed, survivor := e.start("worker", "--cache", e.path("cache-1")), e.start("worker", "--cache", e.path("cache-2"))

	started := time.Now()
	coordinator := e.start("batch")
	report := func(name string, p *os.Process) {
		process, err := procfs.NewProc(p.Pid)
		must(t, err)
		status, statusErr := process.NewStatus()
		stat, statErr := process.Stat()
		must(t, statusErr, statErr)
		t.Logf("%s: peak %d MB, %.0f s of CPU", name, status.VmHWM>>20, stat.CPUTime())
	}
	for tenth := 1; tenth <= 10; tenth++ {
		coordinator.await(fmt.Sprintf(`\[%d/`, size*tenth/10))
		load, _ := os.ReadFile("/proc/loadavg")
		t.Logf("%d runs after %s, load %s", size*tenth/10, time.Since(started).Round(time.Second), strings.Fields(string(load))[0])
		if tenth == 5 {
			report("the worker that is killed", doomed.Process)
			for len(doomed.lines) > 0 {
				<-doomed.lines
			}
			doomed.await(": selfcheck") // so that it has a run under way
			must(t, doomed.Process.Kill())
		}
	}
	report("the coordinator, before the site", coordinator.Process)
	report("the other worker", survivor.Process)
	if err := coordinator.Wait(); err != nil {
		t.Errorf("the batch: %v", err)
	}
	t.Logf("with the site: %s, and the coordinator's peak %d MB", time.Since(started).Round(time.Second), coordinator.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
	coordinator.await(fmt.Sprintf("%d of %[1]d runs finished", size))
	report("the server", server.Process)

	var largest, total history
	histories := server.histories()
	for _, h := range histories {
		largest.Events, largest.Bytes = max(largest.Events, h.Events), max(largest.Bytes, h.Bytes)
		total.Events, total.Bytes = total.Events+h.Events, total.Bytes+h.Bytes
	}
	t.Logf("%d workflows: at most %d events and %d KB in one, %d events and %d KB in all", len(histories), largest.Events, largest.Bytes>>10, total.Events, total.Bytes>>10)

	var record runs.Batch
	must(t, json.Unmarshal([]byte(e.read("out/runs/batches/*.json")), &record))
	counts, repeated := e.verified("out/runs"), 0
	for _, entry := range record.Runs {
		if repeated += min(entry.Attempts-1, 1); counts[entry.Repository] != 1 {
			t.Errorf("%s has %d runs", entry.Repository, counts[entry.Repository])
		}
	}
	if len(counts) != size || repeated == 0 {
		t.Errorf("%d of %d repositories have runs, and the kill cut %d short", len(counts), size, repeated)
	}
	t.Logf("%d repositories have one run each, which verifies; %d needed another attempt", len(counts), repeated)
}

// lockFile has 20 packages. One in ten also has the package that the estate's advisory names.
func lockFile(repository int) string {
	var packages []string
	for i := range 20 {
		packages = append(packages, fmt.Sprintf(`"node_modules/library%d": {"version": "1.%d.0"}`, (repository+7*i)%500, repository%5))
	}
	if repository%10 == 0 {
		packages = append(packages, `"node_modules/left-pad": {"version": "1.3.0"}`)
	}
	return `{"lockfileVersion": 3, "packages": {` + strings.Join(packages, ", ") + "}}"
}
