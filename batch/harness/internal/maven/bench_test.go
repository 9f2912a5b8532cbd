//go:build bench

package maven

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/package-url/packageurl-go"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// treeLine has the indentation, name, version and scope of a line of dependency:tree.
var treeLine = regexp.MustCompile(`^([|+\\ -]+)([^:]+:[^:]+):[^:]+(?::[^:]+)?:([^:]+):(compile|runtime|provided|system|test)\b`)

// TestBenchAgainstMaven compares each module of the projects in REPOS with mvn dependency:tree. Maven fills the
// folder M2, which is then served to the lister, so that both see the same files.
func TestBenchAgainstMaven(t *testing.T) {
	m2 := os.Getenv("M2")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(m2, strings.Replace(r.URL.Path, metadataName, "maven-metadata-central.xml", 1)))
	}))
	defer server.Close()
	for _, project := range strings.Fields(os.Getenv("REPOS")) {
		t.Run(filepath.Base(project), func(t *testing.T) {
			source := t.TempDir()
			mvn := exec.CommandContext(t.Context(), "sh", "-c", `git clone -q "$0" . && mvn -B -q $MAVEN_ARGS -Dmaven.repo.local="$M2" `+
				"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:tree -DoutputFile=tree.txt", project)
			mvn.Dir = source
			if output, err := mvn.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			useSettings(t, mirrorOf("*", server.URL))
			workspace, start := adapter.Workspace{Source: source, Cache: t.TempDir()}, time.Now()
			all, err := Lister{}.List(t.Context(), workspace, []string{pomName})
			if err != nil {
				t.Fatal(err)
			}
			took, theirs := time.Since(start), map[string]bool{}
			r := newResolver(os.DirFS(source), workspace, []string{pomName}, nil)
			for _, file := range all.Files {
				if file.Read != runs.ReadWhole {
					t.Logf("%s: %s", file.Path, file.Cause)
				}
				var module adapter.Inventory
				module.Edges = map[string][]string{}
				r.list(t.Context(), file.Path, &module)
				compareWithTree(t, filepath.Join(source, filepath.Dir(file.Path), "tree.txt"), module, theirs)
			}
			ours := slices.DeleteFunc(all.Items, func(item runs.Item) bool { return item.Change == runs.ChangeFirstParty })
			t.Logf("%d POMs; mvn has %d packages, and we have %d, in %v", len(all.Files), len(theirs), len(ours), took.Round(time.Millisecond))
		})
	}
}

func compareWithTree(t *testing.T, file string, module adapter.Inventory, theirs map[string]bool) {
	tree, err := os.ReadFile(file)
	if err != nil {
		t.Error(err)
	}
	own := map[string]bool{}
	for _, item := range module.Items {
		own[item.Package] = item.Change == runs.ChangeFirstParty
	}
	purl := func(name, version string) string {
		if own[name] {
			version = ""
		}
		group, artifact, _ := strings.Cut(name, ":")
		return packageurl.NewPackageURL(packageurl.TypeMaven, group, artifact, version, nil, "").ToString()
	}
	var listed []runs.Item
	above := map[int]string{}
	for line := range strings.Lines(string(tree)) {
		found := treeLine.FindStringSubmatch(line)
		if found == nil {
			parts := strings.Split(line, ":")
			above[0] = purl(parts[0]+":"+parts[1], "")
			continue
		}
		item := runs.Item{Package: found[2], Version: found[3], PURL: purl(found[2], found[3]), Depth: len(found[1]) / 3, Scope: runs.ScopeProduction}
		if found[4] == "test" {
			item.Scope = runs.ScopeDevelopment
		}
		above[item.Depth] = item.PURL
		if from := above[item.Depth-1]; from != item.PURL && !slices.Contains(module.Edges[from], item.PURL) {
			t.Errorf("%s: no edge from %s to %s", file, from, item.Package)
		}
		if !own[item.Package] {
			listed, theirs[item.PURL] = append(listed, item), true
		}
	}
	describe := func(items []runs.Item) (lines []string) {
		for _, item := range items {
			if !own[item.Package] {
				lines = append(lines, fmt.Sprintln(item.Package, item.Version, item.Depth, item.Scope))
			}
		}
		return lines
	}
	got, want := describe(module.Items), describe(adapter.Merge(listed))
	for _, line := range slices.Concat(got, want) {
		if ours := slices.Contains(got, line); ours != slices.Contains(want, line) {
			t.Errorf("%s: only %s has %s", file, map[bool]string{true: "ours", false: "Maven's"}[ours], line)
		}
	}
}
