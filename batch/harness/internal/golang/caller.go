package golang

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strconv"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
)

// caller runs the search's jobs in a test binary whose TestMain is the driver.
type caller struct {
	workshop *gotool.Workshop
	binary   gotool.Binary
	unbuilt  map[string]string // the compiler's words, by symbol
	*driver.Session
}

const driverMain = "import (\n\t\"testing\"\n\n\t%q\n)\n\nfunc TestMain(*testing.M) { driver.Main() }\n"

var drivenFile = regexp.MustCompile(`(?m)zz_fleetproof_(\d+)_test\.go:\d+:\d+: (.*)`)

// Caller gives each function a file of its own, so that one whose call does not compile costs no other its tests.
func (u *unit) Caller(ctx context.Context) (search.Caller, error) {
	c := caller{workshop: u.workshop, unbuilt: map[string]string{}}
	driverPath := sealed.ImportPath(u.pkg.Module.Path, sealed.Driver)
	for {
		overlay, taken := u.overlay(nil), api.TakenNames(u.pkg, true)
		u.addTestFile(overlay, fmt.Sprintf(driverMain, driverPath))
		for i, function := range u.functions {
			if c.unbuilt[function.Symbol] == "" {
				file := path.Join(u.pkg.Dir, fmt.Sprintf("zz_fleetproof_%d_test.go", i))
				driven := printer.Driven(function, u.pkg.Module.Path, driverPath, taken)
				overlay[file] = []byte(printer.Clause(u.pkg, function.Inside) + driven)
			}
		}
		var err error
		c.binary, err = u.buildInstrumented(ctx, overlay, sealed.Hooks, sealed.Driver)
		known := len(c.unbuilt)
		for _, match := range drivenFile.FindAllStringSubmatch(fmt.Sprint(err), -1) {
			if i, _ := strconv.Atoi(match[1]); i < len(u.functions) {
				c.unbuilt[u.functions[i].Symbol] = match[0]
			}
		}
		if len(c.unbuilt) == known {
			c.Session = c.newSession(u.pkg.Dir)
			return c, err
		}
	}
}

// Close implements io.Closer.
func (c caller) Close() error {
	c.Release()
	return c.binary.Close()
}
