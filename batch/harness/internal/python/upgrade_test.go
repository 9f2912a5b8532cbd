package python

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
)

func TestAnUpgradeNamesTheFilesThatItsCommandLeavesAlone(t *testing.T) {
	reader := depfile.NewReader(fstest.MapFS{
		"api/pyproject.toml":       {Data: []byte("[project]\nname = \"api\"\ndependencies = [\"django<4.2.3\"]\n")},
		"api/uv.lock":              {Data: []byte("version = 1\n[[package]]\nname = \"django\"\nversion = \"4.2.2\"\nsource = { registry = \"https://example.com/simple\" }\n")},
		"api/requirements.txt":     {Data: []byte("Django == 4.2.2\n")},
		"api/requirements-dev.txt": {Data: []byte("django>=4\n")},
	}, "api")
	own := &ownPackage{layout: layout{dir: "api"}}
	command, edit := own.upgradeCommand(reader, map[string]string{"django": "4.2.16"})
	if command != "(cd api && uv add django==4.2.16)" || !slices.Equal(edit, []string{"api/requirements.txt"}) {
		t.Errorf("the command is %q, and leaves %q", command, edit)
	}
}
