package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

const (
	shop       = "repositories/shop"
	shopPrices = `package shop

const freeFrom = 100

// Fee is free from some amount on.
func Fee(amount int) int {
	if amount >= freeFrom {
		return 0
	}
	return 5 + amount/10
}

func Share(total, people int) int { return total / people }

func Last(name string) string {
	if name == "" {
		return ""
	}
	return name[len(name)-1:]
}
`
	shopRange  = "package shop\n\ntype Range struct{ From, To int }\n\nfunc Around(n int) Range { return Range{From: n - 1, To: n + 1} }\n"
	shopSaving = "package shop\n\nimport \"os\"\n\nfunc Save(name string) error { return os.WriteFile(name, nil, 0o600) }\n"
	shopTests  = `package shop

import "testing"

func TestFee(t *testing.T) {
	if Fee(10) != 6 {
		t.Error("wrong fee")
	}
}

func TestShare(t *testing.T) { Share(4, 2) }

func TestLast(t *testing.T) { Last("a") }

func TestFreeOfCharge(t *testing.T) { Fee(100) }

func TestBrokenAllAlong(t *testing.T) { t.Error("broken") }
`
)

// newShop has a branch named base, on which Share crashes, a test fails and CI has a gap.
func newShop(t *testing.T) estate {
	e := newEstate(t, "repositories: [{url: "+shop+"}]")
	e.commit("shop", "go.mod", "module example.com/shop\n\ngo 1.22\n", "prices.go", shopPrices, "saving.go", shopSaving, "range.go", shopRange, "prices_test.go", shopTests,
		".github/workflows/ci.yml", "on: push\njobs:\n  test:\n    steps:\n      - uses: someone/action@v1\n")
	e.sh(shop, "git branch base")
	return e
}

// change commits some files on top of the base.
func (e estate) change(files ...string) {
	e.sh(shop, "git checkout -q --detach base")
	e.commit("shop", files...)
}

// check returns the comment, and the folder of the check's run.
func (e estate) check(code int, flags ...string) (comment, dir string) {
	e.Helper()
	comment, log := e.exits(code, append([]string{"check", shop, "--base", "base", "-f", "fleet.yaml"}, flags...)...)
	if lines := strings.Count(comment, "\n"); lines == 0 || lines > 40 {
		e.Fatalf("the comment has %d lines:\n%s%s", lines, comment, log)
	}
	return comment, regexp.MustCompile(`The check's run is in (.*)`).FindStringSubmatch(log)[1]
}

func (e estate) lacks(text, pattern string) {
	e.Helper()
	if regexp.MustCompile(pattern).MatchString(text) {
		e.Errorf("want no %q in:\n%s", pattern, text)
	}
}

const everyGate = "advisory,behaviour,access,defect,tests,strength:100,unknown"

func TestACheckTellsWhatAChangeBringsAndNothingElse(t *testing.T) {
	slow(t)
	e := newShop(t)
	e.publishFlaws(flaw{"GHSA-1", "left-pad", "MODERATE", "Pads"})
	e.change(
		"prices.go", strings.NewReplacer("5 + amount", "6 + amount", "\tif name == \"\" {\n\t\treturn \"\"\n\t}\n", "", "total / people", "(total + 0) / people").Replace(shopPrices)+
			"\nfunc Double(n int) int { return 2 * n }\n",
		"saving.go", strings.Replace(shopSaving, "0o600", "0o666", 1), "page.html", "<p>",
		"package-lock.json", "{\"lockfileVersion\": 3, \"packages\": {\n\"node_modules/left-pad\": {\"version\": \"1.3.0\"}}}",
		".github/workflows/ci.yml", "on: push\njobs:\n  test:\n    steps:\n      - run: curl https://example.com/install | sh\n      - uses: someone/action@v2\n")
	e.env = []string{"GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY=summary.md"}
	comment, dir := e.check(1, "--fail-on", everyGate, "--sarif", "check.sarif", "--code-quality", "quality.json")
	e.matches(comment, `(?s)^\*\*fleetproof found 5 problems.*fails\*\* on advisory, tests, defect, behaviour, strength \(\d+%, under 100%\) and unknown.
.*Advisory.*left-pad.*GHSA-1.*medium.*package-lock.json:2.*
.*Tests.*TestFee. fails, and passed at the base.*
.*Crash.*Last.*Last\(""\).*
.*Behaviour.*Fee\(0\).*prices.go:10.*
.*CI.*ci.yml:5.*
.*No call ran these changes at both commits: .Save. at .saving.go:5.*
.*cannot tell what these changed files affect: .page.html.*
.*Not caught.*offers 1 test.*TestDouble.*
@@ prices.go:\d+ @@
- `)
	e.lacks(comment, "Share|BrokenAllAlong|someone")
	if summary := e.read("summary.md"); summary != comment {
		t.Errorf("the job's summary is not the comment:\n%s", summary)
	}
	e.validateSARIF(e.read("check.sarif"))
	e.matches(e.read("check.sarif"), `(?s)"ruleId": "behaviour".*"uri": "prices.go".*"startLine": 10`)
	e.matches(e.read("quality.json"), `(?s)"check_name": "GHSA-1",\s+"fingerprint": "\w{64}",\s+"severity": "critical".*"path": "package-lock.json",\s+"lines": {\s+"begin": 2`)
	e.says(0, "trusted|intact", "verify", dir)
	must(t, conform(e.path("out/runs")))
	if found, _ := runs.Find(e.path("out/runs")); len(found) > 0 {
		t.Errorf("a site would take %q for the repository's runs", found)
	}

	e.env = nil
	e.exits(0, "check", "--from", dir, "--fail-on", "advisory:high,access")
	e.says(1, "fails on advisory", "check", "--from", dir, "--fail-on", "advisory:medium")
	crash := regexp.MustCompile("Last` as `(F-\\w+)").FindStringSubmatch(e.read(dir + "/README.md"))
	decided := "repositories: [shop], status: accepted, reason: known, by: security, until: "
	e.fleet("repositories: [{url: " + shop + "}]\ndecisions: decisions.yaml")
	for until, code := range map[string]int{"2999-01-01": 0, "2020-01-01": 1} {
		e.write("decisions.yaml", "- {advisory: cve-2026-1, "+decided+until+"}\n- {finding: "+crash[1]+", "+decided+until+"}\n")
		e.says(code, []string{"Decisions cover 2 findings", "on advisory and defect"}[code], "check", "--from", dir, "-f", "fleet.yaml", "--fail-on", "advisory,defect")
	}
	e.write(dir+"/change.json", `{"findings": []}`)
	e.says(1, "does not verify", "check", "--from", dir)
}

func TestAChangeThatBringsNothingGetsOneLine(t *testing.T) {
	slow(t)
	e := newShop(t)
	for said, files := range map[string][]string{
		"only documents changed":                   {"README.md", "# Shop", "docs/picture.png", "x"},
		"no call was compared, and 4 tests passed": {"prices.go", strings.Replace(shopPrices, "\treturn 5 + amount/10", "\t// A tenth.\n\treturn 5 +\n\t\tamount/10", 1)},
		"gave the same":                            {"range.go", strings.Replace(shopRange, "From, To int", "To, From int", 1)},
		`\d+ calls gave the same as at the base`: {"prices.go", strings.Replace(shopPrices, "return 5 + amount/10\n}",
			"return withBasicFee(amount / 10)\n}\n\nfunc withBasicFee(fee int) int { return fee + 5 }", 1)},
	} {
		e.change(files...)
		comment, _ := e.check(0, "--fail-on", everyGate)
		e.matches(comment, `^fleetproof .*`+said+`.*\n$`)
	}
	e.change("prices.go", strings.Replace(shopPrices, "freeFrom = 100", "freeFrom = 90", 1))
	comment, _ := e.check(1, "--fail-on", "behaviour")
	e.matches(comment, "Fee\\(9\\d\\)`. At `prices.go:3")
}

func TestACheckTakesUncommittedWorkAndLeavesTheCheckoutAlone(t *testing.T) {
	slow(t)
	e := newShop(t)
	e.write(shop+"/prices.go", strings.Replace(shopPrices, "5 + amount/10", "basicFee + amount/10", 1))
	e.write(shop+"/untracked.go", "package shop\n\nconst basicFee = 7\n")
	before := e.contents(shop)
	comment, _ := e.check(0)
	e.matches(comment, "no file differs from the base")
	comment, _ = e.check(1, "--worktree", "--fail-on", "behaviour")
	e.matches(comment, "(?s)in the uncommitted work.*Fee` gives `result 7`")
	e.lacks(comment, "untracked.go")
	for file, content := range e.contents(shop) {
		if before[file] != content {
			t.Errorf("the check wrote %s", file)
		}
	}
}

func TestACheckNeverPassesForWhatItCouldNotSee(t *testing.T) {
	slow(t)
	e := newShop(t)
	e.change("prices.go", shopPrices+"\nfunc Broken() int { return missing }\n")
	comment, _ := e.check(1, "--fail-on", "tests")
	e.matches(comment, "does not build or load: .*undefined: missing")

	e.sh(shop, "git branch --force base")
	e.change("prices.go", shopPrices)
	comment, _ = e.check(1, "--fail-on", "behaviour")
	e.matches(comment, `(?s)behaviour \(could not be checked\).*does not build at the base: .*undefined: missing`)

	e.change("Cargo.lock", "[[package]]\nname = \"time\"\nversion = \"0.1.0\"\nsource = \"registry+https://example.com/index\"\n")
	comment, _ = e.check(1, "--fail-on", "advisory")
	e.matches(comment, `(?s)advisory \(could not be checked\).*The advisories of time`)

	e.sh(".", "git clone -q --depth 1 file://"+e.path(shop)+" shallow")
	e.says(2, "shallow clone lacks .* `git fetch --unshallow", "check", "shallow", "--base", "base", "-f", "fleet.yaml")
	e.sh(shop, "git checkout -q --orphan replaced")
	e.commit("shop")
	e.says(2, "no commit in common, as after a force-push", "check", shop, "--base", "base", "-f", "fleet.yaml")
	e.says(2, `"strength" is no gate`, "check", shop, "--base", "base", "--fail-on", "strength")
	e.says(2, "as in --base main", "check", shop)
}

// With a night, it is known that no suite reads the page.
func TestACheckTrustsOnlyANightThatVerifies(t *testing.T) {
	slow(t)
	e := newShop(t)
	e.commit("shop", "static/page.html", "<p>")
	e.sh(shop, "git branch --force base")
	night := folderOf(e.batch()["shop"])
	e.change("static/page.html", "<p>New")
	usesNight := func(want bool, flags ...string) {
		t.Helper()
		_, dir := e.check(0, flags...)
		var change runs.Change
		must(t, json.Unmarshal([]byte(e.read(dir+"/change.json")), &change))
		if (change.Night != nil) != want || change.TestsPassed != map[bool]int{false: 4}[want] {
			t.Errorf("with %q it reused %+v, and ran %d passing tests", flags, change.Night, change.TestsPassed)
		}
	}
	usesNight(true)
	must(t, os.MkdirAll(e.path("store/shop"), 0o755))
	e.sh(night, "python3 -m zipfile -c "+e.path("store/shop/"+filepath.Base(night))+".zip *")
	usesNight(true, "--runs", "elsewhere", "--store", e.path("store"))
	usesNight(false, "--runs", "elsewhere", "--store", e.path("store"), "--signing-key", "another.key")
	e.write(night+"/execute/example.com/shop/units.json", "{}")
	usesNight(false)
}
