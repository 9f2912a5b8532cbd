package harness_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// standing gives, by advisory, its draft status and the tests that are cited with their verdicts.
func standing(p *runs.Package) map[string]string {
	all := map[string]string{}
	for _, statement := range p.VEX.Statements {
		id := statement.Vulnerability.Name
		all[id] = statement.Status
		for _, test := range cmp.Or(p.Attempt(id), &runs.Attempt{}).Tests {
			if test.Cited() {
				all[id] += ", " + test.Name + " " + test.Verdict
			}
		}
	}
	return all
}

func checkStanding(t *testing.T, run *runs.Run, p *runs.Package, want map[string]string) {
	t.Helper()
	if got := standing(p); !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q\n%+v", got, want, p.Proofs.Attempts)
	}
	for _, goal := range report.Assess(run, evidence.Verify(run, nil)).Goals {
		if goal.Verdict == runs.NotMeasured || goal.Verdict != runs.Met && slices.Contains([]string{"G3", "G5", "G7", "G8", "G10"}, goal.ID) {
			t.Errorf("%s is %s: %s", goal.ID, goal.Verdict, goal.Measurement)
		}
	}
}

func hasFinding(p *runs.Package, class, pattern string) bool {
	return slices.ContainsFunc(p.Triage.Findings, func(f runs.Finding) bool {
		return f.Class == class && regexp.MustCompile(pattern).MatchString(f.Summary+" "+strings.Join(f.Reproducers, " "))
	})
}

func TestGoUpgradeIsProvedAndDowngradeIsExposure(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	lib, s := serveModule(t, "testdata/go-library.txtar"), seedtest.Seed(t)
	h, records := harnessWith(t, "Go", record("GO-PARSE", "", "Go", lib, "1.2.0", "Parse"), record("GO-INITIAL", "", "Go", lib, "1.2.0", "Initial"),
		record("GO-CLAMP", "", "Go", lib, "1.2.0", "Clamp"), record("GO-OPEN", "", "Go", lib, "", "Format"))
	dir := gittest.New(t, "-- go.mod --\nmodule example.com/app\ngo 1.22\n-- app.go --\npackage app\nimport \""+lib+"\"\nfunc Show(s string) string { n, _ := lib.Parse(s); return lib.Format(n) }\n")
	require(t, dir, lib, "v1.0.0")
	require(t, dir, lib, "v1.3.0")

	run := runOn(t, h, dir, s, runs.Args{Base: "HEAD~1", Target: runs.TargetDependencies})
	p := packageOf(t, run, lib)
	checkStanding(t, run, p, map[string]string{
		"GO-PARSE": "fixed, TestParseRefuses " + runs.VerdictFixPinned, "GO-INITIAL": "fixed, Initial " + runs.VerdictFixPinned,
		"GO-CLAMP": "under_investigation", "GO-OPEN": "affected",
	})
	verdicts := map[string]string{}
	for _, test := range p.Attempt("GO-CLAMP").Tests {
		verdicts[test.Name], _, _ = strings.Cut(test.Verdict, ":")
	}
	if want := (map[string]string{
		"TestFailsOnBoth": runs.VerdictBlocked, "TestDoesNotCompile": runs.VerdictDidNotCompile, "TestSkips": runs.VerdictInconclusive,
		"TestParseEmpty": runs.VerdictChanged, "TestParseRefuses": runs.VerdictChanged, "TestFormatLost": runs.VerdictChanged,
	}); !maps.Equal(verdicts, want) || p.Attempt("GO-CLAMP").Unchanged != 1 {
		t.Errorf("the verdicts are %q", verdicts)
	}
	if !hasFinding(p, runs.ClassBehaviour, `"lost", where v1.0.0 gave .*"404".*Format\(404\)`) || len(p.Accepted()) == 0 {
		t.Errorf("the change in a function that the code calls is not shown, or has no test: %+v", p.Triage)
	}
	if want := []runs.APIBreak{{Symbol: lib + ".Retired", Change: "was removed"}}; !slices.Equal(p.Usage.Diff.Breaking, want) || len(p.Usage.CallSites) != 2 || p.Facts.Risk.Budget.Level != runs.BudgetFull {
		t.Errorf("the analysis is %+v, %+v", p.Usage.Diff, p.Facts.Risk)
	}
	checkSchemas(t, run, p)
	checkOverlay(t, run, filepath.Dir(records), lib)
	replay, err := h.Replay(t.Context(), run, dir, t.TempDir(), nil)
	must(t, err)
	if differences := report.Compare(run, replay).Differences; len(differences) > 0 || packageOf(t, replay, lib).Attempt("GO-PARSE").RunID != replay.Record.RunID {
		t.Errorf("the replay took a stored proof, or differs: %q", differences)
	}

	down := runOn(t, h, dir, s, runs.Args{Head: "HEAD~1", Base: "HEAD", Target: runs.TargetDependencies, Budget: runs.BudgetReduced})
	exposed := map[string]string{
		"GO-PARSE": "affected, TestParseRefuses " + runs.VerdictExposure, "GO-INITIAL": "not_affected",
		"GO-CLAMP": "not_affected", "GO-OPEN": "affected",
	}
	if checkStanding(t, down, packageOf(t, down, lib), exposed); !hasFinding(packageOf(t, down, lib), runs.ClassSecurity, "downgrade .* brings back GO-PARSE") {
		t.Error("the downgrade is no finding")
	}
	rescan := runOn(t, h, dir, s, runs.Args{Head: "HEAD~1", Target: runs.TargetDependencies})
	if checkStanding(t, rescan, packageOf(t, rescan, lib), exposed); packageOf(t, rescan, lib).Attempt("GO-PARSE").RunID != down.Record.RunID {
		t.Error("the proof was made again")
	}
}

// checkOverlay proposes a run that has tests only for a dependency.
func checkOverlay(t *testing.T, run *runs.Run, keys, lib string) {
	t.Helper()
	overlay := t.TempDir()
	gittest.Git(t, gittest.New(t, "-- README --\n"), "clone", "--bare", ".", overlay)
	desk, err := harness.OpenDesk(configIn(keys), nil)
	must(t, err)
	outcomes, err := desk.Propose(t.Context(), run, harness.Places{Repository: "not needed", Overlay: overlay}, false)
	must(t, err)
	if want := path.Join(run.Record.Repository, lib, "v1.3.0/lib_fleetproof_test.go"); len(outcomes) != 1 || !strings.Contains(gittest.Git(t, overlay, "ls-tree", "-r", outcomes[0].Branch), want) {
		t.Errorf("the overlay lacks %s: %+v", want, outcomes)
	}
}

const gateUser = "-- app/__init__.py --\nimport gate\n\ndef show(n: int) -> str:\n    return gate.label(n)\n-- requirements.txt --\ngate==1.0\n"

func TestPythonProofsNeedACitationOrTheFixCommit(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	serveProject(t, usePackages(t), "testdata/python-library.txtar", "gate")
	var records []string
	for n := 1; n <= 4; n++ {
		records = append(records, record(fmt.Sprint("PYSEC-", n), fmt.Sprint("CVE-2099-000", n), "PyPI", "gate", "1.1"))
	}
	h, fixes := harnessWith(t, "PyPI", records...)
	patch := releasesIn(t, "testdata/python-library.txtar", "")["PYSEC-3.patch"][""].Data
	dir := gittest.New(t, gateUser)
	must(t, os.WriteFile(fixes+"/CVE-2099-0003.patch", patch, 0o600), os.WriteFile(dir+"/requirements.txt", []byte("gate==1.1\n"), 0o600))
	gittest.Commit(t, dir)

	run := runOn(t, h, dir, seedtest.Seed(t), runs.Args{Base: "HEAD~1", Target: runs.TargetDependencies})
	p := packageOf(t, run, "gate")
	checkStanding(t, run, p, map[string]string{
		"PYSEC-1": "fixed, test_root " + runs.VerdictFixPinned, "PYSEC-2": "fixed, TestUnpack.test_bounded " + runs.VerdictFixPinned,
		"PYSEC-3": "fixed, test_strip_keeps_to_the_folder " + runs.VerdictFixPinned, "PYSEC-4": "under_investigation",
	})
	if !hasFinding(p, runs.ClassBehaviour, `lost.*label\(404\)`) || !slices.Equal(p.Attempt("PYSEC-2").Borrowed, []string{"gate.MOST"}) {
		t.Errorf("the findings are %+v, and %q was lent", p.Triage.Findings, p.Attempt("PYSEC-2").Borrowed)
	}
}

func TestMaliciousPackageIsNotRun(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	serveProject(t, usePackages(t), "testdata/python-library.txtar", "gate")
	h, _ := harnessWith(t, "PyPI", record("MAL-1", "", "PyPI", "gate", "1.1"))
	run := runOn(t, h, gittest.New(t, gateUser), seedtest.Seed(t), runs.Args{Target: runs.TargetCode})
	if p := packageOf(t, run, "gate"); !hasFinding(p, runs.ClassSuspicious, "MAL-1") || p.Attempt("MAL-1").Sandbox != nil || len(run.Sandboxes) > 0 {
		t.Errorf("the findings are %+v, and these sandboxes started: %v", p.Triage.Findings, slices.Collect(maps.Keys(run.Sandboxes)))
	}
}

// checkSchemas takes CycloneDX's from its Go module. No package has OpenVEX's, so $OPENVEX_SCHEMA names it.
func checkSchemas(t *testing.T, run *runs.Run, p *runs.Package) {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	load := func(file string) any {
		content, err := os.ReadFile(file)
		document, parseErr := jsonschema.UnmarshalJSON(bytes.NewReader(content))
		must(t, err, parseErr)
		return document
	}
	check := func(schemaFile, file string) {
		must(t, compiler.AddResource(schemaFile, load(schemaFile)))
		schema, err := compiler.Compile(schemaFile)
		must(t, err)
		must(t, schema.Validate(load(filepath.Join(run.Dir, file))))
	}
	for name, file := range map[string]string{"spdx.schema.json": "spdx.schema.json", "jsf-0.82.schema.json": "jsf-0.82.schemax.json"} {
		must(t, compiler.AddResource("http://cyclonedx.org/schema/"+name, load(cycloneDX+"/schema/"+file)))
	}
	check(cycloneDX+"/schema/bom-1.6.schema.json", runs.SBOMFile)
	if schema := os.Getenv("OPENVEX_SCHEMA"); schema != "" {
		check(schema, p.Path(runs.VEXFile))
	}
}

// Found before any test points the go command elsewhere.
var cycloneDX = func() string {
	dir, _ := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go").Output() // reading from it fails the test
	return strings.TrimSpace(string(dir))
}()
