package lockfile

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/tools/txtar"
	"pgregory.net/rapid"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// Each file of testdata is a repository. Its entry "want" has the listing, and "dir" the run's folder if there is one.
func cases(t *testing.T) map[string]*txtar.Archive {
	names, _ := filepath.Glob("testdata/*.txt")
	all := map[string]*txtar.Archive{}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all[filepath.Base(name)] = archive
	}
	if len(all) == 0 {
		t.Fatal("there are no cases")
	}
	return all
}

func list(t *testing.T, archive *txtar.Archive, save func(string) string) (inventory adapter.Inventory, files []string, want string) {
	workspace := adapter.Workspace{Source: t.TempDir(), Dir: "."}
	for _, file := range archive.Files {
		switch name := filepath.Join(workspace.Source, file.Name); file.Name {
		case "want":
			want = string(file.Data)
		case "dir":
			workspace.Dir = strings.TrimSpace(string(file.Data))
		default:
			if _, inside := within(workspace.Dir, file.Name); inside && (Lister{}).Language(file.Name) != "" {
				files = append(files, file.Name)
			}
			if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(name, []byte(save(string(file.Data))), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	inventory, err := Lister{}.List(t.Context(), workspace, files)
	if err != nil {
		t.Fatal(err)
	}
	return inventory, files, want
}

// describe gives a line for each file, then one for each package with its depth, scope and edges. A ? means that those are unknown.
func describe(inventory adapter.Inventory) string {
	var files, packages []string
	for _, f := range inventory.Files {
		files = append(files, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", f.Path, f.Read, f.Cause), ": ")+"\n")
	}
	items, names := adapter.Merge(inventory.Items), map[string]string{}
	for _, item := range items {
		names[item.PURL] = strings.TrimSuffix(item.Package+"@"+item.Version, "@")
	}
	for _, item := range items {
		words := []string{names[item.PURL], fmt.Sprint(item.Depth), item.Scope, item.VersionFrom}
		if item.Change == runs.ChangeFirstParty {
			words = []string{names[item.PURL], "own"}
		}
		edges, known := inventory.Edges[item.PURL]
		if !known {
			words = append(words, "?")
		}
		for _, to := range slices.Compact(slices.Sorted(slices.Values(edges))) {
			words = append(words, ">"+names[to])
		}
		packages = append(packages, strings.Join(strings.Fields(strings.Join(words, " ")), " ")+"\n")
	}
	slices.Sort(files)
	return strings.Join(append(files, packages...), "")
}

func TestEachFileIsReadWholeOrSaysWhyNot(t *testing.T) {
	wide := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for name, archive := range cases(t) {
		for way, save := range map[string]func(string) string{
			"plain":   func(text string) string { return text },
			"Windows": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
			"UTF-16":  func(text string) string { text, _ = wide.NewEncoder().String(text); return text },
		} {
			if inventory, _, want := list(t, archive, save); describe(inventory) != want {
				t.Errorf("%s, saved as %s, gives\n%s\nwant\n%s", name, way, describe(inventory), want)
				break
			}
		}
	}
}

func TestADamagedFileStillGetsAnAccount(t *testing.T) {
	all := cases(t)
	seedtest.Check(t, func(r *rapid.T) {
		archive := all[rapid.SampledFrom(slices.Sorted(maps.Keys(all))).Draw(r, "case")]
		inventory, files, _ := list(t, archive, func(text string) string {
			from := rapid.IntRange(0, len(text)).Draw(r, "from")
			to := min(len(text), from+rapid.IntRange(0, 40).Draw(r, "length"))
			return text[:from] + rapid.SampledFrom([]string{"", "null", "\n", `""`, "@", "[]", "/../"}).Draw(r, "put") + text[to:]
		})
		for _, file := range files {
			if !slices.ContainsFunc(inventory.Files, func(f runs.DependencyFile) bool {
				return f.Path == file && (f.Read == runs.ReadWhole) == (f.Cause == "")
			}) {
				r.Fatalf("no account of %s in %v", file, inventory.Files)
			}
		}
		for _, item := range inventory.Items {
			if (item.Change == runs.ChangeFirstParty) != (item.Version == "") {
				r.Fatalf("%+v would be looked up without a version, or is our own and has one", item)
			}
		}
	})
}

func TestAFilePastTheLimitIsRefused(t *testing.T) {
	source := t.TempDir()
	file, err := os.Create(filepath.Join(source, "yarn.lock"))
	if err != nil || file.Truncate(64<<20+1) != nil || file.Close() != nil {
		t.Fatal("could not make the file", err)
	}
	inventory, err := Lister{}.List(t.Context(), adapter.Workspace{Source: source, Dir: "."}, []string{"yarn.lock"})
	if got := describe(inventory); err != nil || got != "yarn.lock unread: it is larger than 64 MB\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPackageURLs(t *testing.T) {
	for got, want := range map[string]string{
		npm.purl("@acme/kit", "1.0.0"):         "pkg:npm/%40acme/kit@1.0.0",
		gradle.purl("org.acme:kit", "1.0"):     "pkg:maven/org.acme/kit@1.0",
		swift.purl("git.example/a/kit", "1.0"): "pkg:swift/git.example/a/kit@1.0",
		cargo.purl("kit", ""):                  "pkg:cargo/kit",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
