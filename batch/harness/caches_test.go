package harness_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestAnEnvironmentThatLosesFilesIsRebuiltAndSpoilsNoRun(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	usePackages(t)
	dir := t.TempDir()
	h := harness.WithCache(newHarness(t), dir)
	must(t, os.Mkdir(dir+"/work", 0o700))
	damage := func() {
		found, _ := filepath.Glob(dir + "/python/*/environments/*/_pytest")
		if len(found) != 1 {
			t.Fatalf("pytest is in %q", found)
		}
		must(t, os.RemoveAll(found[0]))
	}
	request := harness.Request{
		Location: gittest.New(t, "-- requirements.txt --\n-- steps.py --\ndef after(n: int) -> int:\n    return n + 1\n"), Seed: seedtest.Seed(t),
		Progress: func(stage, detail string) {
			if stage == "generate" && detail == "" {
				damage()
			}
		},
	}
	run, err := h.Run(t.Context(), request)
	must(t, err)
	if run.Status() != runs.Failed || !strings.Contains(run.Record.Error, "was damaged during the run") {
		t.Errorf("with damage under way, the run is %s: %s", run.Status(), run.Record.Error)
	}
	request.Progress = nil
	run, err = h.Run(t.Context(), request)
	must(t, err)
	if run.Status() != runs.Finished || len(run.Packages[0].Accepted()) != 1 {
		t.Errorf("the next run is %s: %s", run.Status(), run.Record.Error)
	}
}

func TestOnlyADownloadHasAPassingFault(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	var status atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	defer proxy.Close()
	t.Setenv("GOPROXY", proxy.URL)
	h := newHarness(t)
	const needsOne = goMod + "require example.com/gone v1.0.0\n-- go.sum --\nexample.com/gone v1.0.0/go.mod h1:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=\n"
	for _, c := range []struct {
		archive string
		status  int32
		passing bool
	}{
		{needsOne, http.StatusServiceUnavailable, true},
		{needsOne, http.StatusNotFound, false},
		{goMod + "replace example.com/x => \"../../connection refused\"\n", http.StatusNotFound, false},
		{"-- timed out/package-lock.json --\n{\n-- timed out/pom.xml --\n<project><connection refused", http.StatusNotFound, false},
	} {
		status.Store(c.status)
		request := harness.Request{Location: gittest.New(t, c.archive), Seed: seedtest.Seed(t), Args: runs.Args{Target: runs.TargetDependencies}, MayRetry: true}
		if _, err := h.Run(t.Context(), request); errors.Is(err, harness.ErrPassing) != c.passing {
			t.Errorf("%q with %d: %v", c.archive, c.status, err)
		}
		request.MayRetry = false
		last, err := h.Run(t.Context(), request)
		must(t, err)
		request.Previous, request.Carry = filepath.Base(last.Dir), true
		next, err := h.Run(t.Context(), request)
		must(t, err)
		if (next.Carried == nil) != c.passing {
			t.Errorf("%q with %d is carried: %v; its gaps are %+v %+v", c.archive, c.status, next.Carried != nil, last.Worklist.Gaps, last.Worklist.Untested)
		}
	}
}
