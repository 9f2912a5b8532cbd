package advisory

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"

	"github.com/google/osv-scalibr/semantic"
	"github.com/ossf/osv-schema/bindings/go/osvschema"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// excerpt returns a database of the records about some packages of one ecosystem.
func (d *database) excerpt(ecosystem string, items []runs.Item) ([]byte, error) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	taken := map[*zip.File]bool{}
	for _, item := range items {
		for _, entry := range d.about[adapter.Canonical(item.Package)] {
			if taken[entry] {
				continue
			}
			taken[entry] = true
			content, err := read(entry)
			if err != nil {
				return nil, fmt.Errorf("the advisory database changed after it was checked: %w", err)
			}
			// The matcher would pass over such a record in silence. It spoils only the lookups that it is about.
			if content, err = matchable(content, ecosystem); err != nil {
				return nil, fmt.Errorf("the record %s is about %s, and is in a form that this version cannot read", entry.Name, item.Package)
			}
			w, err := archive.CreateHeader(&zip.FileHeader{Name: entry.Name, Method: zip.Store})
			if err != nil {
				return nil, err
			}
			if _, err := w.Write(content); err != nil {
				return nil, err
			}
		}
	}
	err := archive.Close()
	return zipped.Bytes(), err
}

// matchable rewrites a record for the offline matcher. That compares names letter by letter,
// gives up on a package at its first range of commits, and panics on an ecosystem or version that it cannot parse.
func matchable(content []byte, ecosystem string) ([]byte, error) {
	var record osvschema.Vulnerability
	if err := protojson.Unmarshal(content, &record); err != nil {
		return nil, err
	}
	record.Affected = slices.DeleteFunc(record.Affected, func(a *osvschema.Affected) bool { return a.GetPackage().GetEcosystem() != ecosystem })
	for _, affected := range record.Affected {
		affected.Package.Name = normalName(ecosystem, affected.Package.Name)
		affected.Ranges = slices.DeleteFunc(affected.Ranges, func(r *osvschema.Range) bool { return r.GetType() == osvschema.Range_GIT })
		for _, versions := range affected.Ranges {
			for _, event := range versions.GetEvents() {
				if _, err := semantic.Parse(event.GetIntroduced()+event.GetFixed()+event.GetLastAffected()+event.GetLimit(), ecosystem); err != nil {
					return nil, err
				}
			}
		}
	}
	return protojson.Marshal(&record)
}
