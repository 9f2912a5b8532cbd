package maven

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

const resolvedOne = "leaf:1@2 one:1@1"

var needsOne = files{"pom.xml": project("app:1", needs("one:1"))}

func account(id, password string) string {
	return tag("servers", tag("server", tag("id", id), tag("username", "build"), tag("password", password)))
}

func activeRepository(id, address string) string {
	return tag("profiles", tag("profile", tag("id", "work"), declares(id, address))) + tag("activeProfiles", tag("activeProfile", "work"))
}

func askPassword(w http.ResponseWriter, r *http.Request) bool {
	if _, password, _ := r.BasicAuth(); password == "s3<r&t" || r.Header.Get("Private-Token") == "t0ken" {
		return false
	}
	w.WriteHeader(http.StatusUnauthorized)
	return true
}

func trusting(s *site) Lister { return Lister{s.Client().Transport.(*http.Transport)} }

func TestSettings(t *testing.T) {
	open, closed := serve(t, httptest.NewServer, library, nil), serve(t, httptest.NewServer, library, askPassword)
	empty, gone := serve(t, httptest.NewServer, nil, nil), serve(t, httptest.NewServer, nil, nil)
	portal := serve(t, httptest.NewServer, nil, func(w http.ResponseWriter, _ *http.Request) bool { fmt.Fprint(w, "<html/>"); return true })
	gone.Close()
	t.Setenv("REPOSITORY_PASSWORD", "s3<r&t")
	token := tag("servers", tag("server", tag("id", "office"), tag("configuration", tag("httpHeaders", tag("property", tag("name", "Private-Token"), tag("value", "t0ken"))))))
	proxy := tag("proxies", tag("proxy", tag("host", "127.0.0.1"), tag("port", open.URL[strings.LastIndex(open.URL, ":")+1:])))
	for name, c := range map[string]struct{ settings, want, cause string }{
		"a password from the environment": {mirrorOf("*", closed.URL) + account("office", "${env.REPOSITORY_PASSWORD}"), resolvedOne, ""},
		"a token in a header":             {mirrorOf("external:*", closed.URL+"/") + token, resolvedOne, ""},
		"a profile's repository":          {mirrorOf("*,!team", empty.URL) + activeRepository("team", closed.URL) + account("team", "s3&lt;r&amp;t"), resolvedOne, ""},
		"the next after a dead one":       {mirrorOf("central", open.URL) + activeRepository("team", gone.URL), resolvedOne, ""},
		"a folder":                        {mirrorOf("*", "file://"+write(t, library)), resolvedOne, ""},
		"a proxy":                         {mirrorOf("*", empty.URL) + proxy, resolvedOne, ""},
		"the local repository":            {mirrorOf("*", empty.URL) + tag("offline", "true") + tag("localRepository", write(t, library)), resolvedOne, ""},
		"offline":                         {mirrorOf("*", open.URL) + tag("offline", "true"), "one:1@1", "the settings say offline"},
		"a wrong password":                {mirrorOf("*", closed.URL) + account("office", "hunter2"), "one:1@1", "(office answered HTTP 401 Unauthorized)"},
		"an unset variable":               {mirrorOf("*", closed.URL) + account("office", "${env.NOT_SET_HERE}"), "one:1@1", "a variable that is not set"},
		"an encrypted password":           {mirrorOf("*", closed.URL) + account("office", "{hunter2=}"), "one:1@1", "its password is encrypted"},
		"a dead mirror":                   {mirrorOf("*", strings.Replace(gone.URL, "//", "//build:hunter2@", 1)), "one:1@1", "office gave a connection error"},
		"a login page":                    {mirrorOf("*", portal.URL), "one:1@1", "office has a file that is not valid"},
		"a blocked mirror":                {strings.Replace(mirrorOf("*", open.URL), "<id>", "<blocked>true</blocked><id>", 1), "one:1@1", "central is blocked"},
	} {
		t.Run(name, func(t *testing.T) {
			useSettings(t, c.settings)
			got := list(t, Lister{}, adapter.Workspace{}, needsOne)
			expect(t, got, c.want, c.cause)
			if text := fmt.Sprint(got); strings.Contains(text, "hunter2") || strings.Contains(text, "127.0.0.1") || strings.Contains(text, os.TempDir()) {
				t.Errorf("a secret, address or path is in %s", text)
			}
		})
	}
}

func TestSettingsOfTheInstallationAndOfMavenArgs(t *testing.T) {
	repository := serve(t, httptest.NewServer, library, nil)
	useSettings(t)
	t.Setenv("MAVEN_HOME", write(t, files{"conf/settings.xml": tag("settings", mirrorOf("*", repository.URL))}))
	t.Setenv("MAVEN_ARGS", "-B --settings "+filepath.Join(write(t, files{"ci.xml": "<settings>\n<password>a&hunter2;"}), "ci.xml"))
	expect(t, list(t, Lister{}, adapter.Workspace{}, needsOne), "one:1@1", "since Maven's settings.xml is not valid XML at line 2)")
	if repository.saw("one") {
		t.Error("a request was made under settings that were not read")
	}
	t.Setenv("MAVEN_ARGS", "")
	expect(t, list(t, Lister{}, adapter.Workspace{}, needsOne), resolvedOne, "")
}

func TestRepositoriesThatAPOMNames(t *testing.T) {
	secure, plain := serve(t, httptest.NewTLSServer, library, nil), serve(t, httptest.NewServer, library, nil)
	closed := serve(t, httptest.NewTLSServer, library, askPassword)
	toPlain := serve(t, httptest.NewTLSServer, nil, redirectTo(plain))
	t.Setenv("REPOSITORY_PASSWORD", "hunter2")
	for address, cause := range map[string]string{
		secure.URL:                    "",
		"file://${basedir}/lib":       "",
		plain.URL:                     "team was not asked, since it is not https",
		toPlain.URL:                   "team redirects",
		"file://" + write(t, library): "team was not asked",
		closed.URL:                    "credentials go only to a repository or mirror that settings.xml defines",
		secure.URL + "/${env.REPOSITORY_PASSWORD}": "${env.REPOSITORY_PASSWORD} in its address",
	} {
		useSettings(t, mirrorOf("central", serve(t, httptest.NewServer, nil, nil).URL), account("team", "s3&lt;r&amp;t"))
		commit := files{"pom.xml": project("app:1", declares("team", address), needs("one:1"))}
		for name, content := range library {
			commit["lib/"+name] = content
		}
		want := map[bool]string{true: resolvedOne, false: "one:1@1"}[cause == ""]
		expect(t, list(t, trusting(secure), adapter.Workspace{}, commit), want, cause)
	}
	if plain.saw("one") || secure.saw("hunter2") || secure.saw("Authorization") || closed.saw("Authorization") {
		t.Error("a request or a secret went where the settings do not send it")
	}
}

func redirectTo(s *site) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, s.URL+r.URL.Path, http.StatusFound)
		return true
	}
}

func TestARedirectTakesNoCredentialsAlong(t *testing.T) {
	storage := serve(t, httptest.NewTLSServer, library, nil)
	front := serve(t, httptest.NewTLSServer, nil, redirectTo(storage))
	useSettings(t, mirrorOf("*", front.URL), account("office", "hunter2"))
	expect(t, list(t, trusting(front), adapter.Workspace{}, needsOne), resolvedOne, "")
	if !front.saw("Authorization") || storage.saw("Authorization") {
		t.Error("the credentials must reach the mirror, and only the mirror")
	}
}

func TestASnapshotIsItsLatestBuild(t *testing.T) {
	const folder = "org/example/next/2-SNAPSHOT/"
	content := published(files{"leaf:1": "", "leaf:2": ""})
	content[folder+metadataName] = tag("metadata", tag("versioning", tag("snapshot", tag("timestamp", "20260102.030405"), tag("buildNumber", "7"))))
	content[folder+"next-2-20260102.030405-7.pom"] = project("next:2-SNAPSHOT", needs("leaf:2"))
	repository, commit := serve(t, httptest.NewServer, content, nil), files{"pom.xml": project("app:1", needs("next:2-SNAPSHOT"))}
	stale := tag("localRepository", write(t, published(files{"next:2-SNAPSHOT": needs("leaf:1")})))
	useSettings(t, mirrorOf("*", repository.URL), activeRepository("team", repository.URL), stale)
	expect(t, list(t, Lister{}, adapter.Workspace{}, commit), "leaf:2@2 next:2-SNAPSHOT@1", "")
	useSettings(t, mirrorOf("*", repository.URL))
	expect(t, list(t, Lister{}, adapter.Workspace{}, commit), "next:2-SNAPSHOT@1", "none is enabled for such a version")
}

func TestTheCacheIsForOneRepositoryAndMendsItself(t *testing.T) {
	first, other := serve(t, httptest.NewServer, library, nil), serve(t, httptest.NewServer, published(files{"one:1": ""}), nil)
	workspace := adapter.Workspace{Cache: t.TempDir()}
	useSettings(t, mirrorOf("*", first.URL))
	expect(t, list(t, Lister{}, workspace, needsOne), resolvedOne, "")
	kept, _ := filepath.Glob(filepath.Join(workspace.Cache, "maven/*/org/example/one/1/*.pom"))
	if len(kept) != 1 || os.Truncate(kept[0], 20) != nil {
		t.Fatalf("the cache has %q", kept)
	}
	expect(t, list(t, Lister{}, workspace, needsOne), resolvedOne, "")
	first.Close()
	expect(t, list(t, Lister{}, workspace, needsOne), resolvedOne, "")
	useSettings(t, mirrorOf("*", other.URL))
	expect(t, list(t, Lister{}, workspace, needsOne), "one:1@1", "")
}
