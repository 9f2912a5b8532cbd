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

// A Digest is what pages about many runs need of one.
type Digest struct {
	Page                   string // where the caller shows the run
	Repository, Team, Head string
	Ecosystem, Seed, Batch string
	Source                 string // the folder of the run that it carries
	Started                time.Time
	Problem                string // why it failed or is damaged
	Summary                Summary
	Trust                  runs.Trust
	Development            bool `json:",omitempty"` // a development key signed it
	Verdicts               []runs.Verdict
	Advisories             []OpenAdvisory
	Left                   []OpenAdvisory      `json:",omitempty"` // those that applied at the base, with the head's version
	Makers                 []runs.MakerFigures `json:",omitempty"`
	Judgements             []Judgement         `json:",omitempty"`
}

// An OpenAdvisory is one that a run found, with its draft VEX status and the outcome of the attempt at a proof.
type OpenAdvisory struct{ ID, Summary, Package, Version, Status, Proof string }

func digestOf(run *runs.Run, verification runs.Verification, assessment runs.Assessment) Digest {
	r := run.Record
	d := Digest{
		Repository: cmp.Or(r.Repository, "unnamed"), Team: r.Team, Head: ShortCommit(r.Head), Ecosystem: r.Ecosystem, Seed: r.Seed, Batch: r.Batch,
		Started: r.Started, Problem: r.Error, Summary: Summarize(run), Trust: verification.Trust, Makers: makersOf(run), Judgements: judgementsOf(run),
	}
	d.Development = slices.ContainsFunc(verification.Statements, func(s runs.SignedStatement) bool { return s.Kind == runs.DevelopmentKey })
	if run.Carried != nil {
		d.Source = run.Carried.Folder
	}
	if len(run.Damage) > 0 {
		d.Problem = run.Damage[0].File + ": " + run.Damage[0].Detail
	}
	if run.Lookup != nil {
		for _, a := range run.Lookup.Advisories {
			p, exposure := exposureTo(run, a)
			d.Advisories = append(d.Advisories, OpenAdvisory{a.ID, a.Summary, a.Package, a.Version, exposure.Status, proofOf(p, a.ID)})
		}
	}
	for p, x := range leftBehind(run) {
		d.Left = append(d.Left, OpenAdvisory{x.ID, x.Summary, x.Package, p.Version, x.Status, proofOf(p, x.ID)})
	}
	for _, goal := range assessment.Goals {
		d.Verdicts = append(d.Verdicts, goal.Verdict)
	}
	return d
}

func (d Digest) evidence() Span {
	span := Span{Text: string(d.Trust), Tone: trustTone(d.Trust)}
	if d.Development && (d.Trust == runs.Intact || d.Trust == runs.Trusted) {
		span.Text += ", development key"
	}
	return span
}

func (d Digest) has(advisory string) bool {
	return slices.ContainsFunc(d.Advisories, func(a OpenAdvisory) bool { return a.ID == advisory })
}

// lookedUpAll reports whether an advisory's absence from the run means anything.
func (d Digest) lookedUpAll() bool {
	return d.Summary.Exposure.Known && !d.Summary.Exposure.Partial && d.Trust != runs.Broken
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
