package simulation

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
	"github.com/fleetproof/fleetproof/site"
)

var (
	histories = flag.Int("histories", 24, "how many histories to play")
	sites     = flag.Int("sites", 2, "how many of them also build their site")
)

func TestTheModelAgreesWithTheOracleEveryNight(t *testing.T) {
	s, happened := seedtest.Seed(t), map[string]int{}
	var mu sync.Mutex
	t.Run("histories", func(t *testing.T) {
		for i := range *histories {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, s.Stream("history", fmt.Sprint(i)))
				w.playAll(i < *sites)
				mu.Lock()
				defer mu.Unlock()
				for what, n := range w.happened {
					happened[what] += n
				}
			})
		}
	})
	t.Log(happened)
	// A simulation in which nothing happens would pass too.
	for _, what := range []string{
		"a lost night", "a side branch", "a rename", "a wrong clock", "a failed discovery", "a pruned run", "a fold", "a quiet night", "tampering", string(dropped),
		string(lookupFailed), string(report.Upgraded), string(report.Removed), string(report.Repaired), string(report.NotFound),
		"a decision that held", "a lapsed decision", "a decision that evidence ended", "a use of a package",
	} {
		if happened[what] == 0 && !t.Failed() {
			t.Errorf("no history had %s", what)
		}
	}
}

func (w *world) playAll(withSite bool) {
	read, options := map[string][]report.Digest{}, site.Options{Runs: w.config.Runs, Out: w.TempDir(), Policy: w.policy, Cache: w.TempDir()}
	for w.night = 0; w.night < nights; w.night++ {
		w.play()
		estate := w.model(read)
		w.compare(estate.Members())
		w.compareFleetPage(estate)
		w.compareWho(estate, options.Cache)
		// The draw is made in any case, so that a history is the same with a site and without.
		if builds := w.chance(10) || w.night == nights-1; builds && withSite {
			options.Now, options.Security.Decisions = w.now(), w.decisions()
			var exported struct{ Repositories []report.Member }
			w.must(json.Unmarshal([]byte(w.build(options)["fleet.json"]), &exported))
			w.compare(exported.Repositories)
		}
	}
	for _, m := range w.model(read).Members() {
		for _, interval := range slices.Concat(m.Exposures, m.Regressions, m.Findings) {
			w.happened[string(cmp.Or(interval.Reason, "still open"))]++
		}
	}
	if withSite {
		incremental := w.filesOf(options.Out)
		options.Out = w.TempDir()
		cold := w.build(options)
		for _, name := range slices.Concat(slices.Collect(maps.Keys(cold)), slices.Collect(maps.Keys(incremental))) {
			if cold[name] != incremental[name] {
				w.failf("%s differs between the incremental site and a cold one", name)
			}
		}
	}
}

// model reads the folder of runs. It keeps the digests of repositories in which nothing stored has changed.
func (w *world) model(read map[string][]report.Digest) report.Estate {
	maps.DeleteFunc(read, func(dir string, _ []report.Digest) bool { return slices.Contains(w.changed, filepath.Dir(dir)) })
	w.changed = nil
	dirs, findErr := runs.Find(w.config.Runs)
	ids, listErr := runs.BatchIDs(w.config.Runs)
	w.must(findErr, listErr)
	var digests []report.Digest
	for _, dir := range dirs {
		if read[dir] == nil {
			for run, verification := range w.policy.Open(dir) {
				d := report.DigestOf(run, verification)
				d.Page = dir
				read[dir] = append(read[dir], d)
			}
		}
		digests = append(digests, read[dir]...)
	}
	var batches []report.BatchDigest
	for _, id := range ids {
		record, err := runs.LoadBatch(w.config.Runs, id)
		w.must(err)
		batches = append(batches, report.DigestOfBatch(record))
	}
	return report.EstateOf(digests, batches, report.View{
		Now: w.now(), Address: func(kind, name string) string { return kind + "/" + name }, Security: report.Security{Decisions: w.decisions()},
	})
}

func (w *world) failf(format string, about ...any) {
	w.Helper()
	w.Fatalf("after night %d, %s\n%s", w.night, fmt.Sprintf(format, about...), strings.Join(w.log, "\n"))
}

func (w *world) compare(members []report.Member) {
	if len(members) != len(w.repositories) {
		w.failf("there are %d members for %d repositories: %+v", len(members), len(w.repositories), members)
	}
	for _, r := range w.repositories {
		i := slices.IndexFunc(members, func(m report.Member) bool { return m.Name == r.name })
		if i < 0 {
			w.failf("%s is absent", r.name)
		}
		m := members[i]
		if found := r.flatteries(m); len(found) > 0 {
			w.failf("%s looks better than it is: %s", r.name, found)
		}
		if want := r.state(w.now()); m.State != want || m.AllLookedUp != (want == report.Current && r.last().fate == whole) {
			w.failf("%s is %s with all looked up %t, and should be %s", r.name, m.State, m.AllLookedUp, want)
		}
		// The simulated records decide only G11. Other goals come and go with the lookup.
		strength := slices.DeleteFunc(slices.Clone(m.Regressions), func(i report.Interval) bool { return i.Subject != "G11" })
		got, want := slices.Concat(m.Exposures, strength, m.Findings), slices.Concat(w.withRulings(r, r.exposures()), r.regressions(), r.findings())
		if describe(got) != describe(want) {
			w.failf("%s has\n%s\nand should have\n%s", r.name, describe(got), describe(want))
		}
	}
}

func describe(intervals []report.Interval) string {
	var lines []string
	for _, i := range intervals {
		lines = append(lines, fmt.Sprint(i))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// compareFleetPage holds the colours and the attention to the truth.
func (w *world) compareFleetPage(estate report.Estate) {
	rows, badges := estate.Fleet().Repositories, map[string]report.Span{}
	for one, latest := range estate.Repositories {
		badges[latest.Repository] = one.Badge()
	}
	for _, r := range w.repositories {
		i, state := slices.IndexFunc(rows, func(s report.Standing) bool { return s.Name == r.name }), r.state(w.now())
		if (i < 0) != (state == report.Retired) {
			w.failf("%s is %s, and has row %d", r.name, state, i)
		} else if i < 0 {
			continue
		}
		if want := r.catch(w.now()); rows[i].Catch != want {
			w.failf("the tests of %s are shown to catch %q, and not %q", r.name, rows[i].Catch, want)
		}
		clean := state == report.Current && r.last().fate == whole && !r.last().exposed(0) && !r.last().exposed(1) && !r.last().exposed(2)
		pressing := slices.ContainsFunc(w.withRulings(r, r.exposures()), func(x report.Interval) bool { return x.Reason == "" && x.Decision == "" })
		settled := state == report.Current && r.last().fate == whole && !pressing
		if (rows[i].Advisories.Tone == report.Good) != clean || !settled && (len(rows[i].Attention) == 0 || badges[r.name].Tone == report.Good) {
			w.failf("%s is shown as %+v with the badge %+v, and clean is %t", r.name, rows[i], badges[r.name], clean)
		}
		if state == report.Unverified && i > 0 && !strings.HasPrefix(rows[i-1].Attention.String(), "evidence") {
			w.failf("%s does not verify, and comes after %s", r.name, rows[i-1].Name)
		}
	}
}

func (w *world) build(options site.Options) map[string]string {
	_, err := site.Build(w.Context(), options)
	w.must(err)
	w.happened["a build"]++
	return w.filesOf(options.Out)
}

func (w *world) filesOf(dir string) map[string]string {
	files := map[string]string{}
	w.must(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	return files
}
