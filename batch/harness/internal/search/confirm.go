package search

import (
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/carve"
	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// Arguments longer than this are not fit for a table that people read.
const readableSize = 1200

func (s *functionSearch) unconfirmed() []*pick {
	return slices.DeleteFunc(slices.Clone(s.picks), func(p *pick) bool { return p.confirmed })
}

// observe takes the expected results from a process in which no mutant has run.
func (s *functionSearch) observe() *request {
	var distinct []*pick
	for _, p := range s.picks {
		if i := slices.IndexFunc(distinct, func(other *pick) bool { return other.key == p.key }); i >= 0 {
			distinct[i].requiredKills = slices.Concat(distinct[i].requiredKills, p.requiredKills)
		} else if p.size <= readableSize {
			distinct = append(distinct, p)
		}
	}
	s.picks = distinct
	return s.repeat(driver.Job{Mode: driver.Measure, Traced: true}, func(p *pick, report driver.Report) bool {
		p.report = report
		folder := carve.SandboxPath(value.Value{Items: report.Results})
		return folder == "" || strings.Contains(p.key+value.Value{Items: s.Texts}.Key(), folder)
	})
}

func (p *pick) givesAgain(report driver.Report) bool {
	return value.Value{Items: report.Results}.Key() == value.Value{Items: p.report.Results}.Key()
}

// confirmEast cuts the cases whose results change with the process, the order of calls, the clock or the machine.
func (s *functionSearch) confirmEast() *request {
	slices.Reverse(s.picks)
	return s.repeat(driver.Job{Mode: driver.Confirm, Elsewhere: driver.East}, (*pick).givesAgain)
}

// confirmWest is the last that a case must pass.
func (s *functionSearch) confirmWest() *request {
	return s.repeat(driver.Job{Mode: driver.Measure, Elsewhere: driver.West}, func(p *pick, report driver.Report) bool {
		p.confirmed = p.givesAgain(report)
		return p.confirmed
	})
}

// repeat makes the calls of the unconfirmed picks in a fresh process, and cuts those that do not hold.
func (s *functionSearch) repeat(job driver.Job, holds func(*pick, driver.Report) bool) *request {
	picks := s.unconfirmed()
	job.Fresh = true
	for _, p := range picks {
		job.Cases, job.Long = append(job.Cases, p.args.Items), job.Long || p.long
	}
	return &request{job: job, done: func(reports []driver.Report) {
		held := map[*pick]bool{}
		for _, report := range reports {
			held[picks[report.Case]] = report.Ending == driver.Returned && holds(picks[report.Case], report)
		}
		before := len(s.picks)
		s.picks = slices.DeleteFunc(s.picks, func(p *pick) bool { return !p.confirmed && !held[p] })
		s.unstable += before - len(s.picks)
	}}
}
