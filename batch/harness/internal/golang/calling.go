package golang

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
)

// newSession runs the binary as the supervisor of sealed/driver, for the package in dir.
func (c caller) newSession(dir string) *driver.Session {
	blame := func(what string) error { return &adapter.BuildError{Output: what} }
	supervisor := gotool.Process{Time: driver.Lifetime, Env: []string{
		fmt.Sprint("FLEETPROOF_CORES=", min(runtime.GOMAXPROCS(0), 8)), "FLEETPROOF_FOLDER=" + gotool.SourceDir(dir),
	}}
	run := func(ctx context.Context, scratch string) error {
		exits, err := c.workshop.RunMany(ctx, c.binary, scratch, []gotool.Process{supervisor})
		if err != nil {
			return err
		}
		said := gotool.Diagnostics(exits[0].Output)
		return blame(fmt.Sprintf("it stops at start-up, with exit code %d: %s", exits[0].ExitCode, said))
	}
	return &driver.Session{NewScratch: c.workshop.NewScratch, Run: run, Blame: blame}
}

func (c caller) Call(ctx context.Context, jobs []driver.Job) ([]driver.Outcome, error) {
	built := slices.DeleteFunc(slices.Clone(jobs), func(job driver.Job) bool { return c.unbuilt[job.Symbol] != "" })
	outcomes, err := c.Exchange(ctx, built, nil)
	if err != nil {
		return nil, err
	}
	for i, job := range jobs {
		if words := c.unbuilt[job.Symbol]; words != "" {
			death := &driver.Death{Ending: driver.Unbuilt, Message: words}
			outcomes = slices.Insert(outcomes, i, driver.Outcome{Death: death})
		}
	}
	return outcomes, nil
}
