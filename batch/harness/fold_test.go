package harness_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

func (s store) fold(before time.Time) (nights int) {
	s.Helper()
	done, err := harness.Fold(s.Context(), s.config, before, false)
	must(s.T, err)
	for _, outcome := range done {
		nights += outcome.Nights
	}
	return nights
}

func (s store) folders() []string {
	dirs, err := runs.Find(s.config.Runs)
	must(s.T, err)
	return dirs
}

func (s store) onlyFold() string {
	s.Helper()
	folds := runs.Folds(s.config.Runs + "/app")
	if len(folds) != 1 {
		s.Fatalf("the folds are %q", folds)
	}
	return folds[0]
}

// backUp returns a function that puts a folder back.
func (s store) backUp(dir string) func() {
	copied := s.TempDir()
	must(s.T, os.CopyFS(copied, os.DirFS(dir)))
	return func() { must(s.T, os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(copied))) }
}

// quietStore has a real run and four quiet nights, of a lock file with an advisory.
func quietStore(t *testing.T) (s store, all []*runs.Run) {
	h, records := harnessWith(t, "npm", record("GHSA-FOLDED", "", "npm", "left-pad", "2.0.0"))
	s = newStore(t, h, records, gittest.New(t, "-- package.json --\n{}\n-- package-lock.json --\n"+
		`{"lockfileVersion": 3, "packages": {"node_modules/left-pad": {"version": "1.3.0"}}}`))
	for range 5 {
		all = append(all, s.night(0))
	}
	if runs.Month(filepath.Base(all[0].Dir)) != runs.Month(filepath.Base(all[4].Dir)) {
		return quietStore(t) // the month has just ended
	}
	return s, all
}

func TestFoldingSurvivesAKillAtAnyStep(t *testing.T) {
	s, all := quietStore(t)
	before, size := s.digests(), sizeOf(t, s.config.Runs)
	if done, err := harness.Fold(t.Context(), s.config, time.Now(), true); err != nil || done[1].Nights != 3 || sizeOf(t, s.config.Runs) != size {
		t.Fatalf("a dry run gave %+v and %v, or changed something", done, err)
	}
	restoreNight := s.backUp(all[3].Dir)
	if s.fold(all[2].Record.Started) != 1 || sizeOf(t, s.config.Runs) >= size {
		t.Fatal("a single night was not folded into less room")
	}
	restoreFold := s.backUp(s.onlyFold())
	if s.fold(time.Now()) != 2 || len(s.folders()) != 3 {
		t.Fatalf("beside the real run and the latest night there is more than one fold: %q", s.folders())
	}
	whole := s.onlyFold()
	leave := func(name string) func() {
		return func() { must(t, os.CopyFS(s.config.Runs+"/app/"+name, os.DirFS(all[4].Dir))) }
	}
	for state, steps := range map[string][]func(){
		"while writing the fold":    {restoreNight, restoreFold, leave(".folding")},
		"before removing anything":  {restoreNight, restoreFold},
		"before removing the night": {restoreNight},
		"before removing the fold":  {restoreFold},
		"while removing a night":    {restoreNight, leave(".folded")},
	} {
		for _, step := range steps {
			step()
		}
		s.stillHas(before, "a kill "+state)
		s.fold(time.Now())
		s.stillHas(before, "folding again after a kill "+state)
		if left, _ := filepath.Glob(s.config.Runs + "/app/*"); len(left) != 3 || s.onlyFold() != whole {
			t.Errorf("after a kill %s, folding again left %q", state, left)
		}
	}
	if next := s.night(0); next.Carried == nil {
		t.Error("the night after a folding is not quiet")
	}
}

func TestOnlyTrustedNightsAreFolded(t *testing.T) {
	s, all := quietStore(t)
	stranger, err := evidence.OpenSigner(t.TempDir() + "/other.key")
	must(t, err, os.RemoveAll(all[1].Dir+"/attest"), stranger.SignRun(runs.Reopen(all[1].Dir)), os.WriteFile(all[2].Dir+"/added", nil, 0o600))
	before := s.digests()
	if s.fold(time.Now()) != 1 || !slices.Contains(s.folders(), all[1].Dir) || !slices.Contains(s.folders(), all[2].Dir) {
		t.Errorf("the folders are %q", s.folders())
	}
	s.stillHas(before, "folding")
}

func TestAFoldIsOnlyAsGoodAsItsSignatureAndItsRun(t *testing.T) {
	s, all := quietStore(t)
	s.fold(time.Now())
	fold := s.onlyFold()
	edit := func(file, old, replacement string) error {
		content, err := os.ReadFile(file)
		must(t, err)
		return os.WriteFile(file, bytes.ReplaceAll(content, []byte(old), []byte(replacement)), 0o600)
	}
	restoreFold, restoreRun := s.backUp(fold), s.backUp(all[0].Dir)
	for name, c := range map[string]struct {
		tamper        func() error
		sound, doubts int
	}{
		"an edited night":    {func() error { return edit(fold+"/"+runs.FoldFile, "GHSA-FOLDED", "GHSA-OTHER") }, 2, 1},
		"no nights":          {func() error { return os.Remove(fold + "/" + runs.FoldFile) }, 2, 1},
		"no signature":       {func() error { return os.RemoveAll(fold + "/attest") }, 2, 1},
		"another format":     {func() error { return edit(fold+"/"+runs.RecordFile, runs.FoldFormat, runs.Format) }, 2, 1},
		"an edited run":      {func() error { return edit(all[0].Dir+"/"+runs.LookupFile, "GHSA-FOLDED", "GHSA-OTHER") }, 0, 5},
		"a run that is gone": {func() error { return os.RemoveAll(all[0].Dir) }, 0, 4},
	} {
		must(t, c.tamper())
		digests := s.digests()
		doubted := slices.DeleteFunc(slices.Clone(digests), func(d report.Digest) bool { return d.Doubt == "" })
		if len(doubted) != c.doubts || len(digests) != c.sound+c.doubts || slices.ContainsFunc(doubted, func(d report.Digest) bool { return len(d.Advisories) > 0 || d.Repository != "app" }) {
			t.Errorf("%s gives %+v", name, digests)
		}
		restoreFold()
		restoreRun()
	}

	// The evidence of an edit must outlive the next folding.
	must(t, edit(fold+"/"+runs.FoldFile, "GHSA-FOLDED", "GHSA-OTHER"))
	s.night(0)
	if s.fold(time.Now()) != 1 || !slices.ContainsFunc(s.digests(), func(d report.Digest) bool { return strings.Contains(d.Doubt, runs.FoldFile) }) {
		t.Errorf("after folding again, the folders are %q", s.folders())
	}
}

func TestFoldingNeedsTheKeyThatReadersKnow(t *testing.T) {
	s, _ := quietStore(t)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	development, absent := s.config, s.config
	development.SigningKey, development.TrustedKeys = "", []string{filepath.Dir(s.config.Runs) + "/signing.pub"}
	absent.SigningKey, absent.TrustedKeys = t.TempDir()+"/new.key", development.TrustedKeys
	for want, config := range map[string]harness.Config{"development key": development, "needs the signing key": absent} {
		if _, err := harness.Fold(t.Context(), config, time.Now(), false); err == nil || !strings.Contains(err.Error(), want) || len(s.folders()) != 5 {
			t.Errorf("want %q and no change, got %v and %q", want, err, s.folders())
		}
	}
}
