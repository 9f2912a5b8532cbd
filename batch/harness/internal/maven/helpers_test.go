package maven

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// All artifacts of these tests are in one group, and are written as artifact:version.
const group = "org.example"

type files map[string]string

func tag(name string, inner ...string) string {
	return "<" + name + ">" + strings.Join(inner, "") + "</" + name + ">"
}

func named(artifact string) string {
	name, version, _ := strings.Cut(artifact, ":")
	return tag("groupId", group) + tag("artifactId", name) + tag("version", version)
}

func project(artifact string, inner ...string) string {
	return tag("project", named(artifact), strings.Join(inner, ""))
}

// needs takes artifacts, each followed by further elements after a space.
func needs(artifacts ...string) string {
	var all []string
	for _, artifact := range artifacts {
		artifact, more, _ := strings.Cut(artifact, " ")
		all = append(all, tag("dependency", named(artifact), more))
	}
	return tag("dependencies", all...)
}

func manages(artifacts ...string) string { return tag("dependencyManagement", needs(artifacts...)) }

func parent(artifact string) string { return tag("parent", named(artifact)) }

func without(artifact string) string { return tag("exclusions", tag("exclusion", named(artifact))) }

func declares(id, address string) string {
	return tag("repositories", tag("repository", tag("id", id), tag("url", address)))
}

func mirrorOf(pattern, address string) string {
	return tag("mirrors", tag("mirror", tag("id", "office"), tag("mirrorOf", pattern), tag("url", address)))
}

const (
	bom      = " <type>pom</type><scope>import</scope>"
	forTests = " <scope>test</scope>"
)

// published lays out artifacts, each with the inside of its POM, as in https://maven.apache.org/repositories/layout.html.
func published(artifacts files) files {
	laidOut, versions := files{}, map[string][]string{}
	for artifact, inner := range artifacts {
		name, version, _ := strings.Cut(artifact, ":")
		laidOut[fmt.Sprintf("org/example/%s/%s/%[1]s-%[2]s.pom", name, version)] = project(artifact, inner)
		versions[name] = append(versions[name], tag("version", version))
	}
	for name, all := range versions {
		laidOut["org/example/"+name+"/maven-metadata.xml"] = tag("metadata", tag("versioning", tag("versions", all...)))
	}
	return laidOut
}

func write(t *testing.T, content files) string {
	dir := t.TempDir()
	for name, text := range content {
		file := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// A site is a repository on loopback that remembers its requests.
type site struct {
	*httptest.Server
	mutex    sync.Mutex
	requests []*http.Request
}

// serve lets a gate answer first, and serves the files if it returns false.
func serve(t *testing.T, start func(http.Handler) *httptest.Server, content files, gate func(http.ResponseWriter, *http.Request) bool) *site {
	s, fileServer := &site{}, http.FileServer(http.Dir(write(t, content)))
	s.Server = start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		s.requests = append(s.requests, r)
		s.mutex.Unlock()
		if gate == nil || !gate(w, r) {
			fileServer.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// saw looks in the addresses and headers of all requests.
func (s *site) saw(text string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.ContainsFunc(s.requests, func(r *http.Request) bool { return strings.Contains(fmt.Sprint(r.URL, r.Header), text) })
}

// useSettings hides the machine's own settings and local repository.
func useSettings(t *testing.T, inner ...string) {
	t.Setenv("HOME", write(t, files{".m2/settings.xml": tag("settings", inner...)}))
	t.Setenv("MAVEN_HOME", t.TempDir())
	t.Setenv("MAVEN_ARGS", "")
}

func list(t *testing.T, lister Lister, workspace adapter.Workspace, commit files) adapter.Inventory {
	t.Helper()
	workspace.Source, workspace.Cache = write(t, commit), cmp.Or(workspace.Cache, t.TempDir())
	poms := slices.DeleteFunc(slices.Sorted(maps.Keys(commit)), func(file string) bool {
		return lister.Language(file) == "" || !strings.HasPrefix(file, workspace.Dir)
	})
	inventory, err := lister.List(t.Context(), workspace, poms)
	if err != nil {
		t.Fatal(err)
	}
	return inventory
}

// expect takes the dependencies as artifact:version@depth, with a t for those of tests, and a part of the causes.
func expect(t *testing.T, inventory adapter.Inventory, want, cause string) {
	t.Helper()
	var got []string
	for _, item := range inventory.Items {
		if item.Change != runs.ChangeFirstParty {
			scope := map[string]string{runs.ScopeDevelopment: "t"}[item.Scope]
			got = append(got, fmt.Sprint(strings.TrimPrefix(item.Package, group+":"), ":", item.Version, "@", item.Depth, scope))
		}
	}
	causes := ""
	for _, file := range inventory.Files {
		if file.Read != runs.ReadWhole {
			causes += file.Path + ": " + strings.ReplaceAll(file.Cause, group+":", "") + "\n"
		}
	}
	if strings.Join(got, " ") != want || !strings.Contains(causes, cause) || cause == "" && causes != "" {
		t.Errorf("got %q and %q\nwant %q and %q", strings.Join(got, " "), causes, want, cause)
	}
}
