package golang

import (
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/ccompiler"
)

func TestASuiteWithCRunsWhereThereIsACompiler(t *testing.T) {
	t.Parallel()
	if ccompiler.Find().Program == "" {
		t.Skip("there is no C compiler")
	}
	c := openShop(t)
	minus := switchOf(unitOf(c, "price"), "return n*each - Fee")
	tests := []string{"native.TestTwice"}
	trials := []adapter.Trial{{Tests: tests, Time: time.Minute}, {Switch: minus, Tests: tests, Time: time.Minute}}
	expect(t, "trials", must(instrumented(t, c, "native").Try(t.Context(), trials)),
		"[{true false false } {true true false native.TestTwice}]")
}

func TestASuiteWhoseCCannotBeBuiltSaysSo(t *testing.T) {
	t.Parallel()
	_, err := openShop(t, "// static int twice", "// #include <absent.h>\n// static int twice").
		Suite(shop+"native").Build(t.Context(), nil)
	if reason, _ := adapter.Fault(err); !strings.HasPrefix(reason, "example.com/shop/native needs cgo, and ") {
		t.Errorf("got %v", err)
	}
}
