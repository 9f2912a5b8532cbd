package site

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/tools/blog/atom"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

const feedEntries = 100

// writeTrends writes one row for each day and goal. No cell holds a user's text.
func (b *builder) writeTrends(days []report.Day) error {
	rows := [][]string{strings.Fields(`date goal met not_met not_applicable unknown
		repositories open_advisories affected_advisories repositories_with_unknown_advisories last_known_advisories`)}
	for _, day := range days {
		for _, goal := range day.Goals {
			row := []string{day.Date, goal.ID}
			for _, n := range []int{goal.Met, goal.NotMet, goal.NotApplicable, goal.Unknown, day.Repositories, day.Open, day.Affected, day.AdvisoriesUnknown, day.LastKnown} {
				row = append(row, strconv.Itoa(n))
			}
			rows = append(rows, row)
		}
	}
	var table bytes.Buffer
	encoded, err := json.Marshal(struct {
		Days []report.Day `json:"days"`
	}{days})
	if err := errors.Join(err, csv.NewWriter(&table).WriteAll(rows)); err != nil {
		return err
	}
	return errors.Join(b.top.write("trends.csv", table.Bytes()), b.top.write("trends.json", encoded))
}

func (b *builder) writeMembers(members []report.Member) error {
	encoded, err := json.Marshal(struct {
		Repositories []report.Member `json:"repositories"`
	}{members})
	return errors.Join(err, b.top.write("fleet.json", encoded))
}

// writeFeed changes a regression's entry when it is over, and adds none.
func (b *builder) writeFeed(regressions []report.Regression) error {
	const address = "regressions.atom"
	var entries []*atom.Entry
	for _, r := range regressions[:min(len(regressions), feedEntries)] {
		// An entry keeps its id when its run is folded, and so moves to another page.
		firstPage := path.Join(runsFolder, slug(r.Run.Repository+"/"+r.Run.Folder), "index.html")
		opened := atom.Time(r.Run.Started.UTC())
		entry := &atom.Entry{
			Title: fmt.Sprintf("%s: %s, %s, is %s", r.Run.Repository, r.Goal, r.Title, r.Verdict), ID: "urn:fleetproof:" + runs.Digest([]byte(firstPage+r.Goal)),
			Link: b.linkFrom(address, r.Run.Page+"#goals"), Published: opened, Updated: opened,
		}
		if r.Reason != "" {
			entry.Title = fmt.Sprintf("%s: %s, %s, was %s: %s on %s", r.Run.Repository, r.Goal, r.Title, r.Verdict, r.Reason, r.Closed.UTC().Format(time.DateOnly))
			entry.Updated = atom.Time(r.Closed.UTC())
		}
		entries = append(entries, entry)
	}
	return b.writeAtom(address, "Regressions", "urn:fleetproof:regressions", entries)
}

func (b *builder) writeAtom(address, title, id string, entries []*atom.Entry) error {
	feed := atom.Feed{Title: title, ID: id, Updated: atom.Time(time.Unix(0, 0).UTC()), Author: &atom.Person{Name: "fleetproof"}, Entry: entries}
	for _, entry := range entries {
		feed.Updated = max(feed.Updated, entry.Updated)
	}
	encoded, err := xml.MarshalIndent(feed, "", "  ")
	if err != nil {
		return err
	}
	return b.top.write(address, append([]byte(xml.Header), encoded...))
}

func badgeSVG(badge report.Span) []byte {
	colour := map[report.Tone]string{report.Good: "#11632f", report.Bad: "#a31621", report.Unknown: "#714b00", report.Neutral: "#59616f"}[badge.Tone]
	width := max(96, 7*len(badge.Text)+8) // a letter of this font is at most about 7 pixels wide
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[4]d" height="20" role="img" aria-label="goals: %[1]s">`+
		`<rect width="48" height="20" fill="#444"/><rect x="48" width="%[3]d" height="20" fill="%[2]s"/>`+
		`<g fill="#fff" font-family="Verdana,sans-serif" font-size="11" text-anchor="middle"><text x="24" y="14">goals</text><text x="%[5]d" y="14">%[1]s</text></g></svg>`,
		html.EscapeString(badge.Text), colour, width, 48+width, 48+width/2)
}
