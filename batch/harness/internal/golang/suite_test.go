package golang

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

func TestACommandsTestsFaceTheMutantsOfWhatItImports(t *testing.T) {
	t.Parallel()
	c := openShop(t)
	suite, price, till := c.Suite(shop+"cmd/till"), unitOf(c, "price"), unitOf(c, "cmd/till")
	expect(t, "reaches", suite.Reaches(), "[example.com/shop/cmd/till example.com/shop/price]")
	expect(t, "hosts", suite.Hosts(), "[example.com/shop/cmd/till example.com/shop/cmd/till as a service]")
	tests := instrumented(t, c, "cmd/till")
	run := must(tests.Run(t.Context(), adapter.RunOptions{}))
	expect(t, "listed", run.Listed, "[cmd/till.TestBill cmd/till.TestDrain cmd/till.Example]")
	expect(t, "outcomes", run.Outcomes, "map[cmd/till.Example:pass cmd/till.TestBill:pass cmd/till.TestDrain:pass]")
	var uncovered []int
	for _, block := range slices.Concat(must(price.Mutants()).Blocks, must(till.Mutants()).Blocks) {
		if !slices.Contains(run.Covered, block.Switch) {
			uncovered = append(uncovered, block.First)
		}
	}
	expect(t, "lines of blocks that did not run", uncovered, "[5]")

	bill, drain := run.Listed[:1], run.Listed[1:2]
	traces := must(tests.Trace(t.Context(), [][]string{bill, run.Listed[2:]}, time.Minute))
	minus, fee := switchOf(price, "return n*each - Fee"), switchOf(price, "func fee() int { return 3 }")
	expect(t, "functions", traces[0].Functions, "[cmd/till.bill price.Total price.fee]")
	expect(t, "reached", []bool{slices.Contains(traces[0].Switches, minus), slices.Contains(traces[1].Switches, minus)},
		"[true false]")
	expect(t, "only the fee is set at start-up", slices.Equal(traces[0].AtStartUp, []int{fee}), "true")
	expect(t, "documents", []bool{traces[0].Documents, traces[1].Documents}, "[false true]")

	for _, c := range []struct {
		name  string
		trial adapter.Trial
		want  string
	}{
		{"control", adapter.Trial{Tests: run.Listed}, "{true false false }"},
		{"forced", adapter.Trial{Switch: adapter.ForcedFailure, Tests: bill}, "{true true false cmd/till.TestBill}"},
		{"imported", adapter.Trial{Switch: minus, Tests: run.Listed}, "{true true false cmd/till.TestBill}"},
		{"start-up", adapter.Trial{Switch: fee, Tests: bill, AtStartUp: true}, "{true true false cmd/till.TestBill}"},
		{"survivor", adapter.Trial{Switch: switchOf(price, "if n <= 0 {"), Tests: run.Listed}, "{true false false }"},
		{"loop", adapter.Trial{Switch: switchOf(till, "for i := 0; i != n; i-- {"), Tests: drain},
			"{true true true cmd/till.TestDrain}"},
		{"deadlock", adapter.Trial{Switch: switchOf(till, "close(done)"), Tests: drain},
			"{true true true cmd/till.TestDrain}"},
	} {
		c.trial.Steps, c.trial.Time, c.trial.Idle = 10_000, time.Hour, time.Second
		expect(t, c.name, must(tests.Try(t.Context(), []adapter.Trial{c.trial}))[0], c.want)
	}
}

func TestWhatATestWritesIsUndoneAndWhatItReadsIsNoted(t *testing.T) {
	t.Parallel()
	c := openShop(t)
	tests := instrumented(t, c, "files")
	trial := adapter.Trial{Tests: []string{"files.TestWrites"}, Time: time.Minute}
	for range 2 {
		for _, result := range must(tests.Try(t.Context(), slices.Repeat([]adapter.Trial{trial}, 4))) {
			expect(t, "trial", result, "{true false false }")
		}
	}
	expect(t, "reads", tests.Reads(), "[files files/testdata/early.txt files/testdata/golden.txt settings.json]")

	const start = `exec.Command(os.Args[0], "-test.list=.").Run()`
	c = openShop(t, `os.Stat("../settings.json")`, start, "package files_test\n",
		"package files_test\nimport \"os/exec\"\n")
	tests = instrumented(t, c, "files")
	must(tests.Run(t.Context(), adapter.RunOptions{}))
	expect(t, "a test that starts a program may read anything", slices.Contains(tests.Reads(), "./..."), "true")
}

func TestTrialsDoNotShareAPortOrFindAMapSorted(t *testing.T) {
	t.Parallel()
	c := openShop(t)
	tests := instrumented(t, c, "server")
	trial := adapter.Trial{Tests: []string{"server.TestFixedPort"}, Time: time.Minute}
	for _, result := range must(tests.Try(t.Context(), slices.Repeat([]adapter.Trial{trial}, 6))) {
		expect(t, "on a fixed port", result, "{true false false }")
	}
	trial.Tests, trial.Switch = []string{"server.TestRoutes"}, switchOf(unitOf(c, "server"), "sort.Strings(names)")
	expect(t, "unsorted", must(tests.Try(t.Context(), []adapter.Trial{trial})), "[{true true false server.TestRoutes}]")
}

func TestTestsThatFailHangOrCrashAreNamed(t *testing.T) {
	t.Parallel()
	c := openShop(t)
	tests := instrumented(t, c, "unruly")
	run := must(tests.Run(t.Context(), adapter.RunOptions{Patience: 2 * time.Second}))
	expect(t, "stalled", []any{run.Stalled, run.Ended, run.Hung}, "[true false [unruly.TestHangs]]")
	expect(t, "outcomes", run.Outcomes, "map[unruly.TestFails:fail unruly.TestLies:pass unruly.TestSkips:skipped]")
	expect(t, "reason given", strings.Contains(run.Failures["unruly.TestFails"], "the reason"), "true")

	without := run.Listed[:4]
	run = must(tests.Run(t.Context(), adapter.RunOptions{Without: without}))
	expect(t, "exit", []any{run.Ended, run.Outcomes}, "[false map[unruly.TestExits:fail]]")
	without = append(slices.Clone(without), "unruly.TestExits")
	run = must(tests.Run(t.Context(), adapter.RunOptions{Without: without}))
	expect(t, "panic", []any{run.Ended, run.Outcomes}, "[false map[unruly.TestPanics:fail]]")
	expect(t, "panic given", strings.Contains(run.Failures["unruly.TestPanics"], "the panic"), "true")
	run = must(tests.Run(t.Context(), adapter.RunOptions{Without: append(without, "unruly.TestPanics")}))
	expect(t, "the rest", []any{run.Ended, run.Outcomes, len(run.Listed)}, "[true map[unruly.TestWaitsItsTurn:pass] 7]")

	_, err := c.Suite(shop + "broken").Instrument(t.Context())
	if fault, _ := errors.AsType[*adapter.BuildError](err); fault == nil || !strings.Contains(fault.Output, "missing") {
		t.Errorf("tests that do not compile gave %v", err)
	}
}

func TestGeneratedTestsRunAloneInTheirUnitAndWithTheOthersInItsHost(t *testing.T) {
	t.Parallel()
	c := openShop(t)
	generated := []adapter.File{{
		Path:    "cmd/till/main_fleetproof_test.go",
		Content: []byte("package main_test\nimport \"testing\"\nfunc TestNew(*testing.T) {}\n"),
	}}
	outcomes := func(tests adapter.Tests) any {
		defer tests.Close()
		return must(tests.Run(t.Context(), adapter.RunOptions{})).Outcomes
	}
	unit, host := unitOf(c, "cmd/till"), c.Suite(shop+"cmd/till")
	expect(t, "alone", outcomes(must(unit.Build(t.Context(), generated))), "map[cmd/till.TestNew:pass]")
	expect(t, "instrumented", outcomes(must(unit.Instrument(t.Context(), generated))), "map[cmd/till.TestNew:pass]")
	expect(t, "files printed for no test", len(must(unit.Print(nil))), "0")
	expect(t, "hosted", outcomes(must(host.Build(t.Context(), generated))),
		"map[cmd/till.Example:pass cmd/till.TestBill:pass cmd/till.TestDrain:pass cmd/till.TestNew:pass]")
}

func TestInputsAndSwitchesDependOnlyOnWhatIsImported(t *testing.T) {
	t.Parallel()
	c := openShop(t)
	expect(t, "suite", c.Suite(shop+"cmd/till").Inputs().Paths,
		"[cmd/till cmd/till/main.go cmd/till/main_test.go price/currency.txt price/price.go cmd/till/testdata/...]")
	price := unitOf(c, "price")
	expect(t, "unit", price.Inputs().Paths, "[price price/currency.txt price/price.go]")

	grown := unitOf(openShop(t, "func main() {", "func more(a int) int { return a + 1 }\nfunc main() {"), "price")
	expect(t, "same facts", slices.Equal(grown.Inputs().Facts, price.Inputs().Facts), "true")
	expect(t, "same switch", switchOf(grown, "if n <= 0 {") == switchOf(price, "if n <= 0 {"), "true")
	for _, line := range []string{"go 1.22", "go 1.16\ngodebug panicnil=1"} {
		if other := unitOf(openShop(t, "go 1.16", line), "price"); slices.Equal(other.Inputs().Facts,
			price.Inputs().Facts) {
			t.Errorf("%q in go.mod changed no fact", line)
		}
	}
}
