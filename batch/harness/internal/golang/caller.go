package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/sealed/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

const jobTime = 3 * time.Minute

// caller runs the search's jobs in a test binary whose TestMain is the driver.
type caller struct {
	workshop *gotool.Workshop
	binary   gotool.Binary
}

func (u *unit) Caller(ctx context.Context) (search.Caller, error) {
	var table strings.Builder
	for _, function := range u.functions {
		expression := "target." + source.Name(function.Object)
		if receiver := function.Object.Signature().Recv(); receiver != nil {
			if _, isPointer := types.Unalias(receiver.Type()).(*types.Pointer); isPointer {
				expression = fmt.Sprintf("(*target.%s).%s", source.Receiver(function.Object).Obj().Name(), function.Object.Name())
			}
		}
		fmt.Fprintf(&table, "\t\t%q: {Value: %s, Asserted: %#v},\n", function.Symbol, expression, function.Asserted)
	}
	overlay := u.overlay(adapter.Selection{})
	u.addTestFile(overlay, fmt.Sprintf("import (\n\t\"testing\"\n\n\ttarget %q\n\t%q\n)\n\nfunc TestMain(*testing.M) {\n\tdriver.Main(map[string]driver.Function{\n%s\t})\n}\n",
		u.pkg.ImportPath, sealed.ImportPath(u.pkg.Module.Path, sealed.Driver), &table))
	binary, err := u.buildInstrumented(ctx, overlay, sealed.Hooks, sealed.Driver)
	return caller{u.workshop, binary}, err
}

func (c caller) Call(ctx context.Context, jobs []search.Job) ([]search.Outcome, error) {
	scratch, err := c.workshop.NewScratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	name := func(i int) string { return fmt.Sprintf("job-%d", i) }
	var processes []gotool.Process
	for i, job := range jobs {
		if err := gotool.WriteJSON(filepath.Join(scratch, name(i)), job); err != nil {
			return nil, err
		}
		processes = append(processes, gotool.Process{
			Env: []string{driver.JobVariable + "=" + path.Join(sandbox.ScratchDir, name(i))}, Time: jobTime, OtherZone: job.OtherZone,
		})
	}
	exits, err := c.workshop.RunMany(ctx, c.binary, scratch, processes)
	if err != nil {
		return nil, err
	}
	results, err := runs.OpenFolder(scratch)
	if err != nil {
		return nil, err
	}
	defer results.Close()
	outcomes := make([]search.Outcome, len(jobs))
	for i, exit := range exits {
		progress, _ := results.Read(name(i) + driver.ProgressSuffix)
		death := search.Death{Ending: ending(exit), Message: "stack overflow"}
		if _, err := fmt.Sscan(string(progress), &death.Case, &death.Mutant); err != nil {
			return nil, &adapter.BuildError{Output: fmt.Sprintf("it stops at start-up, with exit code %d: %s", exit.ExitCode, gotool.Diagnostics(exit.Output))}
		}
		if exit.ExitCode != 0 {
			outcomes[i].Death = &death
		}
		reports, _ := results.Read(name(i) + driver.ReportsSuffix) // unreadable is the same as nothing found
		for line := range bytes.Lines(reports) {
			var report search.Report
			if json.Unmarshal(line, &report) == nil {
				outcomes[i].Reports = append(outcomes[i].Reports, report)
			}
		}
	}
	return outcomes, nil
}

var networkFrame = regexp.MustCompile(`(?m)^(net\.|net/http\.|syscall\.[sS]ocket\()`)

func ending(exit gotool.Exit) search.Ending {
	switch refused := bytes.Contains(exit.Output, []byte("SIGSYS")); {
	case exit.TimedOut || exit.ExitCode == driver.ExitStalled:
		return search.Stalled
	case refused && networkFrame.Match(exit.Output):
		return search.NeedsNetwork
	case refused:
		return search.HasEffects
	case bytes.Contains(exit.Output, []byte("fatal error: stack overflow")):
		return search.Overflowed
	}
	return search.Died
}
