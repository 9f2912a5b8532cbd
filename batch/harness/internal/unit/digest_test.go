package unit_test

import (
	"io/fs"
	"maps"
	"testing"
	"testing/fstest"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
)

func TestADigestChangesWithWhatAPathStandsFor(t *testing.T) {
	text := func(data string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(data)} }
	link := func(target string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
	}
	before := fstest.MapFS{
		"a/file": text("1"), "a/deep/file": text("1"), "b/file": text("1"), "c/link": link("../b"), "d/link": link("../b/file"),
	}
	for _, c := range []struct {
		path, edited string
		with         *fstest.MapFile
		changes      bool
	}{
		{"a/file", "a/file", text("2"), true},
		{"a/file", "a/file", &fstest.MapFile{Data: []byte("1"), Mode: 0o755}, true},
		{"a/file", "b/file", text("2"), false},
		{"a/absent", "a/absent", text(""), true},
		{"a", "a/new", text(""), true},
		{"a", "a/file", text("2"), false},
		{"a/...", "a/deep/file", text("2"), true},
		{"a/...", "b/file", text("2"), false},
		{"./...", "b/file", text("2"), true},
		{"c/...", "b/file", text("2"), true},
		{"d/link", "b/file", text("2"), true},
		{"d/link", "d/link", link("../a/file"), true},
	} {
		after, inputs := maps.Clone(before), adapter.Inputs{Paths: []string{c.path}}
		after[c.edited] = c.with
		key := unit.Key{Digest: unit.NewTree(before).Digest(inputs, nil)}
		if key.Holds(unit.NewTree(after), inputs) == c.changes {
			t.Errorf("for %s, an edit of %s changes the digest: %v", c.path, c.edited, !c.changes)
		}
	}
}

func TestADigestChangesWithFactsAndSettings(t *testing.T) {
	files, inputs := fstest.MapFS{}, adapter.Inputs{Facts: []string{"go 1", "x 1"}}
	key := unit.Key{Digest: unit.NewTree(files, "v1").Digest(inputs, nil, "aim")}
	if !key.Holds(unit.NewTree(files, "v1"), adapter.Inputs{Facts: []string{"x 1", "go 1"}}, "aim") {
		t.Error("the order of facts matters")
	}
	if key.Holds(unit.NewTree(files, "v2"), inputs, "aim") || key.Holds(unit.NewTree(files, "v1"), inputs, "other") ||
		key.Holds(unit.NewTree(files, "v1"), adapter.Inputs{Facts: []string{"go 1", "x 2"}}, "aim") {
		t.Error("a result outlives one of its facts")
	}
}
