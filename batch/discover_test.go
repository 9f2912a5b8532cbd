package batch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// forgeStandIn follows the REST references of GitHub and GitLab for listing, paging and rate limits.
// Each refuses its second page at first, and fails the test if asked again before the time that it gave.
func forgeStandIn(t *testing.T) string {
	var server *httptest.Server
	refusals, notBefore := map[string]int{}, time.Time{}
	page := func(w http.ResponseWriter, r *http.Request, pages [2]string, refuse ...func(reset string)) {
		if time.Now().Before(notBefore) {
			t.Errorf("%s came before the rate limit had lifted", r.URL)
		}
		if r.URL.Query().Get("page") != "2" {
			w.Header().Set("Link", fmt.Sprintf(`<%s%s?page=2&per_page=100>; rel="next"`, server.URL, r.URL.EscapedPath()))
			w.Header().Set("X-Next-Page", "2")
			fmt.Fprint(w, pages[0])
		} else if n := refusals[r.URL.Path]; n < len(refuse) {
			refusals[r.URL.Path], notBefore = n+1, time.Now().Add(time.Second).Truncate(time.Second)
			refuse[n](strconv.FormatInt(notBefore.Unix(), 10))
		} else {
			fmt.Fprint(w, pages[1])
		}
	}
	api := http.NewServeMux()
	api.HandleFunc("GET /orgs/shop/repos", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hub-token" {
			http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
			return
		}
		repo := func(name, extra string) string {
			return fmt.Sprintf(`{"name": %q, "clone_url": "https://hub.example/shop/%[1]s.git", "ssh_url": "git@hub.example:shop/%[1]s.git"%s}`, name, extra)
		}
		page(w, r, [2]string{"[" + repo("api", "") + "," + repo("old", `, "archived": true`) + "," + repo("copy", `, "fork": true`) + "]", "[" + repo("web", "") + "," + repo("try-it", "") + "," + repo("cart", "") + "]"},
			func(reset string) {
				w.Header().Set("X-RateLimit-Remaining", "0")
				w.Header().Set("X-RateLimit-Reset", reset)
				http.Error(w, `{"message": "API rate limit exceeded"}`, http.StatusForbidden)
			},
			func(string) {
				w.Header().Set("Retry-After", "1")
				http.Error(w, `{"message": "You have exceeded a secondary rate limit",
					"documentation_url": "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits"}`, http.StatusTooManyRequests)
			})
	})
	api.HandleFunc("GET /api/v4/groups/{group}/projects", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("group") != "corp/data" || r.Header.Get("Private-Token") != "lab-token" || r.URL.Query().Get("include_subgroups") != "true" {
			http.Error(w, `{"message": "404 Group Not Found"}`, http.StatusNotFound)
			return
		}
		project := func(path string) string {
			return fmt.Sprintf(`{"path_with_namespace": "corp/data/%s", "http_url_to_repo": "https://lab.example/%[1]s.git", "ssh_url_to_repo": "git@lab.example:%[1]s.git"}`, path)
		}
		page(w, r, [2]string{"[" + project("etl/api") + "," + project("misc") + "]", "[" + project("etl/deep/load") + "," + project("web") + "]"}, func(reset string) {
			w.Header().Set("RateLimit-Reset", reset)
			w.Header().Set("Retry-After", "1")
			http.Error(w, "Retry later", http.StatusTooManyRequests)
		})
	})
	server = httptest.NewServer(api)
	t.Cleanup(server.Close)
	return server.URL
}

func TestDiscovery(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for rate limits to lift")
	}
	t.Setenv("GITHUB_TOKEN", "hub-token")
	t.Setenv("GITLAB_TOKEN", "lab-token")
	t.Setenv("EXPIRED", "expired-token")
	dir := t.TempDir()
	for _, folder := range []string{"local/tool/.git", "local/bare.git/objects/info", "local/notes"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	fleet, err := parse(fmt.Appendf(nil, `
defaults: {team: nobody}
repositories:
  - {url: "git@hub.example:shop/cart", team: checkout}
discover:
  - {github: shop, api: %[1]s, token_env: EXPIRED}
  - {github: shop, api: %[1]s, exclude: [TRY-*], team: shop}
  - {gitlab: corp/data, api: %[1]s, include: [etl, web], ssh: true}
  - {folders: local/*}
  - {folders: typo/*}
`, forgeStandIn(t)), dir)
	if err != nil {
		t.Fatal(err)
	}
	members, problems := fleet.Members(t.Context())
	var got []string
	for _, m := range members {
		got = append(got, fmt.Sprint(m.Name, " ", m.Team, " ", strings.TrimPrefix(m.URL, dir)))
	}
	want := []string{
		"cart checkout git@hub.example:shop/cart", "api shop https://hub.example/shop/api.git", "web shop https://hub.example/shop/web.git",
		"etl-api nobody git@lab.example:etl/api.git", "etl-deep-load nobody git@lab.example:etl/deep/load.git", "bare nobody /local/bare.git", "tool nobody /local/tool",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	causes := []string{"Bad credentials", `also named "web"`, "typo/*: no repository matches"}
	if !slices.EqualFunc(problems, causes, strings.Contains) || strings.Contains(fmt.Sprint(problems), "-token") {
		t.Errorf("the problems are %q, want %q", problems, causes)
	}
}
