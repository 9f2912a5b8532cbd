package site

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/tools/blog/atom"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/site/internal/export"
)

// writeAdvisories writes the fleet's table and feed of advisories, and each team's feed.
func (b *builder) writeAdvisories(estate report.Estate, parts []report.Part) error {
	all := estate.Standpoints()
	err := errors.Join(b.top.write("advisories.csv", export.Advisories(all, estate.Exploits)), b.writeAdvisoryFeed("advisories.atom", "Fleet", all))
	for _, part := range parts {
		if part.Feed() != "" {
			err = errors.Join(err, b.writeAdvisoryFeed(part.Feed(), part.Name, part.Standpoints()))
		}
	}
	return err
}

// writeAdvisoryFeed has the latest exposures. An entry's title says so once it is fixed or decided.
func (b *builder) writeAdvisoryFeed(feed, name string, all []report.Standpoint) error {
	all = slices.DeleteFunc(slices.Clone(all), func(s report.Standpoint) bool { return s.Status == runs.VEXNotAffected || s.Opened.Equal(s.Shut) })
	slices.SortStableFunc(all, func(a, b report.Standpoint) int { return b.Opened.Compare(a.Opened) })
	var entries []*atom.Entry
	for _, s := range all[:min(len(all), feedEntries)] {
		title := s.Repository + ": " + s.Sentence
		if s.State != "open" {
			title = "[" + s.State + "] " + title
		}
		entries = append(entries, &atom.Entry{
			Title: title, ID: "urn:fleetproof:exposure:" + s.Key, Link: b.linkFrom(feed, address("advisories", s.ID)),
			Published: atom.Time(s.Opened.UTC()), Updated: atom.Time(cmp.Or(s.Shut, s.Opened).UTC()),
		})
	}
	return b.writeAtom(feed, name+": new advisories", "urn:fleetproof:"+runs.Digest([]byte(feed)), entries)
}

func (b *builder) linkFrom(feed, page string) []atom.Link {
	base := rootFrom(feed)
	if b.BaseURL != "" {
		base = strings.TrimSuffix(b.BaseURL, "/") + "/"
	}
	return []atom.Link{{Rel: "alternate", Href: base + page}}
}

// writeExports writes one repository's files for other tools, and links them from its page. run may be nil.
func (p *press) writeExports(repository report.Estate, name string, run *runs.Run, page *report.Document) error {
	if run == nil || repository.Members()[0].State == report.Retired {
		return nil
	}
	stem, standpoints := strings.TrimSuffix(address("exports", name), ".html"), repository.Standpoints()
	sarif, sarifErr := export.SARIF(repository, standpoints, cmp.Or(run.Tested().Worklist, &runs.Worklist{}).Files)
	merged, vexErr := export.VEX(name, standpoints, run)
	err := errors.Join(sarifErr, vexErr, p.top.write(stem+".sarif", sarif))
	links := report.Line{{Text: "What is open, as "}, {Text: "SARIF", File: stem + ".sarif"}, {Text: "."}}
	if merged != nil {
		err = errors.Join(err, p.top.write(stem+".openvex.json", merged))
		links = append(links, report.Line{{Text: " The drafts and decisions on its advisories, as "}, {Text: "OpenVEX", File: stem + ".openvex.json"}, {Text: "."}}...)
	}
	page.Add("exports", "For other tools", report.Block{Paragraph: links})
	return err
}
