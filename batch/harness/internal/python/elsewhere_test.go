package python

import (
	"os"
	"slices"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/goldentest"
)

func workspaceOf(t *testing.T, names map[string]string) *project {
	t.Helper()
	var files []txtar.File
	for name, text := range names {
		files = append(files, txtar.File{Name: name, Data: []byte(text)})
	}
	opened, err := Adapter{}.Open(t.Context(), adapter.Workspace{Source: goldentest.Folder(t, files), Dir: "."})
	if err != nil {
		t.Fatal(err)
	}
	return opened.(*project)
}

func TestOnlyAProjectThatOthersImportIsTestedElsewhere(t *testing.T) {
	p := workspaceOf(t, map[string]string{
		"core/requirements.txt": "", "core/money.py": "",
		"api/requirements.txt": "", "api/app.py": "import money", "api/test_app.py": "import app",
		"web/requirements.txt": "", "web/app.py": "", "web/test_app.py": "import app",
	})
	for _, own := range p.packages {
		if got := p.testedElsewhere(own); got != (own.dir == "core") {
			t.Errorf("%s: %t", own.dir, got)
		}
	}
}

func TestEveryFileButDocumentationMayBeASuitesData(t *testing.T) {
	p := workspaceOf(t, map[string]string{
		"requirements.txt": "", "a.py": "", "README.md": "", "rates.xml": "", "tests/data/page.md": "",
	})
	got := possibleData(os.DirFS(p.workspace.Source), ".")
	want := []string{".", "a.py", "rates.xml", "requirements.txt", "tests", "tests/data", "tests/data/page.md"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
