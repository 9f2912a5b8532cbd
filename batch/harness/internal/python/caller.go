package python

import (
	"context"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

const (
	jobTime = 3 * time.Minute
	// The order of a set of two strings follows the hash seed. This many miss it once in a thousand times.
	hashSeeds = 10
)

// A job mirrors running/driver.py. Cases are Python source, written as a test's rows are.
type job struct {
	Source  string      `json:"source"`
	Mode    search.Mode `json:"mode"`
	Cases   []string    `json:"cases"`
	Mutants []int       `json:"mutants"`
	Duties  [][]int     `json:"duties"`
	Seen    []int       `json:"seen"`
	Dead    []int       `json:"dead"`
}

type caller struct{ *unit }

func (u *unit) Caller(context.Context) (search.Caller, error) { return caller{u}, nil }

func (c caller) Call(ctx context.Context, jobs []search.Job) ([]search.Outcome, error) {
	var written []job
	for _, j := range jobs {
		source, rows := printer.Driven(c.plans[j.Symbol], j.Cases)
		written = append(written, job{source, j.Mode, rows, j.Mutants, nil, j.Seen, j.Dead})
		for _, duty := range j.Duties {
			written[len(written)-1].Duties = append(written[len(written)-1].Duties, append([]int{}, duty...))
		}
	}
	// The search sends one step's jobs together, so all have one mode.
	outcomes, err := c.run(ctx, written, 0, jobs[0].OtherZone)
	if jobs[0].Mode != search.Confirm {
		return outcomes, err
	}
	for i := range written {
		written[i].Mode = search.Measure
	}
	for seed := 1; seed <= hashSeeds && err == nil; seed++ {
		var others []search.Outcome
		others, err = c.run(ctx, written, seed, false)
		for i, other := range others {
			keepAlike(outcomes[i].Reports, other.Reports)
		}
	}
	return outcomes, err
}

func keepAlike(reports, others []search.Report) {
	for i, report := range reports {
		alike := func(other search.Report) bool {
			return other.Case == report.Case && value.Value{Items: other.Results}.Key() == value.Value{Items: report.Results}.Key()
		}
		if !slices.ContainsFunc(others, alike) {
			reports[i].Ending = search.Unstable
		}
	}
}

func (c caller) run(ctx context.Context, jobs []job, hashSeed int, otherZone bool) (outcomes []search.Outcome, err error) {
	command := c.command("running.driver", c.workspace.Source, time.Duration(len(jobs)+1)*jobTime, struct {
		Jobs    []job `json:"jobs"`
		Workers int   `json:"workers"`
	}{jobs, pytool.Workers()})
	command.HashSeed, command.OtherZone = hashSeed, otherZone
	if _, err = c.workshop.Sealed(ctx, command, &outcomes); err == nil && len(outcomes) != len(jobs) {
		return nil, &adapter.BuildError{Output: "the driver did not answer for every function"}
	}
	return outcomes, err
}
