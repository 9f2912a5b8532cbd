// Package fleet reduces runs to digests, and makes the model of a fleet and its pages from those.
package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

const day = 24 * time.Hour

// A View is when and where an estate is shown.
type View struct {
	Now time.Time
	// StandsFor is how long a run stands for its repository, 3 days by default. After that the repository is unknown.
	StandsFor time.Duration
	// Address says where the site has the page of one kind and name. The fleet page has neither, and a list has only a name.
	Address func(kind, name string) string
	Security
}

// An Estate is the model of a fleet: who was in it on each day, which run stood for each, and what was open.
// It is computed once. Every page, badge, feed and gate about more than one run reads it, and none decides these
// things again.
type Estate struct {
	View
	Batches   []BatchDigest
	members   []*member // by name, with the retired ones
	plans     []*plan   // oldest first
	decisions []*decided
	feed      string // the address of a team's feed of advisories
	home      string // the address of a part's page; empty for the whole fleet
}

// NewEstate is EstateOf for runs without their batches' records.
func NewEstate(digests []Digest, view View) Estate { return EstateOf(digests, nil, view) }

// EstateOf computes the model from the digests of all runs and batches.
func EstateOf(digests []Digest, batches []BatchDigest, view View) Estate {
	view.StandsFor = cmp.Or(view.StandsFor, 3*day)
	digests = slices.DeleteFunc(slices.Clone(digests), func(d Digest) bool { return d.Check })
	slices.SortFunc(digests, func(a, b Digest) int {
		return cmp.Or(a.Started.Compare(b.Started), strings.Compare(a.Page, b.Page))
	})
	e := Estate{View: view, Batches: batches, plans: orderPlans(batches, view.Now)}
	members, renamed := map[string]*member{}, renamesIn(e.plans)
	named := func(name string, at time.Time) *member {
		today := renamed.today(name, at)
		if members[today] == nil {
			members[today] = &member{name: today, listings: map[*plan]listing{}}
		}
		m := members[today]
		if name != today && !slices.Contains(m.formerly, name) {
			m.formerly = append(m.formerly, name)
		}
		return m
	}
	type place struct{ repository, folder string }
	byFolder, byID := map[place]*plan{}, map[string]*plan{}
	for _, p := range e.plans {
		byID[p.record.ID] = p
		for _, entry := range p.record.Runs {
			named(entry.Repository, p.at).listings[p] = listing{entry: entry}
			if entry.Run != "" {
				byFolder[place{entry.Repository, entry.Run}] = p
			}
		}
	}
	for i := range digests {
		// A batch's record is not signed, so a run's own word on its batch counts first.
		d := &digests[i]
		p := cmp.Or(byID[d.Batch], byFolder[place{d.Repository, d.Folder}])
		if p == nil && !d.Verifies() {
			p = misdatedAround(e.plans, d.Started)
		}
		r := newSighting(d, p, view.Now)
		namedAt := r.at
		if r.misdated && p == nil { // it may be from before any rename
			namedAt = time.Time{}
		}
		m := named(d.Repository, namedAt)
		if r.member, m.runs = m, append(m.runs, r); r.plan != nil {
			m.listings[r.plan] = listing{m.listings[r.plan].entry, r}
		}
	}
	e.decisions = decisionsOf(view.Decisions, e.plans, view.Now)
	bySubject := map[string][]*decided{}
	for _, d := range e.decisions {
		bySubject[d.Subject()] = append(bySubject[d.Subject()], d)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		members[name].follow(e.plans, view)
		members[name].weigh(view, bySubject)
		e.members = append(e.members, members[name])
	}
	return e
}

// of returns the estate of some members.
func (e Estate) of(members ...*member) Estate {
	return Estate{View: e.View, members: members, plans: e.plans}
}

// active returns the members that are not retired.
func (e Estate) active() []*member {
	return slices.DeleteFunc(slices.Clone(e.members), func(m *member) bool { return m.now.state == Retired })
}
