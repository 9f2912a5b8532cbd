package environment_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/server"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
	"github.com/fleetproof/fleetproof/sandbox/backend"
	"github.com/fleetproof/fleetproof/sandbox/sandboxtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// plain is a project with no toolchain, which counts how often it was read again.
type plain struct{ reloads int }

func (*plain) Shell(context.Context) (environment.Shell, error) { return environment.Shell{}, nil }
func (p *plain) Reload(context.Context) (bool, error)           { p.reloads++; return false, nil }

func prepare(t *testing.T, kind, archive string, args runs.Args) *environment.Environment {
	t.Helper()
	if testing.Short() {
		t.Skip("it starts servers")
	}
	syscall.Umask(0o022)
	e := &environment.Environment{
		Source: t.TempDir(), Scratch: t.TempDir(), Sandbox: must(backend.Open(t.Context(), kind, "")), Args: args, Project: &plain{},
	}
	if err := errors.Join(os.CopyFS(e.Source, must(txtar.FS(txtar.Parse([]byte(archive))))), e.Prepare(t.Context())); err != nil {
		t.Fatal(err)
	}
	return e
}

// shell runs a script as a suite would be run, and gives it the system's programs too.
func shell(t *testing.T, e *environment.Environment, script string) (result sandbox.Result, reads []string) {
	t.Helper()
	ask, answer := e.Pipes()
	result, reads, err := e.Run(t.Context(), e.Sandbox, "suite", sandbox.Spec{
		Command: []string{"/bin/bash", "-c", fmt.Sprintf("keeper() { echo $1 >%s; read <%s; }\n%s", ask, answer, script)},
		Env: append(e.Variables(),
			"PATH="+filepath.Dir(must(server.Parse("postgres")).Kind.Find(t.Context()).Program)+":/usr/bin"),
		Scratch: t.TempDir(), Mounts: server.Programs(),
		Limits: sandbox.Limits{Time: time.Minute, MemoryBytes: 1 << 30, Processes: 256, OutputBytes: 1 << 20, FileBytes: 1 << 28},
	})
	if err != nil {
		t.Fatal(err)
	}
	return result, reads
}

func gapsOf(e *environment.Environment) string { return fmt.Sprint(e.Record().Gaps) }

func TestRealServersRunInsideTheSealAndForgetWhatATestDid(t *testing.T) {
	outside := must(net.Listen("tcp", "127.0.0.1:0"))
	defer outside.Close()
	for _, kind := range []string{backend.Bubblewrap, backend.Container} {
		t.Run(kind, func(t *testing.T) {
			if kind == backend.Container && !testing.Short() {
				sandboxtest.StartEngine(t)
			}
			e := prepare(t, kind, "-- schema.sql --\nCREATE TABLE t (n int); INSERT INTO t VALUES (1);\n", runs.Args{
				Env:      map[string]string{"DB": "postgres://app:any@db:5544/shop", "CACHE": "redis://:pw@cache"},
				Setup:    []string{"psql -f schema.sql", "redis-cli -a pw set n 1"},
				Services: []string{"postgres", "redis"},
			})
			result, reads := shell(t, e, fmt.Sprintf(`
				add() { psql -qAt $DB -c "UPDATE t SET n = n + 1 RETURNING n" -c "CREATE ROLE r$1"; redis-cli -h cache -a pw --no-auth-warning incr n; }
				add 1; keeper restore; add 1; keeper save; add 2; keeper restore; add 2
				(: >/dev/tcp/127.0.0.1/%d) 2>/dev/null && echo reached the host
				(: >/keeper/prepared/x) 2>/dev/null && echo wrote the prepared data`, outside.Addr().(*net.TCPAddr).Port))
			if got := strings.Join(strings.Fields(string(result.Stdout)), " "); got != "2 2 2 2 3 3 3 3" || len(result.Stderr) > 0 {
				t.Fatalf("it said %q and %s, with the gaps %s", got, result.Stderr, gapsOf(e))
			}
			if seal := result.Isolation; !seal.NoNetwork || !seal.ReadOnlyRoot || !seal.Unprivileged || !seal.Disposed {
				t.Errorf("the seal is %+v", seal)
			}
			if again, _ := shell(t, e, `psql -At $DB -c "SELECT n FROM t"`); string(again.Stdout) != "1\n" {
				t.Errorf("the next sandbox finds %q %s", again.Stdout, again.Stderr)
			}
			if _, unused := shell(t, e, "keeper restore"); !slices.Equal(reads, []string{"./..."}) || unused != nil {
				t.Errorf("a user of the servers depends on %q, and another on %q", reads, unused)
			}
		})
	}
}

const migrating = `-- .github/workflows/ci.yml --
jobs:
  test:
    services: {db: {image: postgres, env: {POSTGRES_DB: shop, POSTGRES_PASSWORD: hunter2}}}
    env: {KEY: hunter2}
    steps: [{run: make migrate test}]
-- migrations/1.sql --
CREATE DATABASE shop;
CREATE TABLE t (n int);
-- migrations/2.sql --
`

func TestAMigrationThatFailsIsAGapAndTheServerStays(t *testing.T) {
	e := prepare(t, "bwrap", migrating+"INSERT INTO t VALUES ('hunter2');\n", runs.Args{})
	result, reads := shell(t, e, `psql -At -h db -U postgres shop -c "SELECT count(*) FROM t"`)
	if gaps := gapsOf(e); !e.Unready(reads) || e.Unready(nil) || !strings.Contains(gaps, `2.sql:1: ERROR:  invalid input syntax for type integer: "$KEY"`) ||
		!strings.Contains(gaps, "\nsetup: [") || string(result.Stdout) != "0\n" || !slices.Contains(reads, "migrations/...") {
		t.Errorf("the gaps are %s; a test reads %q and gets %s%s", gaps, reads, result.Stdout, result.Stderr)
	}
	if record := fmt.Sprint(e.Record()); strings.Contains(record, "hunter2") {
		t.Errorf("the record has a value of the repository's: %s", record)
	}
}

func TestAServerThatIsNotInstalledIsAGapUntilItIs(t *testing.T) {
	path := os.Getenv("PATH")
	bwrap := t.TempDir()
	if err := os.Symlink("/usr/bin/bwrap", bwrap+"/bwrap"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bwrap)
	e := prepare(t, "bwrap", "-- .env.example --\nCACHE=redis://cache\n", runs.Args{})
	if gaps := gapsOf(e); !strings.Contains(gaps, "redis-server") || !e.Record().Services[0].Missing || e.Unready(nil) || e.Variables() != nil {
		t.Errorf("the gaps are %s", gaps)
	}
	before := environment.Outdated(t.Context(), e.Record())
	if t.Setenv("PATH", path); before || !environment.Outdated(t.Context(), e.Record()) {
		t.Error("installing it does not outdate the run")
	}
}

func TestEmptySettingsKeepAnythingFromBeingInferred(t *testing.T) {
	e := prepare(t, "bwrap", migrating, runs.Args{Env: map[string]string{}, Services: []string{}})
	if e.Record() != nil {
		t.Errorf("it has %+v", e.Record())
	}
}

func TestASetupAddsPlainFilesAndEndsAtTheFirstFailure(t *testing.T) {
	defer func(usual time.Duration) { environment.StepTime = usual }(environment.StepTime)
	environment.StepTime = 5 * time.Second
	for failing, want := range map[string]string{
		"echo no such target >&2; exit 3": "it ended with code 3: no such target",
		"false; true":                     "it ended with code 1",
		"sleep 600":                       "it was stopped after 5s",
	} {
		e := prepare(t, "bwrap", "-- app/kept --\ncommitted\n", runs.Args{Dir: "app", Env: map[string]string{"WHO": "us"}, Setup: []string{
			"mkdir gen; echo $WHO >gen/new; chmod +x gen/new; echo edited >kept; ln -s /etc/passwd link; mkfifo pipe", failing, "touch later",
		}})
		var files []string
		for _, name := range []string{"gen/new", "kept", "link", "pipe", "later"} {
			if _, err := os.Lstat(filepath.Join(e.Source, "app", name)); err == nil {
				files = append(files, string(must(os.ReadFile(filepath.Join(e.Source, "app", name)))))
			}
		}
		if must(os.Stat(filepath.Join(e.Source, "app/gen/new"))).Mode()&0o100 == 0 {
			t.Error("a program that was added cannot be run")
		}
		setup := e.Record().Setup
		if !slices.Equal(files, []string{"us\n", "committed\n"}) || e.Project.(*plain).reloads != 1 || !e.Unready(nil) ||
			!strings.Contains(gapsOf(e), want) || setup[0].Missing || !setup[1].Missing || !setup[2].Missing {
			t.Errorf("after %q the files hold %q, and the record is %+v", failing, files, e.Record())
		}
	}
}
