package stage

import (
	"encoding/xml"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

const logBytes = 256 << 10

// WritePass records one kind of run over all units or suites, under a label in the package's folder of results.
// It writes nothing, and returns nil, if none of them started a sandbox.
func (e *Env) WritePass(p *runs.Package, label string, parts []unit.Pass) (*runs.SandboxRecord, error) {
	outcomes, log := map[string]runs.Outcome{}, []byte{}
	var records []*runs.SandboxRecord
	var covered []mutation.Coverage
	for _, part := range parts {
		maps.Copy(outcomes, part.Outcomes)
		log, records, covered = append(log, part.Log...), append(records, part.Sandbox), append(covered, part.Covered)
	}
	record := JoinRecords(records...)
	if record == nil {
		return nil, nil
	}
	folder := path.Join(path.Dir(p.Path(runs.ResultsFile)), label)
	report, err := junit(p.Package, outcomes)
	// Only a build with mutants knows what it covered.
	if slices.ContainsFunc(covered, func(c mutation.Coverage) bool { return c != nil }) {
		err = errors.Join(err, e.JSON(path.Join(folder, runs.CoverageName), byFile(e.work[p.Folder].Sites, covered)))
	}
	return record, errors.Join(err,
		e.JSON(path.Join(folder, runs.SandboxName), record),
		e.File(path.Join(folder, runs.JUnitName), report),
		e.File(path.Join(folder, runs.LogName), []byte(unit.Shorten(string(log), logBytes))),
	)
}

// Log is a run's output as it is stored: little of it, unless something failed.
func Log(output []byte, failed bool) string {
	if failed {
		return unit.Shorten(string(output), logBytes/4)
	}
	return unit.Shorten(string(output), logBytes/64)
}

func byFile(sites *mutation.Sites, covered []mutation.Coverage) runs.Coverage {
	coverage := runs.Coverage{Files: map[string]runs.FileCoverage{}}
	for block, ran := range sites.Ran(covered...) {
		file := coverage.Files[block.File]
		if file.Statements += block.Statements; ran {
			file.Covered += block.Statements
		}
		coverage.Files[block.File] = file
	}
	return coverage
}

func junit(name string, outcomes map[string]runs.Outcome) ([]byte, error) {
	type problem struct {
		Message runs.Outcome `xml:"message,attr"`
	}
	type testCase struct {
		Name    string   `xml:"name,attr"`
		Class   string   `xml:"classname,attr"`
		Failure *problem `xml:"failure"`
		Skipped *problem `xml:"skipped"`
	}
	suite := struct {
		XMLName  xml.Name   `xml:"testsuite"`
		Name     string     `xml:"name,attr"`
		Tests    int        `xml:"tests,attr"`
		Failures int        `xml:"failures,attr"`
		Skipped  int        `xml:"skipped,attr"`
		Cases    []testCase `xml:"testcase"`
	}{Name: name, Tests: len(outcomes)}
	for _, test := range slices.Sorted(maps.Keys(outcomes)) {
		entry := testCase{Name: test, Class: name}
		if outcome := outcomes[test]; outcome == runs.Skipped {
			entry.Skipped = &problem{outcome}
			suite.Skipped++
		} else if outcome != runs.Pass {
			entry.Failure = &problem{outcome}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, entry)
	}
	encoded, err := xml.MarshalIndent(suite, "", "  ")
	return slices.Concat([]byte(xml.Header), encoded, []byte("\n")), err
}
