package harness_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func wantNotInPatch(t *testing.T, p *runs.Package, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if found := regexp.MustCompile(pattern).FindString(string(p.Patch)); found != "" {
			t.Errorf("the patch has %s", found)
		}
	}
}

func wantUnfair(t *testing.T, run *runs.Run, want ...string) {
	t.Helper()
	var unfair []string
	for _, crash := range run.Packages[0].Manifest.Crashes {
		if crash.Unfair != "" {
			unfair = append(unfair, crash.Symbol)
		}
	}
	if unfair = slices.Compact(unfair); !slices.Equal(unfair, want) || !strings.Contains(storyOf(t, run), "Crashes on unfair input") {
		t.Errorf("the unfair crashes are of %q, want %q and their list", unfair, want)
	}
}

func TestGoTestsAreOnesThatAMaintainerWouldMerge(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	const limit = 90
	dir := repositoryFrom(t, "testdata/mergeable_go.txtar")
	run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{Target: runs.TargetCode, MaxRequestLines: limit})
	own := run.Packages[0]
	wantInPatch(t, own, `title="Spring sale"`, `"Ada"`, `"teapot"`, "gives 0 when total is exactly 5000", "rejects '",
		"ErrUnterminated", "new(*KeyError)", "Sum[int64](", "+package shop\n")
	wantNotInPatch(t, own, `func Test(Month|Scaled)`, `"at=`, `name: +".* \(\d\)"`, `package shop_test`)
	rows := []int{own.Result("TestParse").Cases, own.Result("TestParseBytes").Cases, own.Result("TestUnmarshal").Cases}
	if slices.Sort(rows); rows[0] != 1 || rows[1] != 1 || rows[2] < 3 {
		t.Errorf("the wrappers of one parser have %v rows", rows)
	}
	wantFindings(t, own, runs.ClassDefect,
		`internal/sizes.Given panics at internal/sizes/sizes.go:5: runtime error: index out of range … command line … sizes.Given(`,
		`Initial panics at crashes.go:18: … shop.Initial("") … shop.IsVowel("")`)
	wantUnfair(t, run, "ByPrice.Less", "SmallestOf", "Explain", "Render", "internal/sizes.Unused")

	requested, patch := own.Requested()
	if lines := strings.Count(string(patch), "\n+") - strings.Count(string(patch), "\n+++"); lines > limit || len(requested) == 0 ||
		len(requested) == len(own.Accepted()) || !slices.Contains(run.Files, own.Path(runs.RequestPatchFile)) {
		t.Errorf("the request has %d lines, and %q of %q", lines, requested, own.Accepted())
	}
	applyPatch(t, dir, own)
	for _, zone := range []string{"America/New_York", "Asia/Tokyo"} {
		t.Setenv("TZ", zone)
		if out, err := goIn(t, dir, "test", "-vet=all", "-count=1", "./..."); err != nil {
			t.Errorf("in %s: %s", zone, out)
		}
	}
	if t.Failed() {
		t.Log(string(own.Patch))
	}
}

func TestPythonTestsAreOnesThatAMaintainerWouldMerge(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	usePackages(t)
	dir := repositoryFrom(t, "testdata/mergeable_python.txtar")
	run := runOnCode(t, dir, runs.Args{})
	own := run.Packages[0]
	wantInPatch(t, own, "b/tests/prices/test_prices_fleetproof.py", "'Spring Sale Today'", "'Ada'", "{'city': 'Lisbon', 'founded_year': 1999}", "total is exactly 5000", "grams is exactly 30000", "TooHeavy")
	if !regexp.MustCompile(`when (grams is exactly 30000 and )?total is exactly 5000`).Match(own.Patch) {
		t.Error("no case is named for the boundary of the total")
	}
	wantNotInPatch(t, own, `shop\.machine`, "words that may change", `\+ +"expected"`)
	wantFindings(t, own, runs.ClassDefect, `shop.prices.initial raises IndexError at shop/prices.py:26. … initial("")`)
	wantUnfair(t, run, "shop.prices.compare")
	applyPatch(t, dir, own)
	t.Setenv("TZ", "America/New_York")
	if out, err := pytestIn(t, dir); err != nil || t.Failed() {
		t.Errorf("%s\n%s", out, own.Patch)
	}
}
