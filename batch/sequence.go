package batch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
	"github.com/fleetproof/fleetproof/runs"
)

// A heading is the start of a batch's record. Its entries are not read, since a year of them is large.
type heading struct {
	id, fleet, series string
	number            int
	started, finished time.Time
}

const headingBytes = 4 << 10

// headings lists the stored batches in the order in which they were made. It passes over one that cannot be read.
func headings(root string) (all []heading) {
	ids, _ := runs.BatchIDs(root) // a batch will report what is wrong with the folder
	for _, id := range ids {
		if h := readHeading(root, id); !h.started.IsZero() {
			all = append(all, h)
		}
	}
	slices.SortStableFunc(all, func(a, b heading) int { return cmp.Compare(a.number, b.number) })
	return all
}

func readHeading(root, id string) heading {
	h := heading{id: id}
	// Without O_NONBLOCK, opening a pipe would wait for ever.
	file, err := os.OpenFile(filepath.Join(root, runs.BatchesFolder, id+".json"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return h
	}
	defer file.Close()
	fields := map[json.Token]any{"number": &h.number, "fleet": &h.fleet, "series": &h.series, "started": &h.started, "finished": &h.finished}
	decoder := json.NewDecoder(io.LimitReader(file, headingBytes))
	for _, err = decoder.Token(); err == nil && decoder.More(); {
		key, _ := decoder.Token() // Decode then fails too
		err = decoder.Decode(cmp.Or[any](fields[key], new(json.RawMessage)))
	}
	return h
}

// LastActive returns when the latest batch ended, or began if it never did. It is zero if there has been none.
// Times that are still to come are passed over.
func LastActive(root string) (last time.Time) {
	for _, h := range headings(root) {
		for _, t := range []time.Time{h.started, h.finished} {
			if t.After(last) && !wallclock.Ahead(t) {
				last = t
			}
		}
	}
	return last
}

func nextNumber(earlier []heading) int {
	if len(earlier) == 0 {
		return 1
	}
	return earlier[len(earlier)-1].number + 1
}

// seriesOf returns the series that a fleet file has begun in this folder, if any.
func seriesOf(earlier []heading, fleet string) string {
	for _, h := range slices.Backward(earlier) {
		if h.fleet == fleet && h.series != "" {
			return h.series
		}
	}
	return ""
}

// clockWarnings looks only at the latest batch, so that one wrong night is not reported for a year.
func clockWarnings(earlier []heading) []string {
	if len(earlier) == 0 {
		return nil
	}
	last, before := earlier[len(earlier)-1], earlier[max(len(earlier)-2, 0)]
	switch {
	case wallclock.Ahead(last.started):
		return []string{fmt.Sprintf("the last batch, %s, is dated after this one, so the clock was wrong then or is wrong now; runs dated in the future are passed over", last.id)}
	case last.started.Before(before.started) && !wallclock.Ahead(before.started):
		return []string{fmt.Sprintf("the last batch, %s, is dated before the one that it followed, %s, so the clock was wrong for one of them", last.id, before.id)}
	}
	return nil
}
