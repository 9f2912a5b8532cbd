package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// BatchSentence says how a batch went.
func BatchSentence(b *runs.Batch) string {
	with := func(status runs.Status) int {
		return figures.CountIf(b.Runs, func(e runs.Entry) bool { return e.Status == status })
	}
	text := fmt.Sprintf("%d of %s finished", with(runs.Finished), words.Count(len(b.Runs), "run"))
	if b.AdvisoriesOnly {
		text += " (only advisories were looked up, and no repository was fetched)"
	} else if carried := figures.CountIf(b.Runs, func(e runs.Entry) bool { return e.Carried }); carried > 0 {
		text += fmt.Sprintf(" (%d unchanged and carried forward)", carried)
	}
	if stopped := figures.CountIf(b.Runs, func(e runs.Entry) bool {
		return e.Stopped && e.Status == runs.Finished
	}); stopped > 0 {
		text += fmt.Sprintf(" (%d stopped at the deadline, and partial)", stopped)
	}
	if failed := with(runs.Failed); failed > 0 {
		text += fmt.Sprintf(", %d failed", failed)
	}
	if left := len(b.Runs) - with(runs.Finished) - with(runs.Failed); left > 0 {
		text += fmt.Sprintf(", %d not run", left)
	}
	if !b.Finished.IsZero() {
		text += ", in " + words.Seconds(b.Finished.Sub(b.Started).Seconds())
	}
	if b.Resumed > 0 {
		text += ", resumed " + words.Count(b.Resumed, "time")
	}
	return text + "."
}

// A BatchDigest is what the model needs of a batch's record: who was planned, and who got no run.
// The runs speak for themselves.
type BatchDigest struct {
	record   runs.Batch
	sentence string
}

// DigestOfBatch reduces a record to its digest.
func DigestOfBatch(b *runs.Batch) BatchDigest {
	d := BatchDigest{record: *b, sentence: BatchSentence(b)}
	d.record.Runs = slices.Clone(b.Runs)
	for i := range d.record.Runs {
		d.record.Runs[i].Summary, d.record.Runs[i].Warnings = "", nil
	}
	return d
}

type batch struct {
	plan
	runs []*sighting
}

// batches returns the newest first. One whose record is lost is still known by its runs.
func (e Estate) batches() []batch {
	byID := map[string]batch{}
	for _, d := range e.Batches { // a caller may have set them after the model was computed
		byID[d.record.ID] = batch{plan: plan{BatchDigest: d, at: d.record.Started}}
	}
	for _, p := range e.plans {
		byID[p.record.ID] = batch{plan: *p}
	}
	for _, m := range e.members {
		for _, r := range m.runs {
			id := r.Batch
			if r.plan != nil {
				id = r.plan.record.ID
			}
			b, known := byID[id]
			if !known {
				b.record, b.at, b.misdated = runs.Batch{ID: id, Seed: r.Seed, Started: r.Started}, r.at, r.misdated
				b.sentence = "It has no record of its own."
			}
			b.runs = append(b.runs, r)
			byID[id] = b
		}
	}
	delete(byID, "")
	return slices.SortedFunc(maps.Values(byID), func(a, b batch) int { return comparePlans(&b.plan, &a.plan) })
}

func (p *plan) outcome() (said Line) {
	if p.misdated {
		said = line(Span{Text: "wrong clock", Tone: Unknown},
			" Its date is in the future or out of order, so its runs are passed over. ")
	}
	if p.record.Status == runs.Running {
		said = line(said, Span{Text: "incomplete", Tone: Unknown}, " It was stopped, or is still going. ")
	} else if len(p.record.Problems) > 0 {
		said = line(said, Span{Text: words.Count(len(p.record.Problems), "problem"), Tone: Bad}, " ")
	}
	return line(said, p.sentence)
}

// warnings say why the whole picture may be off: the latest batch did not do its work, or a clock was wrong.
func (e Estate) warnings() (all []Line) {
	unknown := figures.CountIf(e.members, func(m *member) bool {
		return m.now.state != Current && m.now.state != Retired
	})
	if unknown > 0 {
		all = append(all, line(Span{Text: "unknown", Tone: Unknown}, " No run stands for ", unknown, " of ",
			words.Count(len(e.active()), "repository"),
			". What was last known of each is shown with its date."))
	}
	latest := len(e.plans) - 1
	for latest >= 0 && !e.plans[latest].placed() {
		latest--
	}
	for i, p := range slices.Backward(e.plans) {
		unfinished := slices.ContainsFunc(p.record.Runs, func(entry runs.Entry) bool {
			return entry.Status != runs.Finished
		})
		troubled := p.misdated || unfinished || p.record.Status == runs.Running || len(p.record.Problems) > 0
		if i == latest && troubled || p.misdated && p.record.Started.After(e.Now) {
			said := line(link("The batch of "+words.Moment(p.record.Started), e.Address("batches", p.record.ID)), ": ",
				p.outcome())
			if len(p.record.Problems) > 0 {
				said = line(said, " Problems: ", words.Some(p.record.Problems, "; "), ".")
			}
			all = append(all, said)
		}
	}
	ahead := 0
	for _, m := range e.members {
		ahead += figures.CountIf(m.runs, func(r *sighting) bool {
			return r.misdated && r.Started.After(e.Now) && (r.plan == nil || !r.plan.misdated)
		})
	}
	if ahead > 0 {
		all = append(all, line(Span{Text: "wrong clock", Tone: Unknown}, " Passed over: ", words.Count(ahead, "run"),
			" with a date in the future."))
	}
	var shown []*sighting
	for _, m := range e.members {
		shown = append(shown, m.runs...)
	}
	if notice := calendarNotice(shown); notice != nil {
		all = append(all, notice)
	}
	return all
}

// calendarNotice says how many of some runs have dates of the demo's calendar, or nothing if none has.
func calendarNotice(shown []*sighting) Line {
	simulated := figures.CountIf(shown, func(r *sighting) bool { return r.Simulated })
	if simulated == 0 {
		return nil
	}
	return line(Span{Text: "simulated calendar", Tone: Neutral}, " The runs are real, but the demo dated ", simulated, " of ", len(shown),
		" back, to show weeks of history.")
}

func (e Estate) batchList() Block {
	var items []Line
	for _, b := range e.batches() {
		if len(items) < eventsShown {
			items = append(items, line(link(words.Moment(b.record.Started), e.Address("batches", b.record.ID)), ": ",
				b.outcome()))
		}
	}
	return Block{List: items}
}

func (e Estate) batchPage(b batch) Document {
	d := Document{Title: "Batch of " + words.Moment(b.record.Started)}
	var problems []Line
	for _, problem := range slices.Concat(b.record.Problems, b.record.Warnings) {
		problems = append(problems, line(problem))
	}
	d.Add("outcome", "Outcome", paragraph(b.outcome()), Block{List: problems}, paragraph(calendarNotice(b.runs)),
		paragraph(clause("Seed: ", code(b.record.Seed), "."), clause(" Runner: ", Span{Text: b.record.Runner}, ".")))
	var reviews []Line
	for _, review := range b.record.Reviews {
		reviews = append(reviews, line(review))
	}
	d.Add("reviews", "Proposals and feedback", Block{List: reviews})
	var rows [][]Line
	present := map[string]bool{}
	for _, r := range b.runs {
		present[r.Repository] = true
	}
	for _, entry := range b.record.Runs {
		name := link(entry.Repository, e.Address("repositories", entry.Repository))
		if len(e.plans) == 0 { // the model has not seen this record, so there may be no such page
			name.File = ""
		}
		if entry.Run == "" {
			rows = append(rows, row(name, strings.ReplaceAll(string(entry.Status), "-", " "), entry.Error))
		} else if !present[entry.Repository] {
			rows = append(rows,
				row(name, "gone", "The batch recorded the run "+entry.Run+", which is not in the folder of runs."))
		}
	}
	d.Add("left", "Repositories with no run", table(rows, "Repository", "Status", "Why"))
	d.Add("runs", "Runs", e.runTable(b.runs))
	return d
}
