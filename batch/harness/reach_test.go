package harness_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/vuln/scan"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestReachableAdvisoriesAgreeWithGovulncheck(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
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

// draftsOf runs on an application that requires the library, with an advisory named after each symbol.
func draftsOf(t *testing.T, application string, symbols ...string) (*runs.Run, map[string]runs.Exposure) {
	t.Helper()
	lib := serveModule(t, "testdata/call-graph.txtar")
	var records []string
	for _, symbol := range symbols {
		text := record(symbol, "", "Go", lib, "", symbol)
		if folder, name, inFolder := strings.Cut(symbol, "-"); inFolder {
			text = strings.Replace(record(symbol, "", "Go", lib, "", name), `"path": "`+lib, `"path": "`+lib+"/"+folder, 1)
		}
		records = append(records, text)
	}
	h, _ := harnessWith(t, "Go", records...)
	dir := gittest.New(t, strings.ReplaceAll("-- go.mod --\nmodule example.com/app\ngo 1.23\n"+application, "LIBRARY", lib))
	require(t, dir, lib, "v1.0.0")
	run := runOn(t, h, dir, seedtest.Seed(t), runs.Args{Target: runs.TargetDependencies})
	drafts := map[string]runs.Exposure{}
	for _, draft := range packageOf(t, run, lib).Drafts() {
		drafts[draft.ID] = draft
	}
	return run, drafts
}

type verdict struct{ status, basis string }

func checkVerdicts(t *testing.T, application string, want map[string]verdict) *runs.Run {
	t.Helper()
	run, drafts := draftsOf(t, application, slices.Collect(maps.Keys(want))...)
	for id, v := range want {
		if got := drafts[id]; got.Status != v.status || !strings.Contains(got.Basis, v.basis) {
			t.Errorf("%s is %s: %s\nwant %s: %s", id, got.Status, got.Basis, v.status, v.basis)
		}
	}
	return run
}

func TestGenericCodeThatNothingInstantiatesIsTraced(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	checkVerdicts(t, `-- app.go --
package app
import ("slices"; "LIBRARY")
func Each[T any](items []T) {
	for range slices.Values(items) { lib.Outer() }
}
type Shelf[T any] struct{ items []T }
func (s *Shelf[T]) Sort() { slices.SortFunc(s.items, func(a, b T) int { lib.Unused(); return 0 }) }
func (s *Shelf[T]) Load() { lib.Open().Decode() }
type runner[T any] interface{ run(T) }
type job[T any] struct{}
func (job[T]) run(T) { lib.Pick()() }
func Start[T any](item T) { var r runner[T] = job[T]{}; r.run(item) }
`, map[string]verdict{
		"inner":        {runs.VEXAffected, "app.Each calls lib.Outer, which calls lib.inner"},
		"behindUnused": {runs.VEXAffected, "app.Shelf.Sort may call lib.Unused"},
		"Fast.Decode":  {runs.VEXAffected, "app.Shelf.Load may call lib.Fast.Decode"},
		"picked":       {runs.VEXUnderInvestigation, "may lead to lib.picked"},
		"Direct":       {runs.VEXNotAffected, "no call from an entry point"},
	})
}

func TestAGuessedStepIsCalledOne(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	_, drafts := draftsOf(t, `-- main.go --
package main
import "LIBRARY"
func main() { lib.Open().Decode(); lib.Outer() }
`, "Fast.Decode", "inner")
	if guessed := drafts["Fast.Decode"]; !guessed.Guessed || !strings.Contains(guessed.Basis, "main.main may call lib.Fast.Decode. Each “may call” is a guess") {
		t.Errorf("%+v", guessed)
	}
	if sure := drafts["inner"]; sure.Status != runs.VEXAffected || sure.Guessed || strings.Contains(sure.Basis, "guess") {
		t.Errorf("%+v", sure)
	}
}

func TestWhatIsHandedOutIsNotCleared(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	checkVerdicts(t, `-- app.go --
package app
import "LIBRARY"
func Hook() func() { return func() { lib.Outer() } }
func Codec() lib.Codec { return lib.Slow{} }
`, map[string]verdict{
		"inner":       {runs.VEXUnderInvestigation, "a value that example.com/app.Hook passes on"},
		"Slow.Decode": {runs.VEXUnderInvestigation, "a value that example.com/app.Codec passes on"},
		"Fast.Decode": {runs.VEXNotAffected, ""},
	})
}

func TestFilesForOtherBuildsKeepAnAdvisoryOpen(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	const head = "-- main.go --\npackage main\nfunc main() {}\n"
	const calls = "import \"LIBRARY\"\nfunc init() { lib.Outer() }\n"
	for name, application := range map[string]string{
		"platform":     head + "-- main_darwin.go --\npackage main\n" + calls,
		"tag":          head + "-- paid.go --\n//go:build paid\n\npackage main\n" + calls,
		"cgo":          head + "-- native.go --\npackage main\nimport \"C\"\n" + calls,
		"whole folder": head + "-- service/run_windows.go --\npackage service\n" + calls,
	} {
		t.Run(name, func(t *testing.T) {
			checkVerdicts(t, application, map[string]verdict{
				"inner": {runs.VEXUnderInvestigation, "for another platform, a build tag or cgo"}, "console-Paint": {runs.VEXNotAffected, "does not import"},
			})
		})
	}
	t.Run("through shared code and in a dependency", func(t *testing.T) {
		checkVerdicts(t, `-- main.go --
package main
import ("LIBRARY"; "LIBRARY/terminal")
type state struct{ codec lib.Codec }
var current = state{lib.Open()}
func main() { terminal.Clear() }
func helper() { lib.Outer() }
-- main_windows.go --
package main
func init() { helper(); current.codec.Decode() }
-- generate.go --
//go:build ignore

package main
import "LIBRARY"
func main() { lib.Unused() }
`, map[string]verdict{
			"inner":             {runs.VEXUnderInvestigation, "example.com/app/main_windows.go"},
			"Fast.Decode":       {runs.VEXUnderInvestigation, "may lead to lib.Fast.Decode"},
			"console-Paint":     {runs.VEXUnderInvestigation, "terminal/terminal_windows.go"},
			"terminal-onlyHere": {runs.VEXUnderInvestigation, "declares onlyHere"},
			"behindUnused":      {runs.VEXNotAffected, ""},
		})
	})
}

func TestCodeThatDoesNotCompileClearsNothing(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	run := checkVerdicts(t, `-- stock/stock.go --
package stock
import "LIBRARY"
func Count() int { lib.Unused(); return missing }
func Load() { lib.Outer() }
`, map[string]verdict{
		"inner":         {runs.VEXAffected, "stock.Load calls lib.Outer"},
		"behindUnused":  {runs.VEXUnderInvestigation, "could not be analysed, because example.com/app/stock does not compile: stock/stock.go:3:41: undefined: missing"},
		"console-Paint": {runs.VEXUnderInvestigation, "could not be analysed"},
	})
	if !strings.Contains(storyOf(t, run), "Move off") {
		t.Error("the story has no step to upgrade")
	}
	run = checkVerdicts(t, "-- stock/stock.go --\npackage stock\nimport \"LIBRARY\"\nfunc Load( { lib.Outer() }\n", map[string]verdict{
		"inner": {runs.VEXUnderInvestigation, "could not be analysed"},
	})
	if story := storyOf(t, run); !strings.Contains(story, "Move off") {
		t.Errorf("the story has no step to upgrade:\n%s", story)
	}
}

func storyOf(t *testing.T, run *runs.Run) string {
	t.Helper()
	story, err := os.ReadFile(filepath.Join(run.Dir, runs.StoryFile))
	must(t, err)
	return string(story)
}
