package harness_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestACallGraphIsReusedUntilTheCallsCanHaveChanged(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	lib := serveModule(t, "testdata/call-graph.txtar")
	h, _ := harnessWith(t, "Go", record("Direct", "", "Go", lib, "", "Direct"))
	program := func(body string) []byte {
		return []byte("package main\nimport \"" + lib + "\"\nfunc main() { " + body + " }\n")
	}
	dir := gittest.New(t, "-- go.mod --\nmodule example.com/app\ngo 1.22\n-- main.go --\n"+string(program("lib.Map(1)")))
	require(t, dir, lib, "v1.0.0")
	request := harness.Request{
		Location: dir, Seed: seedtest.Seed(t), ReuseFor: time.Hour, Args: runs.Args{Target: runs.TargetDependencies},
	}
	first, err := h.Run(t.Context(), request)
	must(t, err)
	windows := []byte("package main\nimport \"" + lib + "\"\nfunc init() { lib.Direct() }\n")
	for _, night := range []struct {
		files  map[string][]byte
		reuses bool
		status string
	}{
		{map[string][]byte{"main.go": program("lib.Map(2) /* two */")}, true, runs.VEXNotAffected},
		{map[string][]byte{"main_windows.go": windows}, false, runs.VEXUnderInvestigation},
		{map[string][]byte{"main.go": program("lib.Direct()")}, false, runs.VEXAffected},
	} {
		must(t, folder.Edit(dir, night.files))
		gittest.Commit(t, dir)
		request.Previous = filepath.Base(first.Dir)
		run, err := h.Run(t.Context(), request)
		must(t, err)
		p := packageOf(t, run, lib)
		story, err := os.ReadFile(filepath.Join(run.Dir, runs.StoryFile))
		must(t, err)
		from, told := p.Usage.TracedIn, strings.Contains(string(story), "reused the call graph from the run of")
		reused := from != nil && from.RunID == first.Record.RunID
		if draft := p.Drafts()[0]; draft.Status != night.status || reused != night.reuses || told != reused {
			t.Errorf("after %s it is %s, traced in %+v, and the story tells so: %t", night.files, draft.Status, from, told)
		}
		checkSchemas(t, run, p)
	}
}
