package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

const day = 24 * time.Hour

// A View is when and where an estate is shown.
type View struct {
	Now time.Time
	// StandsFor is how long a run stands for its repository, 3 days by default. After that the repository is unknown.
	StandsFor time.Duration
	// Address says where the site has the page of one kind and name. The fleet page has neither.
	Address func(kind, name string) string
}

// A history is one repository's runs, oldest first.
type history []Digest

func (h history) latest() Digest { return h[len(h)-1] }

// at returns the run that stands for the repository at a time, or nil if it is unknown then.
func (v View) at(h history, t time.Time) *Digest {
	for i := len(h) - 1; i >= 0; i-- {
		if !h[i].Started.After(t) {
			if t.Sub(h[i].Started) > v.StandsFor || h[i].Trust == runs.Broken {
				return nil
			}
			return &h[i]
		}
	}
	return nil
}

// exposedSince returns the first run that found an advisory, since a complete lookup last did not. It is nil if there is none.
func (h history) exposedSince(advisory string) *Digest {
	var first *Digest
	for i := len(h) - 1; i >= 0; i-- {
		if h[i].has(advisory) {
			first = &h[i]
		} else if h[i].lookedUpAll() {
			break
		}
	}
	return first
}

func (h history) daysExposed(now time.Time) string {
	longest := -1
	for _, advisory := range h.latest().Advisories {
		longest = max(longest, int(now.Sub(h.exposedSince(advisory.ID).Started)/day))
	}
	switch longest {
	case -1:
		return ""
	case 0:
		return "for under a day"
	}
	return "for " + Count(longest, "day")
}

// An Estate is many runs, seen at one time.
type Estate struct {
	View
	Batches   []BatchDigest
	histories []history // by name
}

// NewEstate groups runs by repository.
func NewEstate(digests []Digest, view View) Estate {
	digests = slices.Clone(digests)
	slices.SortFunc(digests, func(a, b Digest) int {
		return cmp.Or(strings.Compare(a.Repository, b.Repository), a.Started.Compare(b.Started), strings.Compare(a.Page, b.Page))
	})
	view.StandsFor = cmp.Or(view.StandsFor, 3*day)
	e := Estate{View: view}
	for i, d := range digests {
		if i == 0 || digests[i-1].Repository != d.Repository {
			e.histories = append(e.histories, nil)
		}
		e.histories[len(e.histories)-1] = append(e.histories[len(e.histories)-1], d)
	}
	return e
}

// A Regression is a goal that one run met and the repository's next did not.
type Regression struct {
	Goal, Title string
	Verdict     runs.Verdict
	Run         Digest
}

// Regressions lists them newest first. A run with broken evidence is passed over: it proves neither side.
func (e Estate) Regressions() []Regression {
	var all []Regression
	for _, h := range e.histories {
		sound := slices.DeleteFunc(slices.Clone(h), func(d Digest) bool { return d.Trust == runs.Broken })
		for i := 1; i < len(sound); i++ {
			for g, goal := range goals {
				if Regressed(sound[i-1].Verdicts[g], sound[i].Verdicts[g]) {
					all = append(all, Regression{goalID(g), goal.title, sound[i].Verdicts[g], sound[i]})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Regression) int { return b.Run.Started.Compare(a.Run.Started) })
	return all
}
