package simulation

import (
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestPruningSparesTheUnitsOfTheNewestFullRunAlone(t *testing.T) {
	w := newWorld(t, seedtest.Seed(t).Stream("world"))
	byHand := []*outcome{{fate: whole, measured: true}, {fate: whole, measured: true}, {fate: failed}}
	for i, o := range byHand {
		w.write("app", o, firstNight.Add(time.Duration(i)*day), "", "main")
	}
	_, err := harness.Prune(t.Context(), w.config, firstNight.Add(30*day), false)
	w.must(err)
	for i, want := range []bool{false, true} {
		if has := runs.Examine(byHand[i].dir).Has(own.Path(runs.UnitsFile)); has != want {
			t.Errorf("run %d has its units: %t", i, has)
		}
	}
}
