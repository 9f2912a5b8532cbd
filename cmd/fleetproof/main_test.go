package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Shared between test runs, since warming it takes half a minute.
var sharedCache = filepath.Join(os.TempDir(), fmt.Sprint("fleetproof-test-cache-", os.Getuid()))

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"fleetproof": main}) }

// skipIfShort is for a test that performs runs, which `make check` leaves to `make test`.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it performs whole runs")
	}
}

// slow is skipIfShort for a test that sets no variable, and so can run beside others.
func slow(t *testing.T) {
	t.Helper()
	skipIfShort(t)
	t.Parallel()
}

func TestScripts(t *testing.T) {
	slow(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			// The demo downloads a module, so the way to the registry must come along.
			for _, variable := range os.Environ() {
				name, value, _ := strings.Cut(variable, "=")
				if upper := strings.ToUpper(name); strings.HasSuffix(upper, "PROXY") || strings.HasPrefix(upper, "SSL_") || name == "GOSUMDB" {
					env.Setenv(name, value)
				}
			}
			env.Setenv("HOME", env.WorkDir+"/.home")
			env.Setenv("DOCKER_HOST", "unix://"+env.WorkDir+"/no-engine.sock")
			env.Setenv("SHARED_CACHE", sharedCache)
			env.Setenv("GOGC", os.Getenv("GOGC"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARG...: run fleetproof and expect that exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if err := ts.Exec("fleetproof", args[1:]...); err != nil {
					code = err.(interface{ ExitCode() int }).ExitCode()
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d, want %s", code, args[0])
				}
			},
			// conform DIR: validate the records under it.
			"conform": func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(conform(ts.MkAbs(args[0]))) },
			// last VARIABLE PATTERN: set the variable to the last path that matches.
			"last": func(ts *testscript.TestScript, _ bool, args []string) {
				matches, err := filepath.Glob(ts.MkAbs(args[1]))
				ts.Check(err)
				ts.Setenv(args[0], matches[len(matches)-1])
			},
			// only VARIABLE PATTERN: set the variable to the one path that matches.
			"only": func(ts *testscript.TestScript, _ bool, args []string) {
				matches, err := filepath.Glob(ts.MkAbs(args[1]))
				if err != nil || len(matches) != 1 {
					ts.Fatalf("%s matches %v", args[1], matches)
				}
				ts.Setenv(args[0], matches[0])
			},
		},
	})
}
