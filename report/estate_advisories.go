package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// exposed is one repository's exposure to an advisory.
type exposed struct {
	OpenAdvisory
	since, seen Digest
}

// exposures keeps an advisory open until a complete lookup no longer finds it.
func (e Estate) exposures() map[string][]exposed {
	all := map[string][]exposed{}
	for _, h := range e.histories {
		listed := map[string]bool{}
		for _, d := range slices.Backward(h) {
			for _, advisory := range d.Advisories {
				if !listed[advisory.ID] {
					all[advisory.ID] = append(all[advisory.ID], exposed{advisory, *h.exposedSince(advisory.ID), d})
				}
			}
			for _, advisory := range d.Advisories {
				listed[advisory.ID] = true
			}
			if d.lookedUpAll() {
				break
			}
		}
	}
	return all
}

// closures holds, for each repository that has left an advisory behind and not come back to it, the run that saw it do so.
func (e Estate) closures() map[string][]exposed {
	all := map[string][]exposed{}
	for _, h := range e.histories {
		settled := map[string]bool{}
		for _, d := range slices.Backward(h) {
			for _, advisory := range d.Advisories {
				settled[advisory.ID] = true
			}
			for _, advisory := range d.Left {
				if !settled[advisory.ID] && d.Trust != runs.Broken {
					all[advisory.ID], settled[advisory.ID] = append(all[advisory.ID], exposed{OpenAdvisory: advisory, seen: d}), true
				}
			}
		}
	}
	return all
}

// A standing is how the estate stands to one advisory.
type standing struct{ open, closed []exposed }

func (e Estate) standings() map[string]standing {
	all := map[string]standing{}
	for id, open := range e.exposures() {
		all[id] = standing{open: open}
	}
	for id, closed := range e.closures() {
		all[id] = standing{all[id].open, closed}
	}
	return all
}

func (s standing) summary() string { return slices.Concat(s.open, s.closed)[0].Summary }

func (s standing) counts() (affected, proved, fixed int) {
	return count(s.open, func(x exposed) bool { return x.Status == runs.VEXAffected }),
		count(s.open, func(x exposed) bool { return x.Proof == runs.Proved && x.seen.Trust != runs.Broken }),
		count(s.closed, func(x exposed) bool { return x.Status == runs.VEXFixed })
}

func (e Estate) advisoryTable() Block {
	var rows [][]Line
	standings := e.standings()
	for _, id := range slices.Sorted(maps.Keys(standings)) {
		s := standings[id]
		affected, proved, fixed := s.counts()
		rows = append(rows, row(link(id, e.Address("advisories", id)), s.summary(), len(s.open), affected, proved, fixed))
	}
	return table(rows, "Advisory", "Summary", "Exposed", "Affected", "Proved", "Fixed")
}

func (e Estate) advisoryPage(id string, s standing) Document {
	proof := func(x exposed) Span { return link(cmp.Or(x.Proof, "not attempted"), x.seen.Page+"#advisories") }
	var open, closed [][]Line
	for _, x := range s.open {
		open = append(open, row(e.repositoryLink(x.seen), code(x.Package+" "+x.Version), runLink(x.since), runLink(x.seen), proof(x), draftStatus(x.Status)))
	}
	for _, x := range s.closed {
		closed = append(closed, row(e.repositoryLink(x.seen), code(x.Package+" "+x.Version), runLink(x.seen), proof(x), draftStatus(x.Status)))
	}
	affected, proved, fixed := s.counts()
	d := Document{Title: id}
	d.add("outcome", "Summary", paragraph(cmp.Or(s.summary(), "The advisory has no summary")), Block{List: []Line{
		line("Exposed: ", len(s.open), ", with the vulnerable code reached in ", affected, "."),
		line("Proved: in ", proved, " of those, a test fails on the version in use and passes on a fixed one."),
		line("Fixed: ", fixed, " with a proof, of ", len(s.closed), " that moved to a version outside its ranges."),
	}})
	d.add("exposed", "Who is exposed", table(open, "Repository", "Package", "Since", "Last seen", "Proof", "Draft VEX status"), paragraph(e.mayBeExposedToo(s)))
	d.add("left", "Who has moved on", table(closed, "Repository", "Moved to", "Run", "Proof", "Draft VEX status"))
	return d
}

// mayBeExposedToo counts the repositories whose absence from an advisory's page proves nothing.
func (e Estate) mayBeExposedToo(s standing) Line {
	n := count(e.histories, func(h history) bool {
		run := e.at(h, e.Now)
		return (run == nil || !run.lookedUpAll()) && !slices.ContainsFunc(s.open, func(x exposed) bool { return x.seen.Repository == h.latest().Repository })
	})
	if n == 0 {
		return nil
	}
	return line(Span{Text: "The list is partial.", Tone: Unknown}, " Not all dependencies are known for ", link(Count(n, "other repository"), e.Address("", "")), ".")
}
