package fleet

import (
	"fmt"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
)

// lastNight is when the latest batch that fetched repositories began. Without one, it is the day of the latest run.
func (e Estate) lastNight() (since time.Time) {
	for _, p := range slices.Backward(e.plans) {
		if p.readable() && !p.misdated && !p.record.AdvisoriesOnly {
			return p.at
		}
	}
	for _, m := range e.members {
		if r := m.lastKnown(func(*sighting) bool { return true }); r != nil && r.at.After(since) {
			since = r.at
		}
	}
	return since.UTC().Truncate(day)
}

// newsBlocks tells what has opened and closed since the last night began, the bad news first.
func (e Estate) newsBlocks() []Block {
	const shown, folded = 6, 40
	since := e.lastNight()
	opened := func(i *interval) bool { return i.isOpen() && !i.opened.at.Before(since) }
	closed := func(i *interval) bool { return i.closer != nil && !i.closer.at.Before(since) }
	var found, fixed []*exposure
	var access, worse, better []Line
	for _, m := range e.active() {
		if r := m.lostAccess(e.Now); r != nil && !r.at.Before(since) {
			access = append(access, line(Span{Text: "access", Tone: Bad}, " A check is gone from ",
				link(words.Count(len(r.OpenedRoutes), "route"), r.Page), " of ", m.name))
		}
		for _, x := range m.exposures {
			if !x.cleared && opened(&x.interval) {
				found = append(found, x)
			} else if !x.cleared && closed(&x.interval) && (x.reason == Upgraded || x.reason == Removed) {
				fixed = append(fixed, x)
			}
		}
		for _, g := range m.regressions {
			if opened(&g.interval) {
				worse = append(worse, line(Span{Text: "regressed", Tone: Bad}, " ", e.goalLink(g.goal), " in ", e.repositoryLink(m)))
			} else if closed(&g.interval) && g.reason == Repaired {
				better = append(better, line(Span{Text: "repaired", Tone: Good}, " ", e.goalLink(g.goal), " in ", e.repositoryLink(m)))
			}
		}
		if n := figures.CountIf(m.findings, func(f *finding) bool { return opened(&f.interval) }); n > 0 {
			worse = append(worse, line(Span{Text: "found", Tone: Bad}, " ",
				link(words.Count(n, "finding"), e.Address("repositories", m.name)+"#findings"), " in ", m.name))
		}
	}
	news := slices.Concat(access, e.advisoryNews(found, Span{Text: "new", Tone: Bad}), worse, e.advisoryNews(fixed, Span{Text: "fixed", Tone: Good}), better)
	lead := line("Since ", words.Moment(since), ": ", words.Count(len(found), "advisory"), " opened and ", len(fixed), " fixed.")
	if len(news) == 0 {
		lead = line("No run has shown anything new since ", words.Moment(since), ".")
	}
	if n := figures.CountIf(e.active(), (*member).advisoriesUnknown); n > 0 {
		lead = line(lead, " ", Span{Text: "There may be more in " + words.Count(n, "repository") + ".", Tone: Unknown})
	}
	first, last := min(len(news), shown), min(len(news), shown+folded)
	var rest Line
	if last < len(news) {
		rest = line("The other ", len(news)-last, " are on the pages of ", link("the repositories", e.listAddress("repositories")), ".")
	}
	return []Block{paragraph(lead), {List: news[:first]}, fold(fmt.Sprint(len(news)-first, " more"), Block{List: news[first:last]}, paragraph(rest))}
}

// advisoryNews has a line for each advisory, the most urgent first.
func (e Estate) advisoryNews(exposures []*exposure, label Span) (news []Line) {
	slices.SortStableFunc(exposures, byUrgency)
	repositories := map[string]int{}
	for _, x := range exposures {
		repositories[x.ID]++
	}
	for _, x := range exposures {
		where := e.repositoryLink(x.opened.member)
		if n := repositories[x.ID]; n == 0 {
			continue
		} else if n > 1 {
			where = Span{Text: words.Count(n, "repository")}
		}
		delete(repositories, x.ID)
		news = append(news, line(label, " ", link(x.ID, e.Address("advisories", x.ID)), " (", x.severity(), ") of ", code(x.Package), " in ", where))
	}
	return news
}
