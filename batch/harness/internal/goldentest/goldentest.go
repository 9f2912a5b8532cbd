// Package goldentest compares what code makes with txtar archives.
//
// In an archive, the files under want/ are what must be made of the others. `go test -update` writes them again.
package goldentest

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

var update = flag.Bool("update", false, "write the files under want/ in the golden archives again")

const wanted = "want/"

// Each runs a subtest for each archive that a pattern matches, one after the other.
func Each(t *testing.T, pattern string, produce func(t *testing.T, given []txtar.File) []txtar.File) {
	t.Helper()
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("no archive matches %s: %v", pattern, err)
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			stored, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			archive := txtar.Parse(stored)
			isWanted := func(f txtar.File) bool { return strings.HasPrefix(f.Name, wanted) }
			archive.Files = slices.DeleteFunc(archive.Files, isWanted)
			for _, file := range produce(t, slices.Clone(archive.Files)) {
				archive.Files = append(archive.Files, txtar.File{Name: wanted + file.Name, Data: file.Data})
			}
			made := txtar.Format(archive)
			if *update {
				if err := os.WriteFile(name, made, 0o644); err != nil {
					t.Fatal(err)
				}
			} else if changes := diff.Diff(name, stored, "made", made); changes != nil {
				t.Errorf("if this change is meant, run the test with -update:\n%s", changes)
			}
		})
	}
}

// Decode reads one of an archive's files as JSON.
func Decode(t *testing.T, given []txtar.File, name string, into any) {
	t.Helper()
	i := slices.IndexFunc(given, func(f txtar.File) bool { return f.Name == name })
	if i < 0 {
		t.Fatalf("the archive has no %s", name)
	}
	if err := json.Unmarshal(given[i].Data, into); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
}

// Folder writes an archive's files to a folder that goes with the test.
func Folder(t *testing.T, given []txtar.File) string {
	t.Helper()
	dir := t.TempDir()
	files, err := txtar.FS(&txtar.Archive{Files: given})
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Type writes the values that the search draws for a column, on one line.
func Type(t *value.Type) string {
	var parts []string
	for _, inner := range slices.Concat([]*value.Type{t.Key, t.Elem}, t.Fields) {
		if inner != nil {
			parts = append(parts, Type(inner))
		}
	}
	for _, declared := range t.Declared {
		parts = append(parts, fmt.Sprintf("%q", declared.Text))
	}
	text := string(t.Kind)
	if t.Bits > 0 {
		text += fmt.Sprint(t.Bits)
	}
	if len(parts) > 0 {
		text += "(" + strings.Join(parts, ", ") + ")"
	}
	if t.Optional {
		text = "optional " + text
	}
	return text
}
