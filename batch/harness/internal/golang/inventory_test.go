package golang

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A proxy that has the go.mod files of two modules, and no code.
const proxy = `-- example.com/a/@v/v1.0.0.mod --
module example.com/a
require example.com/deep v1.3.0
-- example.com/deep/@v/v1.3.0.mod --
module example.com/deep
`

func folderOf(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func workspaceOf(t *testing.T, archive string) adapter.Workspace {
	t.Helper()
	// A comma in the test's name would start the address of a second proxy.
	t.Setenv("GOPROXY", "file://"+strings.ReplaceAll(folderOf(t, proxy), ",", "%2C"))
	t.Setenv("GOSUMDB", "off")
	return adapter.Workspace{Source: folderOf(t, archive), Dir: ".", Scratch: t.TempDir(), Cache: t.TempDir(),
		Progress: func(string) {}}
}

func summary(inventory adapter.Inventory) (files, dependencies, causes string) {
	for _, file := range inventory.Files {
		files, causes = files+fmt.Sprintf("%s:%s ", file.Path, file.Read), causes+file.Cause
	}
	for _, item := range inventory.Items {
		if item.Change != runs.ChangeFirstParty && item.Package != runs.StandardLibrary {
			dependencies += strings.TrimPrefix(item.Package, "example.com/") + "@" + item.Version + " "
		}
	}
	return strings.TrimSpace(files), strings.TrimSpace(dependencies), causes
}

func TestEveryGoModIsAccountedFor(t *testing.T) {
	const head = "-- go.mod --\nmodule example.com/m\ngo 1.22\n"
	const gone = "require example.com/gone v1.0.0\n"
	for name, c := range map[string]struct{ archive, files, dependencies, cause string }{
		"nothing downloads": {head + gone + "require example.com/far v0.2.0 // indirect\n", "go.mod:whole",
			"far@v0.2.0 gone@v1.0.0", ""},
		"saved on Windows": {head + strings.ReplaceAll("// ours\nrequire (\n\texample.com/gone v1.0.0 // why\n)\n", "\n",
			"\r\n"), "go.mod:whole", "gone@v1.0.0", ""},
		"not tidy": {head + "require example.com/a v1.0.0\n", "go.mod:whole", "a@v1.0.0 deep@v1.3.0", ""},
		"old and resolved": {"-- go.mod --\nmodule example.com/m\ngo 1.15\nrequire example.com/a v1.0.0\n",
			"go.mod:whole", "a@v1.0.0 deep@v1.3.0", ""},
		"old and unresolved": {"-- go.mod --\nmodule example.com/m\n" + gone, "go.mod:part", "gone@v1.0.0", "before 1.17"},
		"replaced": {
			head + gone + "require example.com/own v1.0.0\nreplace example.com/own => ./testdata/own\nreplace " +
				"example.com/gone => example.com/any v1.1.0\n" +
				"replace example.com/gone v1.0.0 => example.com/fork v1.2.0\n-- testdata/own/go.mod --\nmodule " +
				"example.com/own\n",
			"go.mod:whole", "fork@v1.2.0", "",
		},
		"replaced from outside": {head + gone + "require example.com/x v1.0.0\nreplace example.com/x => ../x\n",
			"go.mod:part", "gone@v1.0.0", "outside the repository"},
		"replaced by nothing": {head + gone + "require example.com/x v1.0.0\nreplace example.com/x => ./x\n",
			"go.mod:part", "gone@v1.0.0", "no go.mod in the commit"},
		"excluded": {head + gone + "require example.com/x v1.0.0\nexclude example.com/x v1.0.0\n",
			"go.mod:part", "gone@v1.0.0", "excluded"},
		"a bad line":   {head + gone + "require example.com/x\n", "go.mod:part", "gone@v1.0.0", "go.mod:4"},
		"not a go.mod": {"-- go.mod --\n<<<<<<< (\n", "go.mod:unread", "", "go.mod:"},
		"an undeclared import": {head + "-- m.go --\npackage m\nimport _ \"example.com/a/b\"\n", "go.mod:unread", "",
			"imports example.com/a/b"},
		"vendored": {
			"-- go.mod --\nmodule example.com/m\ngo 1.15\n" + gone +
				"-- vendor/modules.txt --\n# example.com/gone v1.0.0\n## explicit\n# example.com/windows " +
				"v0.3.0\nexample.com/windows\n",
			"go.mod:whole", "gone@v1.0.0 windows@v0.3.0", "",
		},
		"a nested workspace": {
			"-- s/go.work --\ngo 1.22\nuse (\n./x\n./y\n)\nreplace example.com/far => example.com/fork v1.2.0\n" +
				"-- s/x/go.mod --\nmodule example.com/x\ngo 1.22\nrequire example.com/y v1.0.0\nrequire example.com/far " +
				"v1.0.0\n" + gone +
				"-- s/y/go.mod --\nmodule example.com/y\ngo 1.22\nrequire example.com/gone v1.4.0\n",
			"s/x/go.mod:whole s/go.work:whole s/y/go.mod:whole", "fork@v1.2.0 gone@v1.4.0", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := Adapter{}.Open(t.Context(), workspaceOf(t, c.archive))
			if err != nil {
				t.Fatal(err)
			}
			inventory, err := p.Resolve(t.Context())
			if files, dependencies, causes := summary(inventory); err != nil || files != c.files ||
				dependencies != c.dependencies || !strings.Contains(causes, c.cause) {
				t.Errorf("got %q, %q, %q, %v\nwant %q, %q, %q", files, dependencies, causes, err, c.files, c.dependencies,
					c.cause)
			}
		})
	}
}

func TestModulesThatAreNotTestedAreListed(t *testing.T) {
	inventory, err := Lister{}.List(t.Context(), workspaceOf(t, `-- .tools/go.mod --
module example.com/tools
go 1.22
toolchain go1.23.4
require example.com/gone v1.0.0
-- _examples/go.mod --
module example.com/examples
require example.com/a v1.0.0
-- assets/go.mod --
-- go.work --
go 1.22
use ../elsewhere
`), []string{".tools/go.mod", "_examples/go.mod", "assets/go.mod", "go.work"})
	files, dependencies, causes := summary(inventory)
	if err != nil || files != ".tools/go.mod:whole _examples/go.mod:whole assets/go.mod:whole go.work:unread" ||
		dependencies != "a@v1.0.0 deep@v1.3.0 gone@v1.0.0" || !strings.Contains(causes, "outside the repository") {
		t.Errorf("got %q, %q, %q, %v", files, dependencies, causes, err)
	}
	if !slices.ContainsFunc(inventory.Items, func(item runs.Item) bool {
		return item.Package == runs.StandardLibrary && item.Version == "1.23.4"
	}) {
		t.Errorf("the toolchain line is not looked up: %+v", inventory.Items)
	}
}
