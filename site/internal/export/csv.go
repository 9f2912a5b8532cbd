// Package export writes what the model of the fleet knows in the formats that other tools read.
package export

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report"
)

// A table is CSV in which no cell is a formula to a spreadsheet.
type table struct {
	bytes.Buffer
	writer *csv.Writer
}

func newTable(head string) *table {
	t := &table{}
	t.writer = csv.NewWriter(&t.Buffer)
	t.add(strings.Fields(head)...)
	return t
}

func (t *table) add(cells ...string) {
	for i, cell := range cells {
		if strings.IndexAny(strings.TrimLeft(cell, " \t\r\n"), "=+-@") == 0 {
			cells[i] = "'" + cell
		}
	}
	_ = t.writer.Write(cells) // it writes to memory
}

func (t *table) done() []byte {
	t.writer.Flush()
	return t.Bytes()
}

func day(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateOnly)
}

// Advisories has a row for each repository and advisory. What is not known is empty.
func Advisories(all []report.Standpoint, exploits report.Exploits) []byte {
	t := newTable(`repository advisory severity state team package version aliases summary cvss known_exploited epss
		draft_status proof scope fixed_in first_seen last_seen confirmed due closed reason decided_by until`)
	for _, s := range all {
		var packages, versions []string
		for _, a := range s.Packages {
			packages, versions = append(packages, a.Package), append(versions, a.Version)
		}
		if len(packages) == 0 {
			packages = []string{s.Package}
		}
		var cvss, exploited, chance, scope string
		if s.CVSS.Score > 0 {
			cvss = fmt.Sprintf("%.1f", s.CVSS.Score)
		}
		if !exploits.KnownAsOf.IsZero() {
			exploited = fmt.Sprint(s.Exploited)
		}
		if s.Chance != nil {
			chance = fmt.Sprintf("%.5f", *s.Chance)
		}
		if !s.Production {
			scope = "development"
		}
		decision := report.Decision{}
		if s.Decision != nil {
			decision = *s.Decision
		}
		t.add(s.Repository, s.ID, string(s.Severity), s.State, s.Team, strings.Join(slices.Compact(packages), " "), strings.Join(versions, " "), s.Aliases, s.Summary,
			cvss, exploited, chance, s.Status, s.Proof, scope, s.Fixed, day(s.Opened), day(s.Seen), fmt.Sprint(!s.LastKnown), day(s.Due), day(s.Shut),
			s.Reason, decision.By, day(decision.Until))
	}
	return t.done()
}

// Packages has a row for each repository and version of a package.
func Packages(uses []report.Use) []byte {
	t := newTable("repository package version ecosystem team scope path last_known")
	for _, u := range uses {
		t.add(u.Repository, u.Package, u.Version, u.Ecosystem, u.Team, u.Scope, u.Path, u.LastKnown)
	}
	return t.done()
}
