package harness_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// useFramework lets runs install some real packages. Its result runs Python on the host, with those and nothing else.
func useFramework(t *testing.T, packages ...string) func(dir string, args ...string) (string, error) {
	t.Helper()
	index, wheels := usePackages(t), testCache()+"/wheels-"+runs.Digest([]byte(strings.Join(packages, " ")))[7:19]
	must(t, cache.Once(t.Context(), wheels, func(staged string) error {
		return pip(t, append([]string{"download", "--dest", staged + "/index"}, packages...),
			append([]string{"install", "--no-index", "--find-links", staged + "/index", "--target", staged + "/installed"}, packages...))
	}))
	must(t, os.CopyFS(index, os.DirFS(wheels+"/index")))
	return func(dir string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "python3", append([]string{"-S", "-B"}, args...)...)
		cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "PYTHONPATH="+wheels+"/installed")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
}

func runOnCode(t *testing.T, dir string, args runs.Args) *runs.Run {
	t.Helper()
	args.Target = runs.TargetCode
	run := runOn(t, newHarness(t), dir, seedtest.Seed(t), args)
	if run.Status() != runs.Finished {
		t.Fatalf("the run is %s: %s", run.Status(), run.Record.Error)
	}
	return run
}

// wantRoutes takes each route with who may call it. All but the one that is named last must be validated.
func wantRoutes(t *testing.T, p *runs.Package, want []string, outside string) {
	t.Helper()
	if got := accessOf(p); !slices.Equal(got, want) {
		t.Errorf("who may call is %q, want %q", got, want)
	}
	for _, seen := range p.Manifest.Routes {
		want := map[bool]string{true: runs.ForYourEnvironment, false: runs.Validated}[seen.Symbol == outside]
		if unit := statesOf(p)[seen.Symbol]; unit.State != want {
			t.Errorf("%s is %s, want %s: %s", seen.Symbol, unit.State, want, unit.Evidence)
		}
	}
}

func wantInPatch(t *testing.T, p *runs.Package, parts ...string) {
	t.Helper()
	if missing := slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(string(p.Patch), part) }); len(missing) > 0 {
		t.Errorf("the patch lacks %q:\n%s", missing, p.Patch)
	}
}

func TestARemovedCheckInFlaskFailsATestAndIsReportedAgainstTheBase(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	python, dir := useFramework(t, "flask", "flask-sqlalchemy", "flask-wtf"), repositoryFrom(t, "testdata/python_services/flask.txtar")
	own := runOnCode(t, dir, runs.Args{}).Packages[0]
	wantRoutes(t, own, []string{
		"PUT /api/users/<int:id> owner", "GET /api/share/<int:parts> anyone", "POST /api/backup anyone", "GET /api/weather ",
		"POST /api/stamps anyone", "GET /login anyone", "POST /login anyone", "GET / logged-in",
	}, "GET /api/weather")
	wantFindings(t, own, runs.ClassDefect, "UNIQUE constraint failed", "raises ZeroDivisionError at diary/api.py:31 … /api/share/999")
	wantNotInPatch(t, own, "RuntimeError|outside of")
	wantInPatch(t, own, `create_app({"TESTING": True})`, "service.db.row(User, 101).link()", `["page.html"]`,
		`json={"serial": "AB/131"}`, "def test_creates_a_stamp_", "def test_renders_page_html")
	if !slices.ContainsFunc(slices.Concat(own.Mutation.Mutants, own.Mutation.Others), func(m runs.Mutant) bool {
		return m.Function == "diary.models.User.has_password" && m.BaselineStatus == runs.Killed
	}) {
		t.Errorf("with cheap hashes, its own test of passwords kills nothing: %+v", own.Mutation.Baseline)
	}
	if strings.Contains(string(own.Patch), "outside of") {
		t.Errorf("a test expects the want of a context:\n%s", own.Patch)
	}

	applyPatch(t, dir, own)
	if out, err := python(dir, "-m", "unittest"); err != nil {
		t.Fatalf("without pytest: %s", out)
	}
	if _, err := os.Stat(dir + "/instance/diary.db"); err == nil {
		t.Error("a test has used the developer's database")
	}
	must(t, os.WriteFile(dir+"/backup.txt", []byte("the developer's"), 0o600))
	out, _ := python(dir, "-m", "unittest", "-k", "Backup")
	if kept, _ := os.ReadFile(dir + "/backup.txt"); string(kept) != "the developer's" || !strings.Contains(out, "may not change backup.txt") {
		t.Errorf("a file that the sandbox lacked now holds %q:\n%s", kept, out)
	}
	must(t, os.Remove(dir+"/backup.txt"))
	gittest.Commit(t, dir)
	editFile(t, dir, "diary/api.py", "if caller().id != id:", "if not caller():")
	if out, _ := python(dir, "-m", "unittest"); !strings.Contains(out, "200 != 403") {
		t.Errorf("no test misses the 403:\n%s", out)
	}
	gittest.Commit(t, dir)
	wantFindings(t, runOnCode(t, dir, runs.Args{Base: "HEAD~1"}).Packages[0], runs.ClassBehaviour,
		"PUT /api/users/<int:id> no longer refuses a caller … curl -X PUT … /api/users/101")
}

func TestACheckOfAServiceSearchesOnlyTheRoutesThatChanged(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	useFramework(t, "flask", "flask-sqlalchemy", "flask-wtf")
	dir := repositoryFrom(t, "testdata/python_services/flask.txtar")
	editFile(t, dir, "diary/api.py", "    if caller().id != id:\n        abort(403)\n", "    caller()\n")
	editFile(t, dir, "diary/api.py", `{"series": series}, 201`, `{"series": series}, 200`)
	editFile(t, dir, "diary/pages.py", "def home():\n", "def home():\n    \"\"\"The first page.\"\"\"\n    # for users\n")
	editFile(t, dir, "diary/sizes.py", "(entries + 9) // 10", "(\n        9 + entries\n    ) // 10")
	gittest.Commit(t, dir)
	run := runOnCode(t, dir, runs.Args{Base: "HEAD~1", Check: true})
	var got []string
	for _, f := range run.Change.Findings {
		if f.Kind != runs.KindStrength || f.File != "diary/api.py" {
			got = append(got, fmt.Sprint(f.Kind, " ", f.Subject, " ", f.File, " ", f.Before, " ", f.After))
		}
	}
	want := []string{"access PUT /api/users/<int:id> diary/api.py status 403 status 200", "behaviour POST /api/stamps diary/api.py status 201 status 200"}
	if !slices.Equal(got, want) || len(run.Change.Unknowns) > 0 {
		t.Errorf("the check found %q, want %q; unknown are %+v", got, want, run.Change.Unknowns)
	}
	if compared := slices.Sorted(maps.Keys(run.Packages[0].Manifest.Comparison.Inputs)); len(compared) != 3 {
		t.Errorf("it compared %q, and not just the two routes and the function", compared)
	}
}

func TestFastAPIGetsPostgreSQLAndKeepsItsTestsBesideAFailingFixture(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	useFramework(t, "alembic", "fastapi", "psycopg[binary]", "python-multipart", "sqlalchemy[asyncio]")
	own := runOnCode(t, repositoryFrom(t, "testdata/python_services/fastapi.txtar"), runs.Args{}).Packages[0]
	wantRoutes(t, own, []string{"GET /health anyone", "POST /token anyone", "POST /items logged-in", "DELETE /items/{item_id} owner"}, "")
	wantInPatch(t, own, `"grant_type": "password"`, `{"shop": "open"}`, "room_left(", "service.db.async_session", "def service():")
	// Its other test passes only after Alembic has run.
	wantFindings(t, own, runs.ClassFailingTest, "test_paying")
	if slices.ContainsFunc(slices.Concat(own.Mutation.Mutants, own.Mutation.Others), func(m runs.Mutant) bool {
		return strings.Contains(m.File, "schema")
	}) {
		t.Error("a migration counts as production code")
	}
}

func TestDjangoGetsTestCasesForItsOwnRunner(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	python, dir := useFramework(t, "django", "djangorestframework"), repositoryFrom(t, "testdata/python_services/django.txtar")
	own := runOnCode(t, dir, runs.Args{}).Packages[0]
	wantRoutes(t, own, []string{
		"GET /courts/new administrator", "POST /courts/new administrator", "GET /api/courts logged-in", "POST /api/courts logged-in",
	}, "")
	wantInPatch(t, own, "from django.test import TestCase", `["club/court_form.html"]`, "Token.objects", "csrf=False", ".label()")
	applyPatch(t, dir, own)
	if out, err := python(dir, "manage.py", "test", "--shuffle"); err != nil {
		t.Fatal(out)
	}
	editFile(t, dir, "club/urls.py", "PermissionRequiredMixin, CreateView", "CreateView")
	if out, _ := python(dir, "manage.py", "test"); !strings.Contains(out, "200 != 302") {
		t.Errorf("no test misses the permission:\n%s", out)
	}
}

func TestAPythonServiceThatDoesNotStartIsAGapWithTheLinesToAdd(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	useFramework(t, "flask")
	module := func(file, start string) string {
		return "-- " + file + " --\nimport os, socket\nimport flask\n" + start + "\napp = flask.Flask(__name__)\n" +
			"@app.get('/answer')\ndef answer():\n    return {'answer': 41 + 1}\n"
	}
	project := func(name string) string { return "-- " + name + "/requirements.txt --\nflask\n" }
	dir := gittest.New(t, project("secret")+module("secret/vault.py", `KEY = os.environ["SIGNING_KEY"]`)+
		project("dials")+module("dials/caller.py", `socket.create_connection(("ledger.internal", 7000))`)+
		project("two")+module("two/first.py", "")+module("two/second.py", ""))
	var gaps string
	for _, p := range runOnCode(t, dir, runs.Args{}).Packages {
		gaps += fmt.Sprintln(p.API.Gaps)
	}
	for _, want := range []string{
		"KeyError: 'SIGNING_KEY'", "env: {SIGNING_KEY: for-tests}", "ledger.internal:7000", "services: [",
		"first:app, second:app", `env: {FLASK_APP: "first:app"}`,
	} {
		if !strings.Contains(gaps, want) {
			t.Errorf("no gap says %q:\n%s", want, gaps)
		}
	}
	var validated []string
	for _, p := range runOnCode(t, dir, runs.Args{Env: map[string]string{"SIGNING_KEY": "for-tests", "FLASK_APP": "second:app"}}).Packages {
		if p.Accounting != nil && statesOf(p)["GET /answer"].State == runs.Validated {
			validated = append(validated, p.API.Routes[0].File)
		}
	}
	if slices.Sort(validated); !slices.Equal(validated, []string{"secret/vault.py", "two/second.py"}) {
		t.Errorf("with those lines, the validated routes are in %q", validated)
	}
}

func TestAllFilesOfAPatchLoadTogetherWhereTheRepositoryHasNoTests(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	python := useFramework(t, "flask", "pytest")
	dir := gittest.New(t, `-- requirements.txt --
flask
-- .env.example --
SIGNING_KEY=change-me
-- auth.py --
import os
KEY = os.environ.get("SIGNING_KEY")
def padded(n: int) -> int:
    return n + 4
-- web.py --
import flask
import auth
assert auth.KEY, "set SIGNING_KEY"
app = flask.Flask(__name__)
@app.get("/answer")
def answer():
    return {"answer": 41 + 1}
`)
	own := runOnCode(t, dir, runs.Args{}).Packages[0]
	wantInPatch(t, own, "class TestPadded", "class TestGetAnswer")
	if _, together := own.Results.Runs[runs.RunMerged]; !together {
		t.Errorf("the files were run only apart: %v", own.Results.Runs)
	}
	applyPatch(t, dir, own)
	if out, err := python(dir, "-m", "pytest"); err != nil {
		t.Error(out)
	}
}

func TestAFileThatCannotBeLoadedBesideTheRepositorysTestsIsNotOffered(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	usePackages(t)
	own := runOnCode(t, gittest.New(t, `-- requirements.txt --
-- prices.py --
def padded(n: int) -> int:
    return n + 4
-- test_first.py --
import sys
sys.modules["prices"] = None
def test_nothing():
    assert sys
`), runs.Args{}).Packages[0]
	if own.Patch != nil || !strings.Contains(fmt.Sprint(own.Results.Gaps), "test_prices_fleetproof.py beside the other tests") {
		t.Errorf("gaps %v, and the patch\n%s", own.Results.Gaps, own.Patch)
	}
}

func TestPythonFunctionsGetFilesVariablesAndOtherPackagesClasses(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	usePackages(t)
	dir := repositoryFrom(t, "testdata/python_services/surroundings.txtar")
	own := runOnCode(t, dir, runs.Args{}).Packages[0]
	wantFindings(t, own, runs.ClassDefect)
	wantInPatch(t, own, "tmp_path", "monkeypatch", "REGION", "Version(", `"too short"`, "_tidy(", "roll(sides, seed=seed)")
	if strings.Contains(string(own.Patch), "started") {
		t.Errorf("a test starts a program:\n%s", own.Patch)
	}
	applyPatch(t, dir, own)
	t.Setenv("REGION", "elsewhere")
	if out, err := pytestIn(t, dir); err != nil {
		t.Error(out)
	}
}
