package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// sh runs commands in a folder of the estate, as a person would.
func (e estate) sh(dir, script string) string {
	e.Helper()
	cmd := exec.CommandContext(e.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = e.path(dir), []string{"PATH=" + os.Getenv("PATH"), "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		e.Fatalf("%s: %v: %s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

const cart = "repositories/cart"

// addCart commits a module, and gives it a bare remote under forge/.
func (e estate) addCart() {
	e.commit("cart", "go.mod", "module example.com/cart\n\ngo 1.22\n", "m.go", "package cart\n")
	e.sh(cart, "git branch -M trunk; git clone -q --bare . ../../forge/shop/cart.git; git remote add origin ../../forge/shop/cart.git")
	e.addFunctions("Double", "Triple", "Other")
}

func (e estate) addFunctions(names ...string) {
	for _, name := range names {
		e.sh(cart, fmt.Sprintf("echo 'func %s(n int) int { return n*%d + 1 }' >> m.go; git commit -qam more; git push -q origin trunk", name, len(name)))
	}
}

func TestARequestIsOpenedUpdatedMergedAndClosed(t *testing.T) {
	slow(t)
	for _, kind := range []string{"github", "gitlab"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			e := newEstate(t, "")
			e.addCart()
			e.env = []string{"FORGE_TOKEN=forge-token"}
			f := newForge(e, kind)
			settings := fmt.Sprintf("forges: [{host: %q, kind: %s, api: %q, token_env: FORGE_TOKEN}]\nrepositories: [{url: %q, budget: reduced", f.Listener.Addr(), kind,
				f.URL+map[string]string{"github": "/api/v3", "gitlab": "/api/v4"}[kind], f.URL+"/shop/cart.git")
			e.fleet(settings + "}]")
			first := folderOf(e.batch()["cart"])
			e.says(0, `would be opened, 3 tests.*\n  m_fleetproof_test.go`, "propose", "--dry-run", first)
			e.says(1, "have not been proposed", "feedback", first)
			if branches := e.sh(cart, "git ls-remote --heads origin"); len(f.ours()) > 0 || strings.Contains(branches, "fleetproof") {
				t.Fatalf("something was proposed unasked: %s", branches)
			}
			e.says(0, "opened, 3 tests, https://forge.example/pull/101", "propose", first)
			e.says(0, "left alone, this run has been proposed", "propose", first)
			e.says(0, "still open", "feedback", first)
			request := f.ours()[0]
			tip := func() string { return e.sh(cart, "git ls-remote origin "+request.branch) }
			e.matches(request.base+" "+request.title+" "+request.body, "(?s)^trunk Add 3 generated tests for example.com/cart .*`TestDouble`")

			e.fleet(settings + ", propose: true}]")
			was := tip()
			e.sh(cart, "echo '// Lines move.' | cat - m.go > n; mv n m.go; git commit -qam comment; git push -q origin trunk")
			if e.says(0, "left alone, the run kills nothing that the open request does not", "batch"); tip() != was {
				t.Error("the branch moved for nothing")
			}
			e.addFunctions("Fourth")
			e.says(0, "cart, repository: updated, 4 tests", "batch")
			e.matches(request.title, "Add 4 ")

			e.sh(cart, "git fetch -q; git checkout -q "+request.branch+"; sed -i -e '/^func TestTriple/,/^}/d' -e '/^func TestOther/a t.Parallel()' m_fleetproof_test.go;"+
				"git commit -qa --amend --no-edit; git push -qf origin HEAD; git checkout -q trunk")
			was = tip()
			e.addFunctions("Fifth")
			if e.says(0, "left alone, a person has committed", "batch"); tip() != was || len(f.ours()) != 1 {
				t.Fatal("a person's commit was overwritten, or there is a second request")
			}

			request.commit, request.closed = e.sh(cart, "git merge -q --squash "+request.branch+" >/dev/null 2>&1; git commit -qm tests; git push -q origin trunk; git rev-parse HEAD"), true
			e.says(0, "(?s)merged, 2 accepted, 1 edited, 1 rejected.*opened, 1 test, https://forge.example/pull/102", "batch")
			e.says(0, "merged, 2 accepted, 1 edited, 1 rejected", "feedback", first)
			if body := f.ours()[1].body; !strings.Contains(body, "TestFifth") || strings.Contains(body, "TestTriple") {
				t.Errorf("the second request has:\n%s", body)
			}
			f.ours()[1].closed = true
			e.says(0, "(?s)closed, 0 accepted, 0 edited, 1 rejected", "batch")
			if e.verified("out/runs"); len(f.ours()) != 2 {
				t.Error("a rejected test was offered again")
			}
			e.matches(e.read("out/site/index.html"), `(?s)60% \(2 accepted, 1 edited, 2 rejected\).*by the day of their decision`)
		})
	}
}

func TestWithoutAForgeABranchIsPushedAndReadByItsContent(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addCart()
	run := folderOf(e.batch()["cart"])
	e.says(1, "not signed by your own key", "propose", run, "--signing-key", "other.key")
	e.says(0, "pushed, 3 tests, fleetproof/cart/", "propose", run)
	e.matches(e.sh(cart, "git status --short --branch; git branch"), `^## trunk\n\* trunk$`)
	e.says(0, "still open", "feedback", run)
	e.sh(cart, "git fetch -q; git merge -q $(git branch -r --list '*fleetproof*'); git mv m_fleetproof_test.go moved_test.go; git commit -qm move; git push -q origin trunk")
	e.says(0, "merged, 3 accepted, 0 edited, 0 rejected", "feedback", run)
	e.says(0, `(?s)feedback/repository: signature valid.*trusted`, "verify", run, "--key", "signing.pub")
	records := e.read(run + "/feedback/repository/udlm/test-evidence.yaml")
	head := regexp.MustCompile(`previous: (\S+)`).FindStringSubmatch(records)[1]
	if strings.Count(records, "state: Requested") != 3 || strings.Count(records, "state: Realized") != 3 || !strings.Contains(e.read(run+"/attest/example.com/cart/udlm/test-evidence.yaml"), "head: "+head) {
		t.Errorf("the records do not carry on the run's:\n%s", records)
	}

	e.addFunctions("Fourth")
	e.sh(cart, "git commit -q --allow-empty -m private")
	next := folderOf(e.batch()["cart"])
	e.says(1, "is not on the remote's branch trunk", "propose", next)
	e.exits(0, "prune", "--older-than", "0")
	must(t, conform(e.path("out/runs")))
	e.says(0, "trusted", "verify", run, "--key", "signing.pub")
	e.sh(".", "cp -r "+run+"/feedback "+next)
	e.says(1, "attest/statement.json differs", "verify", next)
	e.sh(run, "sed -i s/accepted/rejected/ feedback/repository/acceptance.json")
	e.says(1, "acceptance.json differs", "verify", run)
}

func TestTestsPastTheLimitOfARequestFollowOnceItHasEnded(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addCart()
	e.fleet(fmt.Sprintf("repositories: [{url: %q, budget: reduced, propose: true, max_request_lines: 50}]", e.path(cart)))
	e.says(0, "pushed, 2 tests", "batch")
	run := folderOf(e.batch()["cart"])
	e.sh(cart, "git fetch -q; git merge -q $(git branch -r --list '*fleetproof*'); git push -q origin trunk")
	e.matches(e.sh(cart, "cat m_fleetproof_test.go | wc -l"), `^[234]\d$`)
	e.says(0, "(?s)merged, 2 accepted.*pushed, 1 test", "batch")
	e.matches(e.sh(".", "cat "+run+"/../*/packet/example.com/cart/pull-request.md"),
		"(?s)has 2 of the patch's 3 tests.*catches this edit of `m.go:\\d`.*```diff\n- func .*\n\\+ func ")
}

func TestTrustSurvivesARotation(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addNPM("web")
	old := folderOf(e.batch()["web"])
	e.sh(".", "mv signing.pub old.pub; openssl ecparam -genkey -name prime256v1 -noout -out signing.key; openssl ec -in signing.key -pubout -out new.pub 2>/dev/null")
	signers := "signers: [{name: Retired, key: old.pub, until: %s}, {name: Security, key: new.pub}]"
	e.fleet(fmt.Sprintf(signers, time.Now().UTC().Format(time.DateOnly)))
	quiet := e.batch()["web"]
	if e.says(0, "signed by Retired, a signer that you trust", "verify", old, "-f", "fleet.yaml"); !quiet.Carried {
		t.Error("the run under the old key was not carried")
	}
	e.says(0, "signed by Security", "verify", folderOf(quiet), "-f", "fleet.yaml")
	e.fleet(fmt.Sprintf(signers, "2020-01-01"))
	e.says(1, "not signed by a trusted signer", "verify", old, "-f", "fleet.yaml")
	e.fleet(fmt.Sprintf(signers, "yesterday"))
	e.says(2, "line 1: .*is not a day", "verify", old, "-f", "fleet.yaml")
}
