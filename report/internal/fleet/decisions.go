package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A Decision takes an advisory or a finding out of attention and the gates, for a time. It has one of the two.
type Decision struct {
	Advisory, Finding  string
	Repositories       []string // all, if it is empty
	Status, Reason, By string
	// Until is the last day on which it holds, in UTC. Only a repository's own claim may have none.
	Until time.Time
	Place string // its file and line
}

// Subject is the id of what it is about, in the form in which ids are compared.
func (d Decision) Subject() string { return strings.ToUpper(d.Advisory + d.Finding) }

// Key changes when someone decides anew. A batch records it, which tells what was known when the decision was made.
func (d Decision) Key() string {
	return shortHash(d.Subject(), d.Status, d.Reason, d.By, d.Until.UTC().Format(time.DateOnly))
}

func shortHash(parts ...string) string { return fmt.Sprintf("%x", markOf(parts...)) }

// ID is the same on every night and in every repository, so that a decision can name it.
func (f Finding) ID() string { return "F-" + strings.ToUpper(shortHash(f.Class, f.Package, f.Subject)) }

// A ruling is a decision as it bears on one exposure or finding.
type ruling struct {
	*Decision
	since time.Time
	ends  time.Time // zero if nothing ends it
	why   string    // it ends
}

func (r *ruling) holdsAt(t time.Time) bool {
	return r != nil && !t.Before(r.since) && (r.ends.IsZero() || t.Before(r.ends))
}

// endAt takes the earliest of its reasons to end.
func (r *ruling) endAt(t time.Time, why string) {
	if r.ends.IsZero() || t.Before(r.ends) {
		r.ends, r.why = t, why
	}
}

// evidence is how much speaks against an exposure or a finding, from one run on.
type evidence struct {
	from                                   time.Time
	reached, proved, malicious, production bool
	severity                               runs.Severity
	confidence                             float64
	findings                               int // under one id
}

// noteEvidence keeps the changes alone.
func (i *interval) noteEvidence(e evidence) {
	if n := len(i.evidence); n > 0 {
		last := i.evidence[n-1]
		if last.from = e.from; last == e {
			return
		}
	}
	i.evidence = append(i.evidence, e)
}

// beyond says how it is stronger than earlier evidence. It is empty if it is not.
func (e evidence) beyond(earlier evidence) string {
	switch {
	case e.malicious && !earlier.malicious:
		return "the release is now reported as malicious"
	case e.reached && !earlier.reached:
		return "the code now reaches the flaw"
	case e.proved && !earlier.proved:
		return "a test now proves the flaw"
	case e.production && !earlier.production:
		return "the package is now used in production"
	case e.severity != runs.Unrated && e.severity.Rank() > earlier.severity.Rank():
		return "it is now rated " + string(e.severity)
	case e.confidence > earlier.confidence || e.findings > earlier.findings:
		return "a later run found more against it"
	}
	return ""
}

// rule works out for how long a decision holds, given all evidence on its subject in one repository, oldest first.
func (d *decided) rule(history []evidence, t threat) *ruling {
	r := &ruling{Decision: d.Decision, since: d.since}
	if !d.Until.IsZero() {
		r.endAt(d.Until.Add(day), "it lapsed")
	}
	if len(history) == 0 {
		return r
	}
	// Whoever decided knew the last evidence before that. One who decided ahead of any is taken to know the first.
	known := 0
	for known+1 < len(history) && history[known+1].from.Before(d.since) {
		known++
	}
	for _, later := range history[known+1:] {
		if why := later.beyond(history[known]); why != "" {
			r.endAt(later.from, why)
		}
	}
	// CISA gives only the day. Unless that had ended when the site was last built, whoever decided may not have known.
	if t.exploited && t.listed.Add(day).After(d.after) {
		r.endAt(t.listed, "it is now known to be exploited")
	}
	return r
}

// A decided is a decision, which was made at some time between after and since.
type decided struct {
	*Decision
	after, since time.Time
	matched      bool
}

// decisionsOf dates each decision by the first batch that had it, and by the one before. One that no batch has had is of now.
func decisionsOf(decisions []Decision, plans []*plan, now time.Time) (all []*decided) {
	first := map[string]int{}
	for i, p := range slices.Backward(plans) {
		for _, key := range p.record.Decisions {
			first[key] = i
		}
	}
	for i := range decisions {
		d := &decided{Decision: &decisions[i], since: now}
		place, had := first[d.Key()]
		if had {
			d.since = plans[place].at
		} else {
			place = len(plans)
		}
		if d.after = d.since; place > 0 {
			d.after = plans[place-1].at
		}
		all = append(all, d)
	}
	return all
}

// noteClaims keeps what the repository's own files decide, each from the first run that had it.
func (l *ledger) noteClaims(r *sighting) {
	earlier := l.claims
	l.claims = nil
	for _, claim := range r.Claims {
		d := &decided{after: r.at, since: r.at, Decision: &Decision{
			Advisory: claim.Advisory, Status: claim.Status, Reason: claim.Reason, By: "the repository", Place: claim.File,
		}}
		d.Until, _ = time.Parse(time.DateOnly, claim.Until) // it may have none
		if i := slices.IndexFunc(earlier, func(old *decided) bool { return old.Key() == d.Key() }); i >= 0 {
			d = earlier[i]
		}
		l.claims = append(l.claims, d)
	}
}

func (d Decision) covers(m *member) bool {
	return len(d.Repositories) == 0 || slices.ContainsFunc(d.Repositories, m.isCalled)
}

func (m *member) isCalled(name string) bool {
	return strings.EqualFold(name, m.name) || slices.ContainsFunc(m.formerly, func(former string) bool { return strings.EqualFold(name, former) })
}

// weigh gives a member's exposures their urgency and deadlines, and them and its findings their rulings.
func (m *member) weigh(view View, bySubject map[string][]*decided) {
	apply := func(i *interval, names []string, t threat, history func() []evidence) {
		for _, name := range names {
			name = strings.ToUpper(name)
			claims := slices.DeleteFunc(slices.Clone(m.claims), func(d *decided) bool { return d.Subject() != name })
			for _, d := range slices.Concat(bySubject[name], claims) {
				if !d.covers(m) {
					continue
				}
				d.matched = d.matched || i.isOpen()
				if r := d.rule(history(), t); !i.ruling.holdsAt(view.Now) {
					i.ruling, i.decided = r, r.holdsAt(view.Now)
				}
			}
		}
	}
	for _, x := range m.exposures {
		x.threat = view.Exploits.about(x.OpenAdvisory)
		x.points, _ = x.urgency()
		x.due = view.dueOf(x)
		apply(&x.interval, x.names(), x.threat, func() []evidence {
			return evidenceIn(m.exposures, func(other *exposure) bool { return other.is(x.OpenAdvisory) })
		})
	}
	m.pressing = slices.DeleteFunc(m.openExposures(), func(x *exposure) bool { return x.decided })
	slices.SortStableFunc(m.pressing, byUrgency)
	for _, f := range m.findings {
		apply(&f.interval, []string{f.ID()}, threat{}, func() []evidence {
			return evidenceIn(m.findings, func(other *finding) bool { return other.ID() == f.ID() })
		})
	}
}

func (i *interval) history() []evidence { return i.evidence }

func evidenceIn[T interface{ history() []evidence }](all []T, wanted func(T) bool) (history []evidence) {
	for _, one := range all {
		if wanted(one) {
			history = append(history, one.history()...)
		}
	}
	slices.SortStableFunc(history, func(a, b evidence) int { return a.from.Compare(b.from) })
	return history
}

// pressingExposures are open, not cleared and not decided. The most urgent is first.
func (l *ledger) pressingExposures() []*exposure { return slices.Clone(l.pressing) }

func (l *ledger) pressingFindings() []*finding {
	return slices.DeleteFunc(stillOpen(l.findings), func(f *finding) bool { return f.decided })
}

// IdleDecisions says which decisions match nothing that is open.
func (e Estate) IdleDecisions() (warnings []string) {
	for _, d := range e.decisions {
		i := slices.IndexFunc(d.Repositories, func(name string) bool {
			return !slices.ContainsFunc(e.members, func(m *member) bool { return m.isCalled(name) })
		})
		if i >= 0 {
			warnings = append(warnings, fmt.Sprintf("%s: no batch has had a repository named %q", d.Place, d.Repositories[i]))
		} else if !d.matched {
			warnings = append(warnings, fmt.Sprintf("%s: the decision on %s matches nothing that is open in %s",
				d.Place, d.Advisory+d.Finding, cmp.Or(words.List(d.Repositories), "any repository")))
		}
	}
	return warnings
}
