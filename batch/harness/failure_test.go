package harness_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

const (
	goMod    = "-- go.mod --\nmodule example.com/m\n\ngo 1.22\n"
	function = "-- m.go --\npackage m\n\nfunc Next(n int) int { return n + 1 }\n"
)

func TestARunThatTestsNothingNamesItsCauseAndIsSigned(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	t.Setenv("GOPROXY", "off")
	h := newHarness(t)
	for _, c := range []struct {
		location, cause string
		status          runs.Status
	}{
		{t.TempDir(), "not the top folder of a git repository", runs.Failed},
		{gittest.New(t, "-- README --\n"), "no module, project, manifest or lock file", runs.Failed},
		{gittest.New(t, goMod+"-- m.go --\npackage m\n\nfunc F( {\n"), "m.go:3:9", runs.Finished},
		{gittest.New(t, "-- go.mod --\nmodul example.com/m\n"+function), "go.mod:1: unknown directive", runs.Finished},
		{gittest.New(t, "-- go.mod --\nmodule example.com/m\n\ngo 1.99\n"+function), "install Go 1.99 or later", runs.Finished},
		{gittest.New(t, goMod+"require example.com/gone v1.0.0\n"+function), "example.com/gone", runs.Finished},
		{gittest.New(t, goMod+"replace example.com/x => ../../x\n"+function), "outside the repository", runs.Finished},
	} {
		run := runOn(t, h, c.location, seedtest.Seed(t), runs.Args{})
		verification := evidence.Verify(run, nil)
		said := run.Record.Error + strings.Join(report.Warnings(run), "\n")
		if run.Status() != c.status || !strings.Contains(said, c.cause) || strings.Contains(said, os.TempDir()) || verification.Trust != runs.Intact {
			t.Errorf("%s and %s: %q, want %q", run.Status(), verification.Trust, said, c.cause)
		}
		if goal := goalOf(run, "G11"); goal.Verdict != runs.NotMeasured || (run.Lookup != nil) != (c.status == runs.Finished) {
			t.Errorf("after %q G11 is %s, and the lookup %+v", c.cause, goal.Verdict, run.Lookup)
		}
	}
}

func TestCodeThatStopsAtStartUpIsAStatedGap(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	run := runOn(t, newHarness(t), gittest.New(t, goMod+function+"\nfunc init() { panic(\"no database\") }\n"), seedtest.Seed(t), runs.Args{})
	if run.Status() != runs.Finished {
		t.Fatalf("the run is %s: %s", run.Status(), run.Record.Error)
	}
	if own := run.Packages[0]; !strings.Contains(own.Accounting.Units[0].Evidence, "no database") || own.Attestation.Result == runs.StatementPassed || own.Patch != nil {
		t.Errorf("%+v, signed as %s", own.Accounting.Units, own.Attestation.Result)
	}
}

func TestAWorkspaceWithABuildTag(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	dir := gittest.New(t, `-- go.work --
go 1.22

use (
	./a
	./b
)
-- a/go.mod --
module example.com/a

go 1.22
-- a/internal/p/p.go --
//go:build special

package p

import "example.com/b"

func Next() int { return b.Base + 1 }
-- b/go.mod --
module example.com/b

go 1.22
-- b/b.go --
package b

const Base = 2
`)
	run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{Tags: []string{"special"}, Target: runs.TargetCode})
	if len(run.Packages) != 2 || !strings.Contains(string(run.Packages[0].Patch), "b/a/internal/p/p_fleetproof_test.go\n@@ -0,0 +1,29 @@\n+//go:build special\n") {
		t.Errorf("%s %q, warnings %q:\n%s", run.Status(), run.Record.Error, report.Warnings(run), run.Packages[0].Patch)
	}
}

func TestACancelledRunIsLeftIncomplete(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	h := newHarness(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	first := runOn(t, h, t.TempDir(), seedtest.Seed(t), runs.Args{}) // only to learn where the store is
	_, err := h.Run(ctx, harness.Request{Location: gittest.New(t, goMod+function), Seed: seedtest.Seed(t), Progress: func(stage, _ string) {
		if stage == "generate" {
			cancel()
		}
	}})
	dirs, findErr := runs.Find(filepath.Join(first.Dir, "../../sample"))
	must(t, findErr)
	run, loadErr := runs.Load(dirs[0])
	must(t, loadErr)
	if !errors.Is(err, context.Canceled) || run.Status() != runs.Incomplete || run.Packages[0].Facts == nil || !run.Has(runs.StoryFile) {
		t.Errorf("got %v and a run that is %s with %v", err, run.Status(), run.Files)
	}
}

func TestATagCannotCarryAFlag(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	run := runOn(t, newHarness(t), gittest.New(t, goMod+function), seedtest.Seed(t), runs.Args{Tags: []string{"a -mod=mod"}})
	if !strings.Contains(run.Record.Error, "is not a build tag") {
		t.Errorf("the run is %s: %s", run.Status(), run.Record.Error)
	}
}
