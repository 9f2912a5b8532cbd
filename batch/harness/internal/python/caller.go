package python

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

const (
	// The order of a set of two strings follows the hash seed. This many miss it once in a thousand times.
	hashSeeds = 10
	// Python's steps take longer than those that the search's budgets are made for.
	slowness = 5
)

// A job is what running/driver.py reads. Its cases are Python source, written as a test's rows are.
type job struct {
	driver.Job
	Source string   `json:"source"`
	Cases  []string `json:"cases"`
}

// A caller forks each job from one interpreter, so every job is fresh.
type caller struct {
	unit *unit
	*driver.Session
}

func (u *unit) Caller(context.Context) (search.Caller, error) {
	return caller{u, u.newSession(0, "")}, nil
}

func (u *unit) newSession(hashSeed int, elsewhere driver.Elsewhere) *driver.Session {
	command := u.command("running.driver", u.workspace.Source, driver.Lifetime, struct {
		Workers int `json:"workers"`
	}{pytool.Workers()})
	command.HashSeed, command.Elsewhere, command.InOtherFolder = hashSeed, elsewhere, elsewhere != ""
	return &driver.Session{
		NewScratch: u.workshop.NewScratch,
		Blame:      func(what string) error { return &adapter.BuildError{Output: what} },
		Run: func(ctx context.Context, scratch string) error {
			command.Scratch = scratch
			_, err := u.workshop.Sealed(ctx, command, new(any))
			return err
		},
	}
}

func (c caller) rewrite(j driver.Job) any {
	source, rows := printer.Driven(c.unit.plans[j.Symbol], j.Cases)
	j.Budget = j.Budget.Divided(slowness)
	return job{j, source, rows}
}

func (c caller) Call(ctx context.Context, jobs []driver.Job) ([]driver.Outcome, error) {
	// The search sends one step's jobs together, so all have one mode and one machine.
	session := c.Session
	if jobs[0].Elsewhere != "" {
		session = c.unit.newSession(0, jobs[0].Elsewhere)
		defer session.Release()
	}
	outcomes, err := session.Exchange(ctx, jobs, c.rewrite)
	for _, outcome := range outcomes {
		for i, report := range outcome.Reports {
			outcome.Reports[i].Blocks = nil
			for _, block := range c.unit.blocks(report.Blocks) {
				outcome.Reports[i].Blocks = append(outcome.Reports[i].Blocks, block.Switch)
			}
		}
	}
	if err != nil || jobs[0].Mode != driver.Confirm {
		return outcomes, err
	}
	session.Release()
	return outcomes, c.varyHashes(ctx, jobs, outcomes)
}

// varyHashes marks the results that change with the hash seed, which only a new interpreter can have another of.
func (c caller) varyHashes(ctx context.Context, jobs []driver.Job, outcomes []driver.Outcome) error {
	jobs = slices.Clone(jobs)
	for i := range jobs {
		jobs[i].Budget.Repeats = 0
	}
	for seed := 1; seed <= hashSeeds; seed++ {
		session := c.unit.newSession(seed, "")
		others, err := session.Exchange(ctx, jobs, c.rewrite)
		if session.Release(); err != nil {
			return err
		}
		for i, other := range others {
			keepAlike(outcomes[i].Reports, other.Reports)
		}
	}
	return nil
}

func keepAlike(reports, others []driver.Report) {
	for i, report := range reports {
		results := value.Value{Items: report.Results}.Key()
		alike := func(other driver.Report) bool {
			return other.Case == report.Case && value.Value{Items: other.Results}.Key() == results
		}
		if !slices.ContainsFunc(others, alike) {
			reports[i].Ending = driver.Unstable
		}
	}
}
