package harness_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func repositoryFrom(t *testing.T, file string) string {
	t.Helper()
	archive, err := os.ReadFile(file)
	must(t, err)
	return gittest.New(t, string(archive))
}

func editFile(t *testing.T, dir, file, old, replacement string) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, file))
	if must(t, err); !strings.Contains(string(content), old) {
		t.Fatalf("%s lacks %q", file, old)
	}
	must(t, os.WriteFile(filepath.Join(dir, file), []byte(strings.Replace(string(content), old, replacement, 1)), 0o600))
}

func applyPatch(t *testing.T, dir string, p *runs.Package) {
	t.Helper()
	patch := filepath.Join(t.TempDir(), "patch")
	must(t, os.WriteFile(patch, p.Patch, 0o600))
	gittest.Git(t, dir, "apply", patch)
}

func wantFindings(t *testing.T, p *runs.Package, class string, want ...string) {
	t.Helper()
	var found []string
	for _, f := range p.Triage.Findings {
		if f.Class == class {
			found = append(found, f.Summary+" "+strings.Join(f.Reproducers, "\n"))
		}
	}
	for i, parts := range want {
		for part := range strings.SplitSeq(parts, " … ") {
			if len(found) != len(want) || !strings.Contains(found[i], part) {
				t.Fatalf("the findings are %q, want %q", found, want)
			}
		}
	}
	if len(want) == 0 && len(found) > 0 {
		t.Fatalf("the findings are %q, want none", found)
	}
}

func accessOf(p *runs.Package) (access []string) {
	for _, seen := range p.Manifest.Routes {
		access = append(access, seen.Symbol+" "+seen.Access)
	}
	return access
}

func statesOf(p *runs.Package) map[string]runs.Unit {
	units := map[string]runs.Unit{}
	for _, unit := range p.Accounting.Units {
		units[unit.Symbol] = unit
	}
	return units
}

func TestARemovedCheckFailsARouteTestAndIsReportedAgainstTheBase(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	dir, h := repositoryFrom(t, "testdata/notes.txtar"), newHarness(t)
	own := runOn(t, h, dir, seedtest.Seed(t), runs.Args{Target: runs.TargetCode}).Packages[0]
	if got, want := accessOf(own), []string{
		"GET /mail ", "GET /notes logged-in", "POST /notes logged-in", "DELETE /notes/{id} owner", "GET /notes/{id} owner",
		"GET /page/{n} anyone", "POST /users anyone",
	}; !slices.Equal(got, want) {
		t.Errorf("who may call is %q, want %q", got, want)
	}
	for symbol, unit := range statesOf(own) {
		if want := map[bool]string{true: runs.ForYourEnvironment, false: runs.Validated}[symbol == "GET /mail"]; unit.State != want {
			t.Errorf("%s is %s, want %s: %s", symbol, unit.State, want, unit.Evidence)
		}
	}
	// The route that lacks its mail server fails too, and is no finding.
	wantFindings(t, own, runs.ClassDefect, "GET /page/{n} panics at main.go: … index out of range … curl 'http://localhost:8080/page/")

	applyPatch(t, dir, own)
	for _, args := range [][]string{{"vet", "./..."}, {"test", "-shuffle=on", "-count=3", "./..."}} {
		if out, err := goIn(t, dir, args...); err != nil {
			t.Fatalf("go %s: %s", args[0], out)
		}
	}
	gittest.Commit(t, dir)
	editFile(t, dir, "main.go", "a.loggedIn(a.list)", "a.list")
	editFile(t, dir, "main.go", `note.owner != r.Header.Get("User")`, `r.Method == "GET" && note.owner != r.Header.Get("User")`)
	out, _ := goIn(t, dir, "test", "./...")
	for _, want := range []string{"GET /notes: the status is 200, want 401", "DELETE /notes/{{noteID}}: the status is 204, want 403"} {
		if !strings.Contains(out, want) {
			t.Errorf("no test says %q:\n%s", want, out)
		}
	}

	gittest.Commit(t, dir)
	run := runOn(t, h, dir, seedtest.Seed(t), runs.Args{Target: runs.TargetCode, Base: "HEAD~1", Keep: runs.KeepAll})
	if g2 := report.Assess(run, evidence.Verify(run, nil)).Goals[1]; g2.Verdict != runs.Met {
		t.Errorf("G2 is %s: %s", g2.Verdict, g2.Measurement)
	}
	own = run.Packages[0]
	wantFindings(t, own, runs.ClassBehaviour,
		"GET /notes no longer refuses a caller: it gives status 200, where the base gave status 401. … curl 'http://localhost:8080/notes'",
		"DELETE /notes/{id} no longer refuses … curl -X DELETE -H 'Cookie: session={{bobToken}}' 'http://localhost:8080/notes/{{noteID}}'")
	if patch := string(own.Patch); strings.Contains(patch, "TestDeleteNotes") || strings.Contains(patch, "type testService") ||
		!strings.Contains(patch, "func TestPostNotesCases") {
		t.Errorf("the second patch should use the first one's helper, and expect nothing of a route that was opened:\n%s", patch)
	}
	applyPatch(t, dir, own)
	if out, err := goIn(t, dir, "test", "-run", "Cases", "./..."); err != nil {
		t.Errorf("the second patch fails beside the first: %s", out)
	}
}

func TestAServiceThatDoesNotStartIsAGapWithTheLinesToAdd(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	program := func(name, start string) string {
		return "-- " + name + "/main.go --\npackage main\n\nimport (\n\"log\"\n\"math/rand\"\n\"net\"\n\"net/http\"\n\"os\"\n\"time\"\n)\n\n" +
			"var _, _, _, _ = net.Dial, os.Exit, rand.New, time.Now\n\nfunc main() {\n" + start + "\n" +
			"http.HandleFunc(\"GET /" + name + "\", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(202) })\n" +
			"log.Fatal(http.ListenAndServe(\":8099\", nil))\n}\n"
	}
	dir := gittest.New(t, "-- go.mod --\nmodule example.com/m\n\ngo 1.22\n"+
		"-- .env --\nSECRET_KEY_BASE=s3cr3tValue\n"+
		program("tells", `env, _ := os.ReadFile(".env"); log.Fatal(os.Getenv("SECRET_KEY_BASE"), string(env))`)+
		program("exits", `if os.Getenv("REGION") == "" { log.Fatal("REGION is not set") }`)+
		program("dials", `if _, err := net.Dial("tcp", "127.0.0.1:3306"); err != nil { log.Fatal(err) }`)+
		program("strays", `os.WriteFile("/tmp/state", nil, 0o600)`)+
		program("lucky", `http.HandleFunc("GET /luck", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader([]int{200, 200, 200, 500}[rand.New(rand.NewSource(time.Now().UnixNano())).Intn(4)]) })`)+
		program("works", `if os.Getenv("LIVE_SERVER") != "" { log.Fatal("it was led astray") }`))
	h := newHarness(t)
	run := runOn(t, h, dir, seedtest.Seed(t), runs.Args{Target: runs.TargetCode})
	units, warnings := statesOf(run.Packages[0]), strings.Join(report.Warnings(run), "\n")
	for symbol, want := range map[string][]string{
		"GET /exits":  {runs.ReasonDidNotStart, "REGION is not set", "env: {NAME: value}"},
		"GET /dials":  {runs.ReasonNeedsNetwork, "127.0.0.1:3306", "services: ["},
		"GET /strays": {runs.ReasonSideEffects, "it writes to /tmp/state"},
		"GET /tells":  {runs.ReasonDidNotStart, "SECRET_KEY_BASE=*"},
		"GET /works":  {"", "killed mutant"},
	} {
		unit := units[symbol]
		if unit.Reason != want[0] || slices.ContainsFunc(want[1:], func(part string) bool { return !strings.Contains(unit.Evidence, part) }) {
			t.Errorf("%s is %+v, want %q", symbol, unit, want)
		}
		if warned := strings.Contains(warnings, symbol[4:]+" as a service"); warned == (symbol == "GET /works") {
			t.Errorf("for %s the warnings are %s", symbol, warnings)
		}
	}
	if unit := units["GET /luck"]; !strings.Contains(unit.Evidence, "Random numbers decide") {
		t.Errorf("a route that fails by chance is %+v", unit)
	}
	wantFindings(t, run.Packages[0], runs.ClassDefect)
	run = runOn(t, h, dir, seedtest.Seed(t), runs.Args{Target: runs.TargetCode, Env: map[string]string{"REGION": "north"}})
	if unit := statesOf(run.Packages[0])["GET /exits"]; unit.State != runs.Validated {
		t.Errorf("with its variable, the service is %+v", unit)
	}
	applyPatch(t, dir, run.Packages[0])
	t.Setenv("LIVE_SERVER", "of the developer's shell")
	if out, err := goIn(t, dir, "test", "./works"); err != nil {
		t.Error(out)
	}
}

func TestRowsAndAMintedTokenStandInForASignUpInSQLite(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	run := runOn(t, newHarness(t), repositoryFrom(t, "testdata/rows.txtar"), seedtest.Seed(t), runs.Args{Target: runs.TargetCode})
	own := run.Packages[0]
	if got, want := accessOf(own), []string{"GRPC /grpc.health.v1.Health/Check anyone", "GET /orders/{id} owner"}; !slices.Equal(got, want) {
		t.Fatalf("who may call is %q, want %q: %v", got, want, own.Manifest.Discarded)
	}
	for _, want := range []string{"INSERT INTO orders (", "auth.NewToken(102)", `s.call("/grpc.health.v1.Health/Check"`} {
		if !strings.Contains(string(own.Patch), want) {
			t.Errorf("the patch lacks %s:\n%s", want, own.Patch)
		}
	}
}

func TestEachTestOfAServiceGetsItsOwnPostgreSQLDatabase(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	own := runOn(t, newHarness(t), repositoryFrom(t, "testdata/wishes.txtar"), seedtest.Seed(t), runs.Args{Target: runs.TargetCode}).Packages[0]
	if got, want := accessOf(own), []string{
		"POST /login anyone", "POST /users anyone", "GET /wishes logged-in", "POST /wishes logged-in", "DELETE /wishes/{id} owner", "GET /wishes/{id} owner",
	}; !slices.Equal(got, want) {
		t.Errorf("who may call is %q, want %q: %v", got, want, own.Manifest.Discarded)
	}
	for _, route := range own.Manifest.Routes {
		if unit := statesOf(own)[route.Symbol]; unit.State != runs.Validated {
			t.Errorf("%s is %s: %s", route.Symbol, unit.State, unit.Evidence)
		}
	}
	wantFindings(t, own, runs.ClassDefect, "GET /wishes … 500 … limit=")
	if !strings.Contains(string(own.Patch), `s.createDatabase("postgres"`) {
		t.Errorf("the patch makes no database:\n%s", own.Patch)
	}
}

func TestPrivateFunctionsVariablesAndHarmlessCallsGetTests(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	dir := gittest.New(t, `-- go.mod --
module example.com/m

go 1.22
-- m.go --
package m

import (
	"errors"
	"os"
)

var table *struct{ Rows int }

func Open() { table = &struct{ Rows int }{3} }

func Rows() int { return table.Rows }

func Region() string {
	if region := os.Getenv("REGION"); region != "" {
		return "in " + region
	}
	return "anywhere"
}

func Remove(name string) error {
	if len(name) < 2 {
		return errors.New("too short")
	}
	return os.Remove(name)
}
-- cmd/tool/main.go --
package main

type limits struct{ most int }

func (l limits) allows(n int) bool { return n <= l.most }

func main() {}
`)
	own := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{Target: runs.TargetCode}).Packages[0]
	wantFindings(t, own, runs.ClassDefect) // Rows panics only because nothing has called Open
	for _, want := range []string{`t.Setenv("REGION", tt.envRegion)`, `"too short"`, "+package main\n", "l.allows(tt.n)"} {
		if !strings.Contains(string(own.Patch), want) {
			t.Errorf("the patch lacks %s:\n%s", want, own.Patch)
		}
	}
	if strings.Contains(string(own.Patch), "no such file") {
		t.Errorf("a test removes a file:\n%s", own.Patch)
	}
	applyPatch(t, dir, own)
	t.Setenv("REGION", "elsewhere")
	if out, err := goIn(t, dir, "test", "./..."); err != nil {
		t.Error(out)
	}
}
