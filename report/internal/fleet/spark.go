package fleet

import (
	"fmt"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/words"
)

const sparkDays = 30

// A reading is one day's value. One that is not known has no line, and one that is not whole has a mark below it.
type reading struct {
	value        int
	known, whole bool
}

// sparkline draws readings that end today, on a scale that reaches at least top. Its text says the same in words.
func sparkline(readings []reading, top int, unit string) Span {
	const step, bottom, height = 3, 16, 14 // on the canvas of a document.Spark
	var known []int
	doubted := 0
	for _, r := range readings {
		if top = max(top, r.value); r.known {
			known = append(known, r.value)
		}
	}
	if len(known) == 0 || len(readings) < 2 { // one day is no trend
		return Span{}
	}
	var path, doubts strings.Builder
	for i := 0; i < len(readings); {
		r, n := readings[i], 1
		for i+n < len(readings) && readings[i+n] == r {
			n++
		}
		x, y := step*(sparkDays-len(readings)+i), bottom-height*r.value/max(top, 1)
		if r.known && i > 0 && readings[i-1].known {
			fmt.Fprintf(&path, "V%dh%d", y, step*n)
		} else if r.known {
			fmt.Fprintf(&path, "M%d %dh%d", x, y, step*n)
		}
		if !r.known || !r.whole {
			fmt.Fprintf(&doubts, "M%d 19h%d", x, step*n)
			doubted += n
		}
		i += n
	}
	text := fmt.Sprintf("from %d%s to %d%[2]s in %[4]s", known[0], unit, known[len(known)-1], words.Count(len(readings), "day"))
	if doubted > 0 {
		text += fmt.Sprintf(", not fully known on %d", doubted)
	}
	return Span{Text: text, Spark: &document.Spark{Line: path.String(), Doubts: doubts.String()}}
}

// endOfDay is the last moment of the day that is some days back, or now for today.
func (v View) endOfDay(back int) time.Time {
	if back == 0 {
		return v.Now
	}
	return v.Now.UTC().Truncate(day).AddDate(0, 0, 1-back).Add(-1)
}

// sparks draws the open advisories of some members, and what their tests catch.
func (v View) sparks(members ...*member) (advisories, strength Span) {
	var open, caught []reading
	for back := sparkDays - 1; back >= 0; back-- {
		var d Day
		n := 0
		for _, m := range members {
			if then := m.at(v.endOfDay(back), v.StandsFor); then.state != "" && then.state != Retired {
				d.addFigures(then)
				n += then.open
			}
		}
		if d.Repositories > 0 || len(open) > 0 {
			open = append(open, reading{n, n > 0 || d.clean > 0, d.AdvisoriesUnknown == 0})
			caught = append(caught, reading{d.ownShare(), d.catch.Known(), d.strengthDoubt() == ""})
		}
	}
	return sparkline(open, 1, ""), sparkline(caught, 100, "%")
}
