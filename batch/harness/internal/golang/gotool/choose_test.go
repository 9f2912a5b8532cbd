package gotool

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

func TestOnlyTheOperatorTurnsFetchingOff(t *testing.T) {
	file := filepath.Join(t.TempDir(), "env")
	t.Setenv("GOENV", file)
	for _, c := range []struct{ variable, saved, want string }{
		{"", "", "auto"}, {"", "GOFLAGS=-v\r\nGOTOOLCHAIN=local\r\n", "local"}, {"path", "GOTOOLCHAIN=local\n", "path"},
	} {
		t.Setenv("GOTOOLCHAIN", c.variable)
		if err := os.WriteFile(file, []byte(c.saved), 0o600); err != nil {
			t.Fatal(err)
		}
		found, err := Find(t.Context(), nil)
		if err != nil || found.Setting != c.want ||
			strings.Contains(found.String(), "no other is fetched") == (c.want == "auto") {
			t.Errorf("%+v gives %s, %v", c, found, err)
		}
	}
}

func TestAListedGoServesWhereThePathHasNone(t *testing.T) {
	usual, err := Find(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", t.TempDir())
	for _, entry := range []string{usual.Toolchains[0].Root, usual.Toolchains[0].program()} {
		found, err := Find(t.Context(), []string{"/nowhere/python3.12", t.TempDir(), "/nowhere/go1.24.0", entry})
		if err != nil || len(found.Toolchains) != 1 || found.Toolchains[0] != usual.Toolchains[0] ||
			len(found.Unusable) != 1 {
			t.Errorf("got %s, %v", found, err)
		}
	}
	if _, err := Find(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "install Go 1.22 or later") {
		t.Errorf("with none: %v", err)
	}
}

func TestChoose(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOTOOLCHAIN", "auto")
	installed, err := Find(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	installed.Toolchains = append(installed.Toolchains, Toolchain{Version: "go1.23.4"}, Toolchain{Version: "go1.90.2"},
		Toolchain{Version: "go1.91.0"})
	workspace := adapter.Workspace{Scratch: t.TempDir(), Cache: t.TempDir(), Progress: func(string) {}}
	for wish, want := range map[Wish]string{
		{Go: "go1.22"}:                          runtime.Version(),
		{Go: "go1.22", Toolchain: "go1.23.1"}:   runtime.Version(),
		{Go: "go1.22", Toolchain: "go1.23.4"}:   "go1.23.4",
		{Go: "go1.90"}:                          "go1.90.2",
		{Go: "go1.22", Toolchain: "go1.90.3"}:   "go1.91.0",
		{Go: "go1.22", Toolchain: "go1.99.0"}:   runtime.Version(),
		{Go: "go1.99.1", Toolchain: "go1.23.4"}: "",
	} {
		if got, err := installed.Choose(t.Context(), workspace, wish); got.Version != want || (err != nil) != (want == "") {
			t.Errorf("%+v gives %q, %v; want %q", wish, got.Version, err, want)
		}
	}
}
