package python_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python"
	"github.com/fleetproof/fleetproof/runs"
)

func withoutPython(t *testing.T) {
	for _, name := range []string{"PATH", "PYENV_ROOT", "UV_PYTHON_INSTALL_DIR"} {
		t.Setenv(name, t.TempDir())
	}
}

// listing gives each package with its scope, depth and edges, and each file with its verdict.
func listing(t *testing.T, files []txtar.File) string {
	t.Helper()
	source, err := txtar.FS(&txtar.Archive{Files: files})
	workspace := adapter.Workspace{Source: t.TempDir()}
	if err != nil || os.CopyFS(workspace.Source, source) != nil {
		t.Fatal("the case cannot be written", err)
	}
	var offered []string
	for _, f := range files {
		if (python.Lister{}).Language(f.Name) != "" {
			offered = append(offered, f.Name)
		}
	}
	inventory, err := python.Lister{}.List(t.Context(), workspace, offered)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, item := range inventory.Items {
		line := fmt.Sprintf("%s %s %s %d", item.Package, item.Version, item.Scope, item.Depth)
		if item.Change == runs.ChangeFirstParty {
			line = "own " + item.Package
		} else if !item.OnlyListed {
			t.Errorf("%s passes for analysed", item.Package)
		}
		if edges, known := inventory.Edges[item.PURL]; known {
			line += " > " + strings.ReplaceAll(strings.Join(edges, " "), "pkg:pypi/", "")
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	slices.Sort(lines)
	for _, f := range inventory.Files {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s %d %s", f.Path, f.Read, f.Packages, f.Cause)))
	}
	return strings.Join(lines, "\n") + "\n"
}

// Each case's comment is its listing, where a line that ends in three dots is only a start.
func TestFilesAreListedWithNoInterpreter(t *testing.T) {
	withoutPython(t)
	cases, _ := fs.Glob(os.DirFS("."), "testdata/*.txtar")
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range cases {
		t.Run(filepath.Base(file), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			got := listing(t, archive.Files)
			if !slices.EqualFunc(strings.Split(got, "\n"), strings.Split(string(archive.Comment), "\n"),
				func(line, want string) bool {
					start, cut := strings.CutSuffix(want, "...")
					return line == want || cut && strings.HasPrefix(line, start)
				}) || strings.Contains(got, "secret") {
				t.Errorf("got\n%swant\n%s", got, archive.Comment)
			}
			for i, f := range archive.Files {
				encoding := unicode.UTF8BOM
				if strings.HasSuffix(f.Name, ".txt") {
					encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
				}
				if archive.Files[i].Data, err = encoding.NewEncoder().Bytes([]byte(strings.ReplaceAll(string(f.Data), "\n",
					"\r\n"))); err != nil {
					t.Fatal(err)
				}
			}
			if saved := listing(t, archive.Files); saved != got {
				t.Errorf("as Windows saves them, the files give\n%s", saved)
			}
		})
	}
}

func TestFilesAreKnownByTheirNames(t *testing.T) {
	for want, files := range map[string]string{
		"python": "requirements.in api/dev-requirements.txt requirements/api.txt requirements/py311/ci.txt " +
			"Requirements.txt requirements-dev.lock constraints.txt ci/constraints-3.11.txt " +
			"pylock.web.toml tool.py.lock environment.yaml environment-gpu.yml conda-lock.yml pixi.lock pixi.toml",
		"": "requirements.md requirements/README.txt requirements.yml MANIFEST.in robots.txt Cargo.lock environments.yml",
	} {
		for file := range strings.FieldsSeq(files) {
			if got := (python.Lister{}).Language(file); got != want {
				t.Errorf("%s is %q", file, got)
			}
		}
	}
}
