package fleet

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// clockSkew is how far two machines' clocks may differ before one counts as wrong.
const clockSkew = time.Hour

// A plan is a batch as the model reads it: who was to be run, and when.
type plan struct {
	BatchDigest
	at       time.Time // its place in history
	misdated bool      // its clock was wrong, so its runs are passed over
}

// orderPlans finds the batches whose clock was wrong, and puts each of them where its number says that it belongs.
func orderPlans(batches []BatchDigest, now time.Time) []*plan {
	var plans []*plan
	series := map[string][]*plan{}
	for _, b := range batches {
		p := &plan{BatchDigest: b, at: earlier(b.record.Started, now), misdated: b.record.Started.After(now.Add(clockSkew))}
		if plans = append(plans, p); b.record.Number > 0 {
			series[b.record.Series] = append(series[b.record.Series], p)
		}
	}
	for _, numbered := range series {
		slices.SortFunc(numbered, byNumber)
		markOutOfOrder(slices.DeleteFunc(slices.Clone(numbered), func(p *plan) bool { return p.misdated }))
		next := now
		for _, p := range slices.Backward(numbered) {
			if p.misdated {
				p.at = next.Add(-time.Nanosecond)
			}
			next = p.at
		}
	}
	slices.SortFunc(plans, comparePlans)
	return plans
}

func byNumber(a, b *plan) int {
	return cmp.Or(a.record.Number-b.record.Number, strings.Compare(a.record.ID, b.record.ID))
}

func comparePlans(a, b *plan) int { return cmp.Or(a.at.Compare(b.at), byNumber(a, b)) }

// markOutOfOrder believes the longest chain of batches whose dates rise with their numbers.
// Where either of two batches could be the wrong one, it believes neither.
func markOutOfOrder(plans []*plan) {
	follows := func(i, j int) bool { return !plans[j].at.Add(clockSkew).Before(plans[i].at) }
	before, after, longest := make([]int, len(plans)), make([]int, len(plans)), 0
	for j := range plans {
		for i := range j {
			if follows(i, j) {
				before[j] = max(before[j], before[i]+1)
			}
		}
		longest = max(longest, before[j])
	}
	rivals := map[int]int{} // for each place in a longest chain
	for i := len(plans) - 1; i >= 0; i-- {
		for j := i + 1; j < len(plans); j++ {
			if follows(i, j) {
				after[i] = max(after[i], after[j]+1)
			}
		}
		if before[i]+after[i] == longest {
			rivals[before[i]]++
		}
	}
	for i, p := range plans {
		p.misdated = before[i]+after[i] < longest || rivals[before[i]] > 1
	}
}

// readable is false for a record that is damaged, which says nothing of who is in the fleet.
func (p *plan) readable() bool { return p.record.Format == runs.BatchFormat }

// placed is false for a batch with a wrong clock and no number, whose place in history nothing tells.
func (p *plan) placed() bool { return !p.misdated || p.record.Number > 0 }

func (p *plan) undiscovered() bool {
	return p.record.Undiscovered || p.record.Number == 0 && // such a record has only the sentence
		slices.ContainsFunc(p.record.Problems, func(problem string) bool {
			return strings.HasPrefix(problem, "discovery in ")
		})
}

// covers reports whether a run started while the batch was at work, as it does unless a worker's clock is wrong.
func (p *plan) covers(started time.Time) bool {
	r := p.record
	return !started.Before(r.Started.Add(-clockSkew)) &&
		(r.Finished.IsZero() || !started.After(r.Finished.Add(clockSkew)))
}

// misdatedAround finds the batch with a wrong clock that left a run which it could not record, as when it was killed.
func misdatedAround(plans []*plan, started time.Time) *plan {
	for _, p := range plans {
		if p.misdated && p.covers(started) && started.Before(p.record.Started.Add(day)) {
			return p
		}
	}
	return nil
}

// A rename gives a repository's history up to a time to another name.
type rename struct {
	to    string
	until time.Time
}

// renames holds those of each former name, oldest first.
type renames map[string][]rename

func renamesIn(plans []*plan) renames {
	all := renames{}
	for _, p := range plans {
		for _, entry := range p.record.Runs {
			for _, former := range entry.Formerly {
				all[former] = append(all[former], rename{entry.Repository, p.at})
			}
		}
	}
	return all
}

// today returns the name of the repository that had a name at a time. Another repository may have taken the name since.
func (all renames) today(name string, at time.Time) string {
	for _, r := range all[name] {
		if r.until.After(at) {
			return all.today(r.to, r.until)
		}
	}
	return name
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
