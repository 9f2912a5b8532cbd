package harness_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

const (
	npmLock   = "-- web/package-lock.json --\n\ufeff" + `{"lockfileVersion": 3, "packages": {"node_modules/left-pad": {"version": "1.3.0"}}}` + "\n"
	cargoLock = "-- Cargo.lock --\n[[package]]\nname = \"time\"\nversion = \"0.1.43\"\n"
	pom       = `-- pom.xml --
<project><groupId>a</groupId><artifactId>b</artifactId><version>1</version><dependencies><dependency>
<groupId>org.example</groupId><artifactId>log</artifactId><version>2.14.1</version></dependency></dependencies></project>
`
	ignoreAll = "-- web/osv-scanner.toml --\n[[PackageOverrides]]\nignore = true\n"
)

func TestAnEcosystemWithNoAdapterGetsItsAdvisoriesAndAStatedGap(t *testing.T) {
	h := newHarness(t)
	for _, c := range []struct {
		files, dir, language, exposure string
		warnings                       []string
	}{
		{npmLock + ignoreAll + "-- web/a/package.json --\n", "", "javascript", "1 open advisory", []string{"tests for javascript"}},
		{cargoLock, "", "rust", "1 open advisory", []string{"tests for rust"}},
		{pom, "", "java", "at least 1 open advisory", []string{"tests for java", "only direct dependencies"}},
		{"-- package.json --\n{}\n", "", "javascript", "advisories unknown", []string{"nothing to look up", "tests for javascript", "no lock file"}},
		{cargoLock + "-- web/package-lock.json --\n{\n", "", "rust", "at least 1 open advisory", []string{"tests for rust", "tests for javascript", "web/package-lock.json"}},
		{cargoLock + "-- Gemfile.lock --\nGEM\n  specs:\n    rake (1.0)\n", "", "rust", "at least 1 open advisory", []string{"tests for rust", "tests for ruby", "--ecosystem RubyGems"}},
		{goMod + function + npmLock + "-- docs/requirements.txt --\n", "", "go", "2 open advisories", []string{"tests for javascript"}},
		{goMod + function + npmLock, "web", "javascript", "1 open advisory", []string{"tests for javascript"}},
	} {
		run := runOn(t, h, gittest.New(t, c.files), seedtest.Seed(t), runs.Args{Dir: c.dir, Target: runs.TargetDependencies})
		summary, warnings := report.Summarize(run), report.Warnings(run)
		if summary.Status != runs.Finished || run.Record.Ecosystem != c.language || summary.Exposure.String() != c.exposure || !slices.EqualFunc(warnings, c.warnings, strings.Contains) {
			t.Errorf("%.30q gives a run of %s that is %s %q, with %s and %q", c.files, run.Record.Ecosystem, summary.Status, run.Record.Error, summary, warnings)
		}
	}
}
