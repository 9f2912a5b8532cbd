package execute

import (
	"encoding/xml"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

const logBytes = 256 << 10

func (p *pass) write(env *stage.Env, folder, suiteName string) error {
	junit, err := p.junit(suiteName)
	if err != nil {
		return err
	}
	coverage := runs.Coverage{Files: map[string]runs.FileCoverage{}}
	for block, covered := range p.blocks {
		file := coverage.Files[block.File]
		file.Statements += block.Statements
		if covered {
			file.Covered += block.Statements
		}
		coverage.Files[block.File] = file
	}
	log := p.log
	if len(log) > logBytes {
		log = slices.Concat(log[:logBytes/2], []byte("\n[the middle is left out]\n"), log[len(log)-logBytes/2:])
	}
	return errors.Join(
		env.File(path.Join(folder, runs.JUnitName), junit),
		env.JSON(path.Join(folder, runs.CoverageName), coverage),
		env.File(path.Join(folder, runs.LogName), log),
	)
}

func (p *pass) junit(name string) ([]byte, error) {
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
	}{Name: name, Tests: len(p.outcomes)}
	for _, test := range slices.Sorted(maps.Keys(p.outcomes)) {
		entry := testCase{Name: test, Class: name}
		if outcome := p.outcomes[test]; outcome == runs.Skipped {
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

func coverageSummary(generated, own *pass) runs.CoverageSummary {
	var summary runs.CoverageSummary
	var baseline, merged int
	for block, covered := range generated.blocks {
		summary.Statements += block.Statements
		if covered {
			summary.Covered += block.Statements
		}
		if own.blocks[block] {
			baseline += block.Statements
		}
		if covered || own.blocks[block] {
			merged += block.Statements
		}
	}
	if !generated.incomplete && !own.incomplete {
		summary.Baseline, summary.Merged = &baseline, &merged
	}
	return summary
}
