package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// BatchSentence says how a batch went.
func BatchSentence(b *runs.Batch) string {
	with := func(status runs.Status) int {
		return count(b.Runs, func(e runs.Entry) bool { return e.Status == status })
	}
	text := fmt.Sprintf("%d of %s finished", with(runs.Finished), Count(len(b.Runs), "run"))
	if carried := count(b.Runs, func(e runs.Entry) bool { return e.Carried }); carried > 0 {
		text += fmt.Sprintf(" (%d unchanged and carried forward)", carried)
	}
	if stopped := count(b.Runs, func(e runs.Entry) bool { return e.Stopped && e.Status == runs.Finished }); stopped > 0 {
		text += fmt.Sprintf(" (%d stopped at the deadline, and partial)", stopped)
	}
	if failed := with(runs.Failed); failed > 0 {
		text += fmt.Sprintf(", %d failed", failed)
	}
	if left := len(b.Runs) - with(runs.Finished) - with(runs.Failed); left > 0 {
		text += fmt.Sprintf(", %d not run", left)
	}
	if !b.Finished.IsZero() {
		text += ", in " + seconds(b.Finished.Sub(b.Started).Seconds())
	}
	if b.Resumed > 0 {
		text += ", resumed " + Count(b.Resumed, "time")
	}
	return text + "."
}

// A BatchDigest is what pages need of a batch's record. Its runs speak for themselves.
type BatchDigest struct {
	record   runs.Batch // with only the entries that left no run
	sentence string
}

// DigestOfBatch reduces a record to its digest.
func DigestOfBatch(b *runs.Batch) BatchDigest {
	d := BatchDigest{record: *b, sentence: BatchSentence(b)}
	d.record.Runs = nil
	for _, entry := range b.Runs {
		if entry.Run == "" {
			d.record.Runs = append(d.record.Runs, entry)
		}
	}
	return d
}

type batch struct {
	BatchDigest
	digests []Digest
}

// batches returns the newest first. One whose record is lost is still known by its runs.
func (e Estate) batches() []batch {
	byID := map[string]batch{}
	for _, d := range e.Batches {
		byID[d.record.ID] = batch{BatchDigest: d}
	}
	for _, h := range e.histories {
		for _, d := range h {
			b, known := byID[d.Batch]
			if !known {
				b.record = runs.Batch{ID: d.Batch, Seed: d.Seed, Started: d.Started}
				b.sentence = "It has no record of its own."
			}
			b.digests = append(b.digests, d)
			byID[d.Batch] = b
		}
	}
	delete(byID, "")
	return slices.SortedFunc(maps.Values(byID), func(a, b batch) int {
		return cmp.Or(b.record.Started.Compare(a.record.Started), strings.Compare(b.record.ID, a.record.ID))
	})
}

func (b batch) outcome() Line {
	if b.record.Status == runs.Running {
		return line(Span{Text: "incomplete", Tone: Unknown}, " It was stopped, or is still going. ", b.sentence)
	}
	if len(b.record.Problems) > 0 {
		return line(Span{Text: Count(len(b.record.Problems), "problem"), Tone: Bad}, " ", b.sentence)
	}
	return line(b.sentence)
}

func (e Estate) batchList() Block {
	var items []Line
	for _, b := range e.batches() {
		if len(items) < eventsShown {
			items = append(items, line(link(moment(b.record.Started), e.Address("batches", b.record.ID)), ": ", b.outcome()))
		}
	}
	return Block{List: items}
}

func (e Estate) batchPage(b batch) Document {
	d := Document{Title: "Batch of " + moment(b.record.Started)}
	var problems []Line
	for _, problem := range b.record.Problems {
		problems = append(problems, line(problem))
	}
	d.add("outcome", "Outcome", paragraph(b.outcome()), Block{List: problems},
		paragraph(clause("Seed: ", code(b.record.Seed), "."), clause(" Runner: ", Span{Text: b.record.Runner}, ".")))
	var reviews []Line
	for _, review := range b.record.Reviews {
		reviews = append(reviews, line(review))
	}
	d.add("reviews", "Proposals and feedback", Block{List: reviews})
	var rows [][]Line
	for _, entry := range b.record.Runs {
		rows = append(rows, row(entry.Repository, strings.ReplaceAll(string(entry.Status), "-", " "), entry.Error))
	}
	d.add("left", "Repositories with no run", table(rows, "Repository", "Status", "Why"))
	d.add("runs", "Runs", e.runTable(b.digests))
	return d
}
