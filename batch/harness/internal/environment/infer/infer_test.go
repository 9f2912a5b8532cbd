package infer_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/infer"
)

func describe(needs infer.Needs) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(needs.Variables)) {
		fmt.Fprintf(&text, "%s=%q from %s\n", name, needs.Variables[name].Value, needs.Variables[name].From)
	}
	for _, s := range needs.Services {
		fmt.Fprintf(&text, "%s://%s:%s@%s:%d/%s from %s%s\n", s.Kind.Name, s.User, s.Password, s.Host, s.Port, s.Database, s.From,
			map[bool]string{true: ", if wanted"}[s.Optional])
	}
	for _, m := range needs.Migrations {
		for _, file := range m.Files {
			fmt.Fprintf(&text, "%s: %s %q\n", m.Path, file.Name, strings.Join(strings.Fields(file.SQL), " "))
		}
	}
	for _, gap := range slices.Concat(needs.Lacking, needs.Unread) {
		fmt.Fprintln(&text, "gap:", gap.Subject)
	}
	return text.String()
}

// Each archive is a repository, and its comment is what its tests need.
func TestNeedsAreInferredFromFilesAsAnyEditorSavesThem(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	if len(archives) == 0 {
		t.Fatal("there is no archive")
	}
	t.Setenv("HOSTS_OWN", "secret")
	for _, name := range archives {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		archive := txtar.Parse(content)
		for _, saved := range []func(string) string{
			func(text string) string { return text },
			func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			repository := fstest.MapFS{}
			for _, file := range archive.Files {
				repository[file.Name] = &fstest.MapFile{Data: []byte(saved(string(file.Data)))}
			}
			if got := describe(infer.From(repository, ".")); got != string(archive.Comment) {
				t.Errorf("%s needs\n%s\nwant\n%s", name, got, archive.Comment)
			}
		}
	}
}

func TestFilesPastTheLimitsAreGaps(t *testing.T) {
	for name, content := range map[string]string{
		".gitlab-ci.yml":           "test: {script: &a [*a]}",
		".github/workflows/ci.yml": "jobs: {a: {steps: [{run: test, env: {A: " + strings.Repeat("x", 200<<10) + "}}]}}",
		".env.example":             "A=" + strings.Repeat("x", 30<<10) + "\nB=$A\nC=$A\nD=$A\n",
	} {
		needs := infer.From(fstest.MapFS{name: {Data: []byte(content)}}, ".")
		if len(needs.Unread) != 1 || !strings.Contains(needs.Unread[0].Reason, "over the limit") {
			t.Errorf("%s gives the gaps %v", name, needs.Unread)
		}
	}
}

func TestAnAddressNamesItsServer(t *testing.T) {
	for value, want := range map[string]string{
		"postgresql+psycopg://app:pw@db:5433/shop":         "postgres app db 5433 shop",
		"postgres://127.0.0.1/shop?user=app":               "postgres app 127.0.0.1 0 shop",
		"host=db user=app dbname='shop' sslmode=disable":   "postgres app db 0 shop",
		"redis://:pw@cache/2":                              "redis  cache 0 2",
		"postgres://db/a%00b":                              "",
		"postgres://db:80/shop":                            "",
		"mysql://db/shop":                                  "",
		"postgres":                                         "",
		"https://example.com/postgres://nothing?dbname=db": "",
	} {
		got := ""
		if a, isAddress := infer.ServiceIn(value); isAddress {
			got = fmt.Sprintf("%s %s %s %d %s", a.Kind.Name, a.User, a.Host, a.Port, a.Database)
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", value, got, want)
		}
	}
}
