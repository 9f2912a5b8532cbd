package harness_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/openvex/go-vex/pkg/vex"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

const (
	npmLock   = "-- web/package-lock.json --\n\ufeff" + `{"lockfileVersion": 3, "packages": {"node_modules/left-pad": {"version": "1.3.0"}}}` + "\n"
	cargoLock = "-- Cargo.lock --\n[[package]]\nname = \"time\"\nversion = \"0.1.43\"\nsource = \"registry+crates.io\"\n"
	pom       = `-- pom.xml --
<project><groupId>a</groupId><artifactId>b</artifactId><version>1</version><dependencies><dependency>
<groupId>org.example</groupId><artifactId>log</artifactId><version>2.14.1</version></dependency></dependencies></project>
`
	unlocked  = "-- ui/package.json --\n" + `{"dependencies": {"view": "^1"}}` + "\n"
	ignoreAll = "-- web/osv-scanner.toml --\n[[PackageOverrides]]\nignore = true\n"
)

func TestAnEcosystemWithNoAdapterGetsItsAdvisoriesAndAStatedGap(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	t.Setenv("MAVEN_ARGS", "--offline")
	h := newHarness(t)
	for _, c := range []struct {
		files, dir, language, exposure string
		warnings                       []string
	}{
		{npmLock + ignoreAll + "-- web/a/package.json --\n{}\n", "", "javascript", "1 open advisory", []string{"tests for javascript"}},
		{cargoLock, "", "rust", "1 open advisory", []string{"tests for rust"}},
		{pom, "", "java", "at least 1 open advisory", []string{"tests for java", "org.example:log"}},
		{"-- package.json --\n{}\n", "", "javascript", "no open advisories", []string{"tests for javascript"}},
		{unlocked, "", "javascript", "advisories unknown", []string{"nothing to look up", "tests for javascript", "no lock file"}},
		{goMod + function + unlocked, "", "go", "advisories unknown", []string{"ui/package.json: it has no lock file"}},
		{"-- Cargo.lock --\n[[package]]\nname = \"time\"\nversion = \"0.1.43\"\n", "", "rust", "no open advisories", []string{"tests for rust"}},
		{npmLock + "-- .tools/build.sbt --\n", "", "scala", "at least 1 open advisory", []string{"tests for scala", "tests for javascript", "cannot read sbt"}},
		{npmLock + "-- web/node_modules/a/package.json --\n{\n-- testdata/yarn.lock --\n", "", "javascript", "1 open advisory", []string{"tests for javascript"}},
		{npmLock + "-- lambda/node_modules/a/package.json --\n{}\n", "", "javascript", "at least 1 open advisory", []string{"tests for javascript", "installed packages"}},
		{npmLock + "-- vendor/ui/yarn.lock --\n", "", "javascript", "at least 1 open advisory", []string{"tests for javascript", "vendor/ui/yarn.lock"}},
		{cargoLock + "-- web/package-lock.json --\n{\n", "", "rust", "at least 1 open advisory", []string{"tests for rust", "tests for javascript", "web/package-lock.json"}},
		{cargoLock + "-- Gemfile.lock --\nGEM\n  specs:\n    rake (1.0)\n", "", "rust", "at least 1 open advisory", []string{"tests for rust", "tests for ruby", "--ecosystem RubyGems"}},
		{goMod + function + npmLock + "-- docs/requirements.txt --\n", "", "go", "1 open advisory, 1 cleared", []string{"tests for javascript"}},
		{goMod + function + npmLock, "web", "javascript", "1 open advisory", []string{"tests for javascript"}},
	} {
		run := runOn(t, h, gittest.New(t, c.files), seedtest.Seed(t), runs.Args{Dir: c.dir, Target: runs.TargetDependencies})
		summary, warnings := report.Summarize(run), report.Warnings(run)
		if summary.Status != runs.Finished || run.Record.Ecosystem != c.language || summary.Exposure.String() != c.exposure || !slices.EqualFunc(warnings, c.warnings, strings.Contains) {
			t.Errorf("%.30q gives a run of %s that is %s %q, with %s and %q", c.files, run.Record.Ecosystem, summary.Status, run.Record.Error, summary, warnings)
		}
	}
}

func TestWhatTheCommitLacksMakesTheCountPartial(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	dir := gittest.New(t, npmLock)
	latin1 := filepath.Join(dir, "caf\xe9")
	must(t, os.Mkdir(latin1, 0o700), os.WriteFile(latin1+"/Cargo.lock", []byte(strings.SplitN(cargoLock, "\n", 2)[1]), 0o600), os.Symlink("../elsewhere", dir+"/yarn.lock"))
	gittest.Git(t, dir, "clone", "--quiet", gittest.New(t, function), "engine")
	gittest.Commit(t, dir)
	run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{})
	want := []runs.DependencyFile{
		{Path: "caf%E9/Cargo.lock", Ecosystem: "crates.io", Read: runs.ReadWhole, Packages: 1},
		{Path: "engine", Read: runs.NotRead, Cause: "it is a submodule, whose files and dependencies are not in this commit"},
		{Path: "web/package-lock.json", Ecosystem: "npm", Read: runs.ReadWhole, Packages: 1},
		{Path: "yarn.lock", Read: runs.NotRead, Cause: "it is a link to nothing in the repository"},
	}
	if run.Status() != runs.Finished || !slices.Equal(run.Worklist.Files, want) {
		t.Fatalf("the run is %s %q, with %+v", run.Status(), run.Record.Error, run.Worklist)
	}
	if outcome := report.Outcome(run).String(); !strings.Contains(outcome, "at least 2 open advisories. The count is partial. For engine: it is a submodule") {
		t.Errorf("the outcome is %q", outcome)
	}
}

func TestTheSBOMClaimsOnlyTheEdgesThatAreKnown(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	const linked = "-- package-lock.json --\n" + `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"a": "1"}},
		"node_modules/a": {"version": "1.0.0", "dependencies": {"left-pad": "1"}}, "node_modules/left-pad": {"version": "1.3.0"}}}` + "\n"
	const edges = "pkg:npm/a@1.0.0 [pkg:npm/left-pad@1.3.0], pkg:npm/left-pad@1.3.0 [], "
	h := newHarness(t)
	for files, want := range map[string]string{
		linked:            edges + "repository [pkg:npm/a@1.0.0], complete, complete",
		linked + unlocked: edges + "repository [pkg:npm/a@1.0.0], incomplete, incomplete",
		"-- gradle.lockfile --\norg.example:log:2.14.1=compile\n": "repository [pkg:maven/org.example/log@2.14.1], unknown, complete",
	} {
		run := runOn(t, h, gittest.New(t, files), seedtest.Seed(t), runs.Args{})
		content, err := os.ReadFile(filepath.Join(run.Dir, runs.SBOMFile))
		var bom cdx.BOM
		must(t, err, json.Unmarshal(content, &bom))
		var got []string
		for _, d := range *bom.Dependencies {
			got = append(got, fmt.Sprint(d.Ref, " ", *cmp.Or(d.Dependencies, &[]string{})))
		}
		for _, c := range *bom.Compositions {
			got = append(got, string(c.Aggregate))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q\nwant %s", got, want)
		}
		drafts, err := vex.Load(filepath.Join(run.Dir, run.Packages[0].Path(runs.VEXFile)))
		must(t, err)
		if statement := drafts.Statements[0]; !statement.MatchesProduct(bom.Metadata.Component.PackageURL, run.Packages[0].PURL) {
			t.Errorf("%+v is not about the SBOM's %+v", statement, bom.Metadata.Component)
		}
		// Trivy and Grype ask with the component's own package URL.
		forScanners, err := vex.Load(filepath.Join(run.Dir, runs.ScannerVEXFile))
		must(t, err)
		if !slices.ContainsFunc(*bom.Components, func(c cdx.Component) bool {
			return len(forScanners.Matches(run.Lookup.Advisories[0].ID, c.PackageURL, nil)) == 1
		}) {
			t.Errorf("%+v matches no component", forScanners.Statements)
		}
	}
}
