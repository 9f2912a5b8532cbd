package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// No test can be generated for package main, and only its tests reach package price.
const service = goMod + `-- main.go --
package main

import "example.com/m/price"

func total(n int) int { return price.Of(n) + 5 }

func main() {}
-- main_test.go --
package main

import (
	"os"
	"testing"
)

func TestTotal(t *testing.T) {
	if file, err := os.OpenFile("beside.log", os.O_CREATE|os.O_EXCL, 0o600); err != nil || file.Close() != nil {
		t.Fatal(err)
	}
	if total(2) != 11 {
		t.Fail()
	}
}
-- price/p.go --
package price

func Of(n int) int { return n * 3 }

func Half(n int) int { return n / 2 }
`

func TestTheOwnSuiteFacesEveryMutantAndTheSearchAimsAtTheRest(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	run := runOn(t, newHarness(t), gittest.New(t, service), seedtest.Seed(t), runs.Args{Target: runs.TargetCode})
	own := run.Packages[0]
	m, unreached := own.Mutation, 0
	for _, mutant := range slices.Concat(m.Mutants, m.Others) {
		if strings.HasSuffix(mutant.Function, "Half") {
			if unreached++; mutant.BaselineStatus != runs.Survived || !mutant.BaselineUnreached || mutant.Status != runs.Killed {
				t.Errorf("%+v", mutant)
			}
		} else if mutant.BaselineStatus != runs.Killed || mutant.BaselineKilledBy != "TestTotal" {
			t.Errorf("%+v", mutant)
		}
	}
	if s := m.Strength; unreached == 0 || s.Sites != m.SitesTotal || s.Own != s.Sites-unreached || s.WithPatch != s.Sites || s.Unknown != 0 {
		t.Errorf("with %d unreached, the strength is %+v", unreached, s)
	}
	if len(own.Results.Tests) != 1 || !slices.Equal(own.Accepted(), []string{"price.TestHalf"}) || own.Accounting.Counts.Validated != 2 {
		t.Errorf("it generated %+v, and validated %+v", own.Results.Tests, own.Accounting.Units)
	}
}

func TestWhereASuiteCannotRunNothingIsCalledGain(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	broken := strings.Replace(service, "total(2)", "renamed(2)", 1)
	run := runOn(t, newHarness(t), gittest.New(t, broken), seedtest.Seed(t), runs.Args{Target: runs.TargetCode})
	own := run.Packages[0]
	m := own.Mutation
	if s := m.Strength; s.Unknown != s.Sites || s.Own+s.WithPatch > 0 || m.BaselineScore != nil || m.Killed == 0 {
		t.Errorf("the generated tests kill %d, and the strength is %+v", m.Killed, s)
	}
	for test, kills := range m.PerTest {
		if len(kills.Gain) > 0 {
			t.Errorf("%s gains %q", test, kills.Gain)
		}
	}
	request, err := os.ReadFile(filepath.Join(run.Dir, own.Path(runs.PullRequestFile)))
	if text := string(request); err != nil || !strings.Contains(text, "unknown") || strings.Contains(text, " 0%") || strings.Contains(text, "0.00") {
		t.Errorf("the request says (%v):\n%s", err, text)
	}
}

// Each package has tests that could kill its mutants, and that a plain count would miss.
const hiddenTests = `-- go.mod --
module example.com/m

go 1.22

require example.com/lib v0.0.0

replace example.com/lib => ./lib
-- lib/go.mod --
module example.com/lib

go 1.22
-- lib/l.go --
package lib

func Tax(n int) int { return n * 2 }
-- rows/p.go --
package rows

func Fee(n int) int { return n + 1 }
-- rows/p_test.go --
package rows

import (
	"testing"

	"example.com/lib"
)

func TestRows(t *testing.T) {
	t.Run("broken", func(t *testing.T) { t.Fail() })
	t.Run("fee", func(t *testing.T) { t.Log(Fee(1)) })
}

func TestTax(t *testing.T) { t.Log(lib.Tax(1)) }

func TestMore(*testing.T) {}
-- leaks/p.go --
package leaks

func Next(n int) int { return n + 1 }
-- leaks/p_test.go --
package leaks

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) { m.Run(); os.Exit(1) }

func TestNext(t *testing.T) { t.Log(Next(1)) }
-- tagged/p_test.go --
//go:build integration

package tagged
`

func TestTestsThatFacedNoMutantLeaveItUnknownOrAreNamed(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	run := runOn(t, newHarness(t), gittest.New(t, hiddenTests), seedtest.Seed(t), runs.Args{Target: runs.TargetCode})
	for _, name := range []string{"example.com/m", "example.com/lib"} {
		if s := packageOf(t, run, name).Mutation.Strength; s.Sites == 0 || s.Unknown != s.Sites {
			t.Errorf("the strength of %s is %+v", name, s)
		}
	}
	own := packageOf(t, run, "example.com/m")
	const aside = "[{example.com/m/leaks fails} {rows.TestRows fails} {tagged/p_test.go skipped}]"
	if got := fmt.Sprint(own.Mutation.Baseline.SetAside); got != aside || len(own.Results.Failing) != 2 {
		t.Errorf("it set aside %s, and these fail: %+v", got, own.Results.Failing)
	}
}
