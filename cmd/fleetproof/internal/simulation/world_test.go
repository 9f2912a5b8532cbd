package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed"
)

const (
	day      = 24 * time.Hour
	nights   = 30
	packages = 3
	hidden   = packages - 1 // the package whose lock file a partial run cannot read
)

var firstNight = time.Date(2024, 3, 1, 2, 0, 0, 0, time.UTC)

// Each package has one advisory, which applies to the flawed version.
const (
	absent = ""
	flawed = "1.0.0"
	fixed  = "2.0.0"
)

// A truth is how a repository really is.
type truth struct {
	version          [packages]string
	cleared, advised [packages]bool
	unsure           [packages]bool // the run cannot tell whether the code reaches the flaw
	weak, defective  bool
	suiteBroken      bool // its own tests cannot run, which only today's measure notices
}

func (t truth) flagged(p int) bool { return t.version[p] == flawed && t.advised[p] }
func (t truth) exposed(p int) bool { return t.flagged(p) && !t.cleared[p] }

func (t truth) reached(p int) bool { return t.exposed(p) && !t.unsure[p] }

// A fate is what a batch did about a repository.
type fate string

const (
	whole        fate = "a whole run"
	lookupFailed fate = "a failed lookup"
	partial      fate = "a partial inventory"
	failed       fate = "a failed run"
	killed       fate = "a killed run"
	stranger     fate = "another key"
	leftOut      fate = "no run"
	dropped      fate = "retirement"
)

// An outcome is one night of one repository.
type outcome struct {
	truth
	fate             fate
	at               time.Time // by a true clock
	dir              string
	carries          *outcome
	misdated, spoilt bool
	measured         bool // by a version that tries the repository's tests against all mutants
}

type repository struct {
	truth
	name      string
	formerly  []string
	listed    bool
	history   []*outcome
	decisions [packages]*decision
}

// A world is one fleet and its folder of runs.
type world struct {
	*testing.T
	random        *seed.Stream
	config        harness.Config
	ours, theirs  *evidence.Signer
	policy        evidence.Policy
	repositories  []*repository
	night, serial int
	batches       int
	wrongClocks   int
	upgradeNight  int // the first on which runs are measured
	happened      map[string]int
	log           []string
	changed       []string // folders of repositories in which stored runs changed tonight
}

func (w *world) must(errs ...error) {
	w.Helper()
	for _, err := range errs {
		if err != nil {
			w.Fatal(err)
		}
	}
}

func newWorld(t *testing.T, random *seed.Stream) *world {
	dir := t.TempDir()
	w := &world{T: t, random: random, happened: map[string]int{}}
	w.config = harness.Config{Runs: filepath.Join(dir, "runs"), Cache: filepath.Join(dir, "cache"), SigningKey: filepath.Join(dir, "ours.key")}
	var ourErr, theirErr error
	w.ours, ourErr = evidence.OpenSigner(w.config.SigningKey)
	w.theirs, theirErr = evidence.OpenSigner(filepath.Join(dir, "theirs.key"))
	if w.must(ourErr, theirErr, os.Mkdir(w.config.Runs, 0o755)); w.chance(70) {
		w.policy = w.policy.With(w.ours.Public())
	}
	w.upgradeNight = random.IntN(nights / 2)
	w.add()
	w.add()
	return w
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

func (w *world) note(what string, about ...any) {
	w.happened[what]++
	w.log = append(w.log, fmt.Sprint("night ", w.night, ": ", what, " ", about))
}

func (w *world) dusk() time.Time { return firstNight.Add(time.Duration(w.night) * day) }
func (w *world) now() time.Time  { return w.dusk().Add(6 * time.Hour) }

func (w *world) newName() string {
	w.serial++
	return fmt.Sprint("app", w.serial)
}

func (w *world) add() {
	r := &repository{name: w.newName(), listed: true}
	for p := range packages {
		r.version[p], r.advised[p] = seed.Pick(w.random, []string{absent, flawed, flawed, fixed}), w.chance(70)
		r.unsure[p] = w.chance(50)
	}
	w.repositories = append(w.repositories, r)
}

// play is one day's commits, the night's batch, and what people then do to the folder of runs.
func (w *world) play() {
	for _, r := range w.repositories {
		if w.chance(35) {
			w.commit(&r.truth)
		}
		if w.chance(25) {
			r.unsure = [packages]bool{w.chance(50), w.chance(50), w.chance(50)}
		}
		if w.chance(25) && len(r.history) > 0 {
			w.decide(r)
		}
	}
	if w.night > 0 && w.chance(10) {
		w.note("a lost night")
	} else {
		w.batch()
	}
	r := seed.Pick(w.random, w.repositories)
	if w.chance(15) && len(r.history) > 0 {
		w.note("a side branch", r.name)
		side := &outcome{truth: r.truth, fate: whole, at: w.dusk().Add(3 * time.Hour)}
		side.version, side.weak = [packages]string{fixed, fixed, fixed}, !r.weak
		w.write(r.name, side, side.at, "", "bump")
	}
	if w.chance(12) && len(r.history) > 0 {
		w.tamper(r.history[max(0, len(r.history)-1-w.random.IntN(2)*w.random.IntN(len(r.history)))])
	}
	if w.chance(8) {
		w.prune()
	}
}

func (w *world) commit(t *truth) {
	switch p := w.random.IntN(packages); w.random.IntN(9) {
	case 0, 1:
		t.version[p] = flawed
	case 2:
		t.version[p] = fixed
	case 3:
		t.version[p] = absent
	case 4:
		t.cleared[p] = !t.cleared[p]
	case 5:
		t.advised[p] = !t.advised[p]
	case 6:
		t.weak = !t.weak
	case 7:
		t.defective = !t.defective
	case 8:
		t.suiteBroken = !t.suiteBroken
	}
}

func (w *world) changeFleet() {
	switch r := seed.Pick(w.random, w.repositories); {
	case w.chance(4) && len(w.repositories) < 4:
		w.add()
	case len(r.history) == 0:
	case r.listed && w.chance(6):
		w.note("a rename", r.name)
		r.formerly, r.name = append(r.formerly, r.name), w.newName()
	case w.chance(map[bool]int{true: 5, false: 25}[r.listed]):
		r.listed = !r.listed
	}
}

func (w *world) batch() {
	w.batches++
	record, clock := runs.Batch{Format: runs.BatchFormat, Number: w.batches, Series: "the first", Status: runs.Finished, Runs: []runs.Entry{}}, w.dusk()
	// With few batches around it, a wrong date could not be told from a right one.
	misdated := w.batches > 4 && w.wrongClocks < 2 && w.chance(5)
	if misdated {
		w.wrongClocks++
		clock = clock.Add(seed.Pick(w.random, []time.Duration{365 * day, 9*day + 12*time.Hour, -400 * day}))
		w.note("a wrong clock", clock)
	} else if record.Undiscovered = w.batches > 1 && w.chance(4); record.Undiscovered {
		w.note("a failed discovery")
	} else {
		w.changeFleet()
	}
	record.ID, record.Started, record.Finished = runs.BatchID(clock), clock, clock.Add(time.Hour)
	for _, d := range w.decisions() {
		record.Decisions = append(record.Decisions, d.Key())
	}
	for _, r := range w.repositories {
		o := &outcome{truth: r.truth, at: w.dusk().Add(time.Minute), misdated: misdated, fate: w.fateOf()}
		o.measured = w.night >= w.upgradeNight
		if !r.listed && r.history[len(r.history)-1].fate == dropped {
			continue
		}
		if r.history = append(r.history, o); !r.listed {
			o.fate, o.at, o.misdated = dropped, w.dusk(), false
		} else if record.Undiscovered && w.chance(50) {
			o.fate = leftOut
		} else {
			record.Runs = append(record.Runs, w.run(r, o, clock.Add(time.Minute), record.ID))
		}
		w.note(string(o.fate), r.name, o.truth, o.carries != nil)
	}
	w.must(record.Save(w.config.Runs))
}

func (w *world) fateOf() fate {
	f := seed.Pick(w.random, []fate{lookupFailed, lookupFailed, partial, partial, failed, killed, stranger, leftOut})
	if w.chance(70) || f == stranger && w.policy.Empty() {
		return whole
	}
	return f
}

func (w *world) run(r *repository, o *outcome, clock time.Time, batch string) runs.Entry {
	entry := runs.Entry{Repository: r.name, Formerly: r.formerly, Status: runs.NotStarted}
	if o.fate == leftOut {
		return entry
	}
	for _, earlier := range slices.Backward(r.history[:len(r.history)-1]) {
		if earlier.counts() && earlier.carries == nil && earlier.fate != failed {
			_, err := os.Stat(filepath.Join(earlier.dir, runs.PruneFolder))
			same := earlier.truth == o.truth && earlier.measured == o.measured
			if err != nil && same && earlier.fate == whole && (o.fate == whole || o.fate == lookupFailed) && filepath.Base(filepath.Dir(earlier.dir)) == r.name {
				o.carries = earlier
				w.happened["a quiet night"]++
			}
			break
		}
	}
	if w.write(r.name, o, clock, batch, "main"); o.fate != killed {
		entry.Status, entry.Run = runs.Finished, filepath.Base(o.dir)
	}
	return entry
}

func (w *world) prune() {
	before := w.now().Add(-time.Duration(w.random.IntN(6)) * day)
	pruned, pruneErr := harness.Prune(w.Context(), w.config, before, false)
	folded, foldErr := harness.Fold(w.Context(), w.config, before, false)
	w.must(pruneErr, foldErr)
	for _, one := range slices.Concat(pruned, folded) {
		if one.Files > 0 {
			w.note(map[bool]string{true: "a fold", false: "a pruned run"}[one.Nights > 0], one.Run)
			w.changed = append(w.changed, filepath.Join(w.config.Runs, filepath.Dir(one.Run)))
		}
	}
}
