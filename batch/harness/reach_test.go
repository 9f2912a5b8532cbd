package harness_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"golang.org/x/vuln/scan"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestReachableAdvisoriesAgreeWithGovulncheck(t *testing.T) {
	lib := serveModule(t, "testdata/call-graph.txtar")
	reached := []string{"Direct", "Fast.Decode", "Map", "inner", "picked"}
	var records []string
	for _, symbol := range append([]string{"Slow.Decode", "behindUnused", "OnlyInTests", "InDeadCode"}, reached...) {
		records = append(records, record(symbol, "", "Go", lib, "", symbol))
	}
	h, database := harnessWith(t, "Go", records...)
	dir := gittest.New(t, strings.ReplaceAll(`-- go.mod --
module example.com/app
go 1.22
-- main.go --
package main
import "LIBRARY"
func main() { lib.Direct(); lib.Outer(); lib.Open().Decode(); lib.Pick()(); lib.Map(1) }
func dead() { lib.InDeadCode() }
-- main_test.go --
package main
import ("testing"; "LIBRARY")
func TestIt(*testing.T) { lib.OnlyInTests() }
`, "LIBRARY", lib))
	require(t, dir, lib, "v1.0.0")

	run := runOn(t, h, dir, seedtest.Seed(t), runs.Args{Target: runs.TargetDependencies})
	byStatus := map[string][]string{}
	for _, draft := range packageOf(t, run, lib).Drafts() {
		byStatus[draft.Status] = append(byStatus[draft.Status], draft.ID)
	}
	checkSchemas(t, run, packageOf(t, run, lib))

	var output bytes.Buffer
	peer := scan.Command(t.Context(), "-db", "file://"+database, "-format", "openvex", "-C", dir, "./...")
	peer.Stdout = &output
	var theirs runs.VEX
	must(t, peer.Start(), peer.Wait(), json.Unmarshal(output.Bytes(), &theirs))
	var affected []string
	for _, statement := range theirs.Statements {
		if statement.Status == runs.VEXAffected {
			affected = append(affected, statement.Vulnerability.Name)
		}
	}
	if slices.Sort(affected); !slices.Equal(affected, reached) || !slices.Equal(byStatus[runs.VEXAffected], reached) ||
		!slices.Equal(byStatus[runs.VEXNotAffected], []string{"OnlyInTests", "Slow.Decode", "behindUnused"}) {
		t.Errorf("govulncheck reaches %q, and we say %q", affected, byStatus)
	}
}
