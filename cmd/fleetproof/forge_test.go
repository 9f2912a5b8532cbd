package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A forgeStandIn serves real git over HTTP, and the requests of shop/cart as GitHub's REST API or GitLab's v4 documents them.
// It has a page of other people's requests, and answers every fifth call with a rate limit.
type forgeStandIn struct {
	*httptest.Server
	gitlab   bool
	mu       sync.Mutex
	requests []*standInRequest
	calls    int
	comments []*standInComment
}

type standInRequest struct {
	number                            int
	branch, base, title, body, commit string
	head                              string
	fork, closed                      bool
}

func newForge(e estate, kind string) *forgeStandIn {
	f := &forgeStandIn{gitlab: kind == "gitlab"}
	for range 100 {
		f.requests = append(f.requests, &standInRequest{number: len(f.requests) + 1, branch: "fleetproof/cart/planted", fork: true})
	}
	git, err := exec.LookPath("git")
	must(e.T, err)
	mux := http.NewServeMux()
	mux.Handle("/shop/", &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + e.path("forge"), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"}})
	collection := map[bool]string{false: "/api/v3/repos/shop/cart/pulls", true: "/api/v4/projects/shop%2Fcart/merge_requests"}[f.gitlab]
	routes := map[string]func(http.ResponseWriter, *http.Request) any{
		"GET " + collection: f.list, "POST " + collection: f.write, "GET " + collection + "/{number}": f.one,
		map[bool]string{false: "PATCH ", true: "PUT "}[f.gitlab] + collection + "/{number}": f.write,
	}
	maps.Copy(routes, f.commentRoutes())
	for pattern, serve := range routes {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			f.mu.Lock()
			defer f.mu.Unlock()
			if f.admits(w, r) {
				must(e.T, json.NewEncoder(w).Encode(serve(w, r)))
			}
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		e.Errorf("%s %s is no call that a proposal or a comment needs", r.Method, r.URL)
		http.NotFound(w, r)
	})
	f.Server = httptest.NewServer(mux)
	e.Cleanup(f.Close)
	return f
}

func (f *forgeStandIn) admits(w http.ResponseWriter, r *http.Request) bool {
	switch f.calls++; {
	case tokenOf(r) == "read-token" && r.Method != http.MethodGet:
		http.Error(w, `{"message": "Resource not accessible by integration"}`, http.StatusForbidden)
	case !slices.Contains([]string{"forge-token", "job-token", "read-token"}, tokenOf(r)):
		http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
	case !f.gitlab && r.Header.Get("X-GitHub-Api-Version") != "2022-11-28":
		http.Error(w, `{"message": "This stand-in follows one version of the API"}`, http.StatusBadRequest)
	case f.calls%5 != 0:
		return true
	case f.gitlab:
		w.Header().Set("RateLimit-Reset", fmt.Sprint(time.Now().Unix()))
		http.Error(w, "Retry later", http.StatusTooManyRequests)
	default:
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", fmt.Sprint(time.Now().Unix()))
		http.Error(w, `{"message": "API rate limit exceeded"}`, http.StatusForbidden)
	}
	return false
}

func (f *forgeStandIn) list(w http.ResponseWriter, r *http.Request) any {
	listed := []any{}
	for _, request := range f.requests {
		if !request.closed || !strings.HasPrefix(r.FormValue("state"), "open") {
			listed = append(listed, f.show(request))
		}
	}
	return f.page(w, r, listed)
}

func (f *forgeStandIn) page(w http.ResponseWriter, r *http.Request, listed []any) any {
	page, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
	size, _ := strconv.Atoi(cmp.Or(r.FormValue("per_page"), "20"))
	if query := r.URL.Query(); page*size < len(listed) {
		query.Set("page", fmt.Sprint(page+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, f.URL, r.URL.EscapedPath(), query.Encode()))
		w.Header().Set("X-Next-Page", query.Get("page"))
	}
	return listed[(page-1)*size : min(page*size, len(listed))]
}

func (f *forgeStandIn) one(_ http.ResponseWriter, r *http.Request) any {
	number, _ := strconv.Atoi(r.PathValue("number"))
	return f.show(f.requests[number-1])
}

func (f *forgeStandIn) write(w http.ResponseWriter, r *http.Request) any {
	var sent map[string]string
	if json.NewDecoder(r.Body).Decode(&sent) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return nil
	}
	number, err := strconv.Atoi(r.PathValue("number"))
	if err != nil {
		number = len(f.requests) + 1
		f.requests = append(f.requests, &standInRequest{number: number, branch: sent["head"] + sent["source_branch"], base: sent["base"] + sent["target_branch"]})
		w.WriteHeader(http.StatusCreated)
	}
	request := f.requests[number-1]
	request.title, request.body = sent["title"], sent["body"]+sent["description"]
	return f.show(request)
}

func (f *forgeStandIn) show(r *standInRequest) any {
	type object = map[string]any
	shown, source := object{"title": r.title, "state": map[bool]string{false: "open", true: "opened"}[f.gitlab]}, map[bool]int{false: 1, true: 2}[r.fork]
	now, merged := time.Now().UTC().Format(time.RFC3339), r.commit != ""
	if r.closed {
		shown["state"], shown["closed_at"] = "closed", now
	}
	if merged {
		shown["merged_at"] = now
	}
	if !f.gitlab {
		maps.Copy(shown, object{
			"number": r.number, "html_url": fmt.Sprint("https://forge.example/pull/", r.number), "merge_commit_sha": cmp.Or(r.commit, strings.Repeat("f", 40)),
			"head": object{"ref": r.branch, "sha": r.head, "repo": object{"id": source}}, "base": object{"ref": r.base, "repo": object{"id": 1}},
		})
		return shown
	}
	if merged {
		shown["state"], shown["closed_at"], shown["squash_commit_sha"] = "merged", nil, r.commit
	}
	maps.Copy(shown, object{
		"id": 1000 + r.number, "iid": r.number, "web_url": fmt.Sprint("https://forge.example/pull/", r.number), "merge_commit_sha": nil,
		"sha": r.head, "source_branch": r.branch, "target_branch": r.base, "source_project_id": source, "target_project_id": 1,
	})
	return shown
}

// ours returns the requests that fleetproof opened.
func (f *forgeStandIn) ours() []*standInRequest {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests[100:]
}
