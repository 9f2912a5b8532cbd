package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A harm is a kind of thing that needs attention. The worst comes first.
type harm int

const (
	unverifiedEvidence harm = iota
	maliciousPackages
	exploitedAdvisories
	lostAccessChecks
	reachedAdvisories
	openAdvisories
	failingSuite
	openRegressions
	unknowns
	findingsToRead
	smallGaps
	noHarm
)

var harmTitles = [noHarm]string{
	"Evidence that does not verify", "Malicious packages", "Advisories that are known to be exploited",
	"Routes that no longer refuse a caller", "Advisories that are reached or proved", "Other open advisories", "Failing tests",
	"Open regressions", "Not known, or known in part", "Changes and possible defects", "Smaller gaps",
}

// A concern is one reason to look at a repository.
type concern struct {
	harm   harm
	weight int // orders repositories within one harm
	said   Line
}

type concerns []concern

func (c *concerns) add(h harm, weight int, label string, tone Tone, said ...any) {
	if weight > 0 {
		*c = append(*c, concern{h, weight, line(Span{Text: label, Tone: tone}, " ", line(said...))})
	}
}

// concerns lists the worst first. What is open counts even while no run stands, and then has the day when it was last
// seen.
func (m *member) concerns(now time.Time) concerns {
	var c concerns
	if m.now.state == Retired {
		return nil
	}
	m.stateConcerns(&c)
	m.advisoryConcerns(&c, now)
	if r := m.lostAccess(now); r != nil {
		c.add(lostAccessChecks, len(r.OpenedRoutes), "access", Bad, r.lostAccessLine())
	}
	findings := func(class string) (found []*interval) {
		for _, f := range m.pressingFindings() {
			if f.Class == class {
				found = append(found, &f.interval)
			}
		}
		return found
	}
	failing, defects := findings(runs.ClassFailingTest), findings(runs.ClassDefect)
	c.add(failingSuite, len(failing), "tests fail", Bad, len(failing), " of its own tests failed", m.lastSeen(failing),
		".")
	var lost []string
	var intervals []*interval
	for _, g := range slices.SortedFunc(slices.Values(stillOpen(m.regressions)), func(a, b *regression) int {
		return a.goal - b.goal
	}) {
		lost, intervals = append(lost, "“"+goals.All[g.goal].Title+"”"), append(intervals, &g.interval)
	}
	c.add(openRegressions, len(lost), "regressed", Bad, "No longer met: ", words.Some(lost, ", "),
		m.lastSeen(intervals), ".")
	c.add(findingsToRead, len(defects), "defect", Bad, "Generated inputs showed ",
		words.Count(len(defects), "possible defect"), m.lastSeen(defects), ".")
	if run := m.now.standing(); run != nil {
		run.addConcerns(&c)
	}
	m.historyConcerns(&c)
	slices.SortStableFunc(c, func(a, b concern) int { return int(a.harm - b.harm) })
	return c
}

func (m *member) stateConcerns(c *concerns) {
	// Within one harm, knowing nothing weighs more than knowing a part.
	const nothingKnown = 3
	switch now := m.now; {
	case now.state == Unverified && now.run == nil:
		c.add(unverifiedEvidence, nothingKnown, "evidence gone", Bad, now.why)
	case now.state == Unverified:
		c.add(unverifiedEvidence, nothingKnown, "evidence "+now.run.evidence().Text, Bad,
			"Nothing is taken from its latest run: ", now.run.Doubt, ".")
	case now.state == Unfinished:
		c.add(unknowns, nothingKnown, "incomplete", Unknown, "The latest run did not finish.")
	case now.state == NotRun:
		c.add(unknowns, nothingKnown, "unknown", Unknown, now.why)
	case now.state == Stale:
		c.add(unknowns, nothingKnown, "unknown", Unknown, "No run since ", words.Date(now.fetched), ".")
	case now.run.Problem != "":
		c.add(unknowns, nothingKnown+1, "failed", Bad, words.FirstLine(now.run.Problem))
	case !now.run.finished():
		c.add(unknowns, nothingKnown, "incomplete", Unknown, "The latest run did not finish.")
	case !now.run.Summary.Exposure.Known:
		c.add(unknowns, nothingKnown-1, "unknown", Unknown, "Its advisories could not be looked up.")
	}
}

// historyConcerns tells earlier runs that were altered from those that only lost their signer's trust, or the run that
// they carried.
func (m *member) historyConcerns(c *concerns) {
	altered, others := 0, 0
	for _, r := range m.runs {
		switch {
		case r == m.now.run || r.Verifies() || r.Summary.Status == runs.Incomplete:
		case r.Trust == runs.Broken || r.Trust == runs.EvidenceMissing && r.Source == "":
			altered++
		default:
			others++
		}
	}
	c.add(unverifiedEvidence, min(altered, 1), "evidence altered", Bad, "Its history leaves out ",
		words.Count(altered, "earlier run"), " in which a signed file was changed or removed.")
	c.add(smallGaps, others, "earlier evidence", Unknown, "Its history leaves out ", words.Count(others, "earlier run"),
		" whose evidence does not verify.")
}

func (m *member) advisoryConcerns(c *concerns, now time.Time) {
	byHarm := map[int][]*interval{}
	var names []string
	var exploited, overdue []*interval
	proved, pressing := 0, m.pressingExposures()
	for _, x := range pressing {
		if x.threat.exploited {
			exploited = append(exploited, &x.interval)
		}
		if x.overdueAt(now) {
			overdue = append(overdue, &x.interval)
		}
		byHarm[x.harm()] = append(byHarm[x.harm()], &x.interval)
		if x.Malicious && !slices.Contains(names, x.Package) {
			names = append(names, x.Package)
		} else if x.harm() == harmReached && x.proved() {
			proved++
		}
	}
	add := func(h harm, of int, label string, said func(n int) string) {
		c.add(h, len(byHarm[of]), label, Bad, said(len(byHarm[of])), m.lastSeen(byHarm[of]), ".")
	}
	add(maliciousPackages, harmMalicious, "malicious", func(int) string {
		return "It depends on " + words.Count(len(names), "malicious package") + ": " + words.Some(names, ", ")
	})
	c.add(exploitedAdvisories, len(exploited), "exploited", Bad, "Attackers are known to use ", words.Count(len(exploited), "flaw"),
		" that it has", m.lastSeen(exploited), ".")
	add(reachedAdvisories, harmReached, "affected", func(n int) string {
		if proved > 0 {
			return fmt.Sprintf("The code uses symbols named in %s, and a test proves %d", words.Count(n, "advisory"), proved)
		}
		return "The code uses symbols named in " + words.Count(n, "advisory")
	})
	add(reachedAdvisories, harmProved, "proved", func(n int) string {
		return "A test proves " + words.Count(n, "advisory") + " in a version that it uses"
	})
	add(openAdvisories, harmOpen, "exposed", func(n int) string {
		if n < len(pressing) {
			return "It has " + words.Count(n, "more open advisory")
		}
		if decided := len(m.openExposures()) - len(pressing); decided > 0 {
			return fmt.Sprintf("It has %s, beside %d decided", words.Count(n, "open advisory"), decided)
		}
		return "It has " + words.Count(n, "open advisory")
	})
	c.add(openAdvisories, len(overdue), "overdue", Bad, "The deadline has passed for ", words.Count(len(overdue), "advisory"), ".")
}

// addConcerns adds what only the standing run can tell.
func (d Digest) addConcerns(c *concerns) {
	s := d.Summary
	if s.Stopped && s.Status == runs.Finished {
		c.add(unknowns, 4, "stopped", Unknown, "The latest run was stopped at its deadline, so its figures are partial.")
	}
	if s.Exposure.Partial {
		c.add(unknowns, 1, "partial", Unknown, "Some of its dependencies were not read or not looked up.")
	} else {
		c.add(smallGaps, s.Gaps, "partial", Unknown, "The run left out ", words.Count(s.Gaps, "part"), " of it.")
	}
	c.add(findingsToRead, s.Changes, "changed", Unknown, "New commits made ", words.Count(s.Changes, "change"),
		" of behaviour.")
	if s.Exposure.OldData != "" {
		c.add(smallGaps, 1, "old data", Unknown, "Its advisories were looked up in data of ", s.Exposure.OldData, ".")
	}
}

// lastSeen dates what the standing run has not confirmed. It is empty if that run saw it all.
func (m *member) lastSeen(open []*interval) string {
	open = slices.DeleteFunc(slices.Clone(open), m.confirms)
	if len(open) == 0 {
		return ""
	}
	return ", last known on " + words.Date(slices.MinFunc(open, func(a, b *interval) int {
		return a.seen.at.Compare(b.seen.at)
	}).seen.Started)
}

func (m *member) confirms(i *interval) bool { return m.now.state == Current && i.seen == m.now.run }

func (c concerns) worst() concern {
	if len(c) == 0 {
		return concern{harm: noHarm}
	}
	return c[0]
}

// compareConcerns goes by the worst concern, then by its weight, and then by the next.
func compareConcerns(a, b concerns) int {
	order := cmp.Or(int(a.worst().harm-b.worst().harm), b.worst().weight-a.worst().weight)
	if order != 0 || len(a) == 0 {
		return order
	}
	return compareConcerns(a[1:], b[1:])
}

// summary joins the concerns for a list of many repositories, where the small ones are told only if there is no other.
func (c concerns) summary() (said Line) {
	for i, one := range c {
		if i == 0 {
			said = one.said
		} else if one.harm < findingsToRead || c[0].harm >= findingsToRead {
			said = line(said, " ", one.said)
		}
	}
	return said
}

// attentionBlocks lists each repository once, under its worst harm. Every group has its heading and its count.
// The worst groups show their first few, fold the next, and link to the rest.
func (e Estate) attentionBlocks() (blocks []Block) {
	const shownInAll, shownInGroup, foldedInGroup = 11, 5, 10
	groups := map[harm][]Line{}
	for _, s := range e.Fleet().Repositories {
		worst := s.concerns.worst().harm
		groups[worst] = append(groups[worst], line(link(s.Name, cmp.Or(s.RunPage, s.Page)), " ", s.Attention))
	}
	room := shownInAll
	for h, title := range harmTitles {
		items := groups[harm(h)]
		if len(items) == 0 {
			continue
		}
		first := min(len(items), shownInGroup, room)
		last, more := min(len(items), first+foldedInGroup), fmt.Sprint(len(items)-first, " more")
		if room -= first; first == 0 {
			more = words.Count(len(items), "repository")
		}
		var rest Line
		if last < len(items) {
			rest = line("The other ", len(items)-last, " are in ", link("the list of repositories", e.listAddress("repositories")), ".")
		}
		blocks = append(blocks, Block{Heading: fmt.Sprintf("%s (%d)", title, len(items))}, Block{List: items[:first]},
			fold(more, Block{List: items[first:last]}, paragraph(rest)))
	}
	return blocks
}
