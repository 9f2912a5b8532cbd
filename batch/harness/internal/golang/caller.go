package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/limit"
	"github.com/fleetproof/fleetproof/sandbox"
)

const jobTime = 3 * time.Minute

// caller runs the search's jobs in a test binary whose TestMain is the driver.
type caller struct {
	workshop *gotool.Workshop
	binary   gotool.Binary
	unbuilt  map[string]string // the compiler's words, by symbol
}

var drivenFile = regexp.MustCompile(`(?m)zz_fleetproof_(\d+)_test\.go:\d+:\d+: (.*)`)

// Caller gives each function a file of its own, so that one whose call does not compile costs no other its tests.
func (u *unit) Caller(ctx context.Context) (search.Caller, error) {
	c := caller{workshop: u.workshop, unbuilt: map[string]string{}}
	driverPath := sealed.ImportPath(u.pkg.Module.Path, sealed.Driver)
	for {
		overlay, taken := u.overlay(nil), map[string]bool{}
		u.addTestFile(overlay, fmt.Sprintf("import (\n\t\"testing\"\n\n\t%q\n)\n\nfunc TestMain(*testing.M) { driver.Main() }\n", driverPath))
		for i, function := range u.functions {
			if c.unbuilt[function.Symbol] == "" {
				overlay[path.Join(u.pkg.Dir, fmt.Sprintf("zz_fleetproof_%d_test.go", i))] = fmt.Appendf(nil, "package %s_test\n\n%s",
					u.pkg.Types.Name(), printer.Driven(function, u.pkg.Module.Path, driverPath, taken))
			}
		}
		var err error
		c.binary, err = u.buildInstrumented(ctx, overlay, sealed.Hooks, sealed.Driver)
		known := len(c.unbuilt)
		for _, match := range drivenFile.FindAllStringSubmatch(fmt.Sprint(err), -1) {
			if i, _ := strconv.Atoi(match[1]); i < len(u.functions) {
				c.unbuilt[u.functions[i].Symbol] = match[0]
			}
		}
		if len(c.unbuilt) == known {
			return c, err
		}
	}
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
		if words := c.unbuilt[jobs[i].Symbol]; words != "" {
			outcomes[i].Death = &search.Death{Ending: search.Unbuilt, Message: words}
			continue
		}
		progress, _ := results.Read(name(i) + driver.ProgressSuffix)
		death := deathOf(exit)
		if _, err := fmt.Sscan(string(progress), &death.Case, &death.Mutant); err != nil {
			return nil, &adapter.BuildError{Output: fmt.Sprintf("it stops at start-up, with exit code %d: %s", exit.ExitCode, gotool.Diagnostics(exit.Output))}
		}
		if exit.ExitCode != 0 {
			outcomes[i].Death = &death
		}
		reports, _ := results.Read(name(i) + driver.ReportsSuffix) // unreadable is the same as nothing found
		if err := limit.JSON(reports); err != nil {
			return nil, &adapter.BuildError{Output: "what its calls report is " + err.Error()}
		}
		for line := range bytes.Lines(reports) {
			var report search.Report
			if json.Unmarshal(line, &report) == nil {
				outcomes[i].Reports = append(outcomes[i].Reports, report)
			}
		}
	}
	return outcomes, nil
}

var (
	networkFrame = regexp.MustCompile(`(?m)^(net\.|net/http\.|syscall\.[sS]ocket\()`)
	barred       = regexp.MustCompile(hooks.BarredMarker + `(\S+) (.*)`)
)

func deathOf(exit gotool.Exit) search.Death {
	switch refused, bar := bytes.Contains(exit.Output, []byte("SIGSYS")), barred.FindSubmatch(exit.Output); {
	case exit.TimedOut || exit.ExitCode == driver.ExitStalled:
		return search.Death{Ending: search.Stalled}
	case exit.ExitCode == hooks.ExitBarred && bar != nil && string(bar[1]) == runs.ReasonNeedsNetwork:
		return search.Death{Ending: search.NeedsNetwork, Message: string(bar[2])}
	case exit.ExitCode == hooks.ExitBarred && bar != nil:
		return search.Death{Ending: search.HasEffects, Message: string(bar[2])}
	case refused && networkFrame.Match(exit.Output):
		return search.Death{Ending: search.NeedsNetwork}
	case refused:
		return search.Death{Ending: search.HasEffects}
	case bytes.Contains(exit.Output, []byte("fatal error: stack overflow")):
		return search.Death{Ending: search.Overflowed, Message: "stack overflow"}
	}
	return search.Death{Ending: search.Died}
}

// Close implements io.Closer.
func (c caller) Close() error { return c.binary.Close() }
