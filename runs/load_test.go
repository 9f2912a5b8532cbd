package runs_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRun(t *testing.T, root, repository string) *runs.Writer {
	t.Helper()
	w, err := runs.Create(root, runs.Record{
		Format: runs.Format, Repository: repository, RunID: "abc", Status: runs.Finished, Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
	})
	must(t, err)
	must(t, w.JSON(runs.WorklistFile, runs.Worklist{Items: []runs.Item{
		{Package: "example.com/a", Folder: "example.com/a"}, {Package: "example.com/a/b", Folder: "example.com/a/b"}, {Package: "out of scope"},
	}}))
	must(t, w.JSON(runs.TriageFile.In("example.com/a/b"), runs.Triage{Threshold: 0.7}))
	return w
}

func TestLoadTakesNestedPackagesFromTheRecords(t *testing.T) {
	root := t.TempDir()
	w := newRun(t, root, "shop")
	if want := filepath.Join(root, "shop", "20260102T030405Z-abc"); w.Dir() != want {
		t.Errorf("folder = %s, want %s", w.Dir(), want)
	}
	run, err := runs.Load(w.Dir())
	must(t, err)
	if len(run.Packages) != 2 || run.Packages[0].Triage != nil || run.Packages[1].Triage == nil {
		t.Errorf("packages = %+v", run.Packages)
	}
	if run.Status() != runs.Incomplete {
		t.Errorf("an unsigned run that claims to be finished is %s", run.Status())
	}
}

func TestDamageNamesItsCauseAndCostsNoOtherRecord(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "secret.json")
	must(t, os.WriteFile(outside, []byte(`{"passed": true}`), 0o600))
	for want, damage := range map[string]func(file string) error{
		"unexpected end":        func(file string) error { return os.WriteFile(file, []byte(`{"passed": tr`)[:10], 0o600) },
		"not a regular file":    func(file string) error { return os.Symlink(outside, file) },
		"a regular file":        func(file string) error { return syscall.Mkfifo(file, 0o600) },
		"larger than the limit": func(file string) error { must(t, os.WriteFile(file, nil, 0o600)); return os.Truncate(file, 1<<30) },
	} {
		w := newRun(t, t.TempDir(), "shop")
		file := filepath.Join(w.Dir(), runs.SelfcheckFile)
		must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(t, damage(file))
		run, err := runs.Load(w.Dir())
		must(t, err)
		if run.Selfcheck != nil || len(run.Damage) != 1 || !strings.Contains(run.Damage[0].Detail, want) || run.Worklist == nil {
			t.Errorf("want damage %q and the other records; got %+v", want, run.Damage)
		}
	}
}

func TestAnUnknownFormatIsNotGuessedAt(t *testing.T) {
	w := newRun(t, t.TempDir(), "shop")
	must(t, w.JSON(runs.RecordFile, runs.Record{Format: "fleetproof/run/v9"}))
	run, err := runs.Load(w.Dir())
	must(t, err)
	if run.Worklist != nil || len(run.Damage) != 1 || !strings.Contains(run.Damage[0].Detail, "v9") {
		t.Errorf("damage = %+v", run.Damage)
	}
}

func TestFindIsNotMisledByARepositoryNamedAttest(t *testing.T) {
	root := t.TempDir()
	want := []string{newRun(t, root, "attest").Dir(), newRun(t, root, "shop").Dir()}
	if got, err := runs.Find(root); err != nil || !slices.Equal(got, want) {
		t.Errorf("Find = %v, %v; want %v", got, err, want)
	}
}

func TestWriterStaysInsideTheRun(t *testing.T) {
	if err := newRun(t, t.TempDir(), "shop").File("../escaped", nil); err == nil {
		t.Error("a path out of the folder was written")
	}
}
