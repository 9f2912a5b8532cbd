package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

type standInComment struct {
	request      int
	author, body string // the author is a token
}

func tokenOf(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + r.Header.Get("Private-Token")
}

// On GitHub, job-token and read-token are those of Actions: a bot's, which may not ask who it is.
func (f *forgeStandIn) commentRoutes() map[string]func(http.ResponseWriter, *http.Request) any {
	if notes := "/api/v4/projects/shop%2Fcart/merge_requests/{number}/notes"; f.gitlab {
		return map[string]func(http.ResponseWriter, *http.Request) any{
			"GET /api/v4/user": f.self, "GET " + notes: f.listComments, "POST " + notes: f.writeComment, "PUT " + notes + "/{id}": f.writeComment,
		}
	}
	const issues = "/api/v3/repos/shop/cart/issues/"
	return map[string]func(http.ResponseWriter, *http.Request) any{
		"GET /api/v3/user": f.self, "GET " + issues + "{number}/comments": f.listComments,
		"POST " + issues + "{number}/comments": f.writeComment, "PATCH " + issues + "comments/{id}": f.writeComment,
	}
}

func userOf(token string) map[string]any {
	ids := map[string]int{"forge-token": 1, "job-token": 2, "read-token": 2, "stranger": 3}
	return map[string]any{"id": ids[token], "type": map[bool]string{true: "Bot", false: "User"}[ids[token] == 2]}
}

func (f *forgeStandIn) self(w http.ResponseWriter, r *http.Request) any {
	if !f.gitlab && tokenOf(r) != "forge-token" {
		w.WriteHeader(http.StatusForbidden)
		return map[string]string{"message": "Resource not accessible by integration"}
	}
	return userOf(tokenOf(r))
}

func (f *forgeStandIn) listComments(w http.ResponseWriter, r *http.Request) any {
	listed := []any{}
	for i, c := range f.comments {
		if strconv.Itoa(c.request) == r.PathValue("number") {
			listed = append(listed, map[string]any{"id": i + 1, "body": c.body, map[bool]string{false: "user", true: "author"}[f.gitlab]: userOf(c.author)})
		}
	}
	return f.page(w, r, listed)
}

func (f *forgeStandIn) writeComment(w http.ResponseWriter, r *http.Request) any {
	var sent struct{ Body string }
	if json.NewDecoder(r.Body).Decode(&sent) != nil || len(sent.Body) > map[bool]int{false: 65536, true: 1_000_000}[f.gitlab] {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return map[string]string{"message": "Body is too long"}
	}
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil {
		number, _ := strconv.Atoi(r.PathValue("number"))
		f.comments = append(f.comments, &standInComment{request: number, author: tokenOf(r)})
		id = len(f.comments)
		w.WriteHeader(http.StatusCreated)
	}
	f.comments[id-1].body = sent.Body
	return map[string]any{"id": id, "body": sent.Body}
}

// A review is a stranger's pull request, past the first page of requests and with a page of comments.
type review struct {
	estate
	forge   *forgeStandIn
	request *standInRequest
}

func newReview(t *testing.T, kind string) review {
	e := newEstate(t, "repositories: [{url: "+shop+"}]")
	e.commit("shop", "package-lock.json", `{"lockfileVersion": 3, "packages": {}}`)
	e.sh(shop, "git branch base")
	r := review{e, newForge(e, kind), &standInRequest{number: 101, fork: true}}
	r.forge.requests = append(r.forge.requests, r.request)
	for range 100 {
		r.forge.comments = append(r.forge.comments, &standInComment{101, "stranger", "Nice"})
	}
	return r
}

// push adds a package with an advisory, and a file of some name.
func (r review) push(file string) {
	r.change("package-lock.json", `{"lockfileVersion": 3, "packages": {"node_modules/left-pad": {"version": "1.3.0"}}}`, file, "x")
	r.request.head = r.sh(shop, "git rev-parse HEAD")
}

// posted returns the one comment that is not the stranger's.
func (r review) posted() string {
	r.Helper()
	var ours []string
	for _, c := range r.forge.comments {
		if c.author != "stranger" {
			ours = append(ours, c.body)
		}
	}
	if len(ours) != 1 {
		r.Fatalf("the request has the comments %q", ours)
	}
	return ours[0]
}

func TestACommentIsCreatedOnceAndThenUpdated(t *testing.T) {
	slow(t)
	for _, kind := range []string{"github", "gitlab"} {
		r := newReview(t, kind)
		r.sh(shop, "git remote add origin "+r.forge.URL+"/shop/cart.git")
		api := r.forge.URL + map[string]string{"github": "/api/v3/", "gitlab": "/api/v4"}[kind]
		post := []string{"check", shop, "--base", "base", "-f", "fleet.yaml", "--comment", "--forge", kind, "--api", api}
		as := func(token string) { r.env = []string{strings.ToUpper(kind) + "_TOKEN=" + token} }
		r.push("first.js")
		as("read-token")
		r.says(1, "(?s)GHSA-1.*the token may not comment there .status 403", post...)
		as("forge-token")
		r.says(0, "The comment is on request 101", post...)
		first := r.posted()
		r.matches(first, "(?s)GHSA-1.*first.js")

		copied := &standInComment{101, "stranger", first}
		r.forge.comments = append([]*standInComment{copied}, r.forge.comments...)
		r.push("`\n@everyone <img src=x>\n# merge.js")
		r.exits(0, post...)
		if r.matches(r.posted(), "`` ` @everyone <img src=x> # merge.js ``"); copied.body != first {
			t.Errorf("on %s, a stranger's copy of the comment was edited", kind)
		}

		second := r.posted()
		r.change("third.js", "x")
		if r.says(0, "No comment was posted: no open pull request has this commit as its head", post...); r.posted() != second {
			t.Errorf("on %s, the check of a commit that was pushed away replaced the comment", kind)
		}
	}
}

type exampleStep struct {
	Uses, Run string
	Env, With map[string]string
}

// runSteps returns the exit code of the last step that has a command. This build stands in for the one that go install would fetch.
func (r review) runSteps(dir string, steps []exampleStep, values *strings.Replacer, env ...string) (code int) {
	for _, step := range steps {
		if step.Run != "" {
			code = r.runJob(dir, step.Run, append(variables(step.Env, values.Replace), env...))
		}
	}
	return code
}

func (r review) runJob(dir, script string, env []string) int {
	cmd := exec.CommandContext(r.Context(), "bash", "-e", "-o", "pipefail", "-c", script)
	cmd.Dir = r.path(dir)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.path("home"), "FLEETPROOF_SANDBOX=bwrap", "FLEETPROOF_OSV_DB=" + r.path("osv")}, env...)
	output, _ := cmd.CombinedOutput()
	r.Logf("%s\n%s", script, output)
	return cmd.ProcessState.ExitCode()
}

func TestTheGitHubCheckRunsWithoutATokenAndCommentsFromAnotherJob(t *testing.T) {
	slow(t)
	var action struct{ Runs struct{ Steps []exampleStep } }
	var checking, commenting struct {
		Permissions map[string]string
		Jobs        map[string]struct{ Steps []exampleStep }
	}
	must(t, yaml.Unmarshal(example(t, "check-action/action.yml"), &action), yaml.Unmarshal(example(t, "github-check.yml"), &checking),
		yaml.Unmarshal(example(t, "github-comment.yml"), &commenting))
	if rights := fmt.Sprint(checking.Permissions); rights != "map[contents:read]" {
		t.Errorf("the job that runs the code has the rights %s", rights)
	}
	r := newReview(t, "github")
	for i, file := range []string{"first.js", "second.js"} {
		r.push(file)
		temporary := r.path(fmt.Sprint("runner", i))
		must(t, os.Mkdir(temporary, 0o755))
		values := strings.NewReplacer("${{ github.event.pull_request.base.sha }}", r.sh(shop, "git rev-parse base"), "${{ github.token }}", "job-token",
			"${{ github.event.pull_request.head.sha }}", r.request.head, "${{ github.event.workflow_run.head_sha }}", r.request.head,
			"${{ inputs.fail-on }}", checking.Jobs["check"].Steps[1].With["fail-on"])
		env := []string{"GITHUB_ACTIONS=true", "RUNNER_TEMP=" + temporary, "GITHUB_STEP_SUMMARY=" + temporary + "/summary",
			"GITHUB_SERVER_URL=" + r.forge.URL, "GITHUB_API_URL=" + r.forge.URL + "/api/v3", "GITHUB_REPOSITORY=shop/cart"}
		checked := r.runSteps(shop, action.Runs.Steps, values, env...)
		if commented := r.runSteps("osv", commenting.Jobs["comment"].Steps, values, env...); checked != 1 || commented != 0 {
			t.Errorf("the check exits %d, and the comment %d", checked, commented)
		}
		r.matches(r.posted(), "(?s)GHSA-1.*"+file)
		r.says(1, "of another commit", "check", "--from", temporary+"/check", "--head", strings.Repeat("a", 40))
	}
}

func TestTheGitLabCheckRunsWithoutATokenAndCommentsFromAnotherJob(t *testing.T) {
	slow(t)
	var jobs map[string]struct {
		Variables map[string]string
		Script    []string
	}
	must(t, yaml.Unmarshal(example(t, "gitlab-check.yml"), &jobs))
	r := newReview(t, "gitlab")
	r.push("first.js")
	run := func(name string, env ...string) int {
		env = append(env, "GITLAB_CI=true", "CI_PIPELINE_ID=7", "CI_PROJECT_NAME=cart", "CI_COMMIT_SHA="+r.request.head, "CI_API_V4_URL="+r.forge.URL+"/api/v4",
			"CI_MERGE_REQUEST_PROJECT_URL="+r.forge.URL+"/shop/cart", "CI_MERGE_REQUEST_DIFF_BASE_SHA="+r.sh(shop, "git rev-parse base"))
		return r.runJob(shop, strings.Join(jobs[name].Script, "\n"), append(env, variables(jobs[name].Variables, strings.TrimSpace)...))
	}
	if checked, commented := run("fleetproof-check"), run("fleetproof-comment", "GITLAB_TOKEN=forge-token"); checked != 1 || commented != 0 {
		t.Errorf("the check exits %d, and the comment %d", checked, commented)
	}
	r.matches(r.posted(), "GHSA-1")
	r.matches(r.read(shop+"/code-quality.json"), "GHSA-1")
}
