package python

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/carve"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
)

// watched are the calls of two runs of a project's tests and examples. All its modules share them.
type watched struct {
	mu    sync.Mutex
	done  bool
	calls [2][]carve.Call
	cut   bool
	err   error
}

// Carve implements adapter.Carver.
func (u *unit) Carve(ctx context.Context) (_ carve.Calls, inexact bool, _ error) {
	w := &u.watched
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.done {
		var errs [2]error
		var running sync.WaitGroup
		running.Go(func() { w.calls[1], _, errs[1] = u.watch(ctx) })
		w.calls[0], w.cut, errs[0] = u.watch(ctx)
		running.Wait()
		w.err, w.done = errors.Join(errs[:]...), ctx.Err() == nil // one unit's time may end before another's
	}
	rows := [2]carve.Calls{{}, {}}
	for symbol, p := range u.plans {
		function := strings.TrimSuffix(u.module+"."+p.Path+"."+p.Method, ".")
		for i, calls := range w.calls {
			for _, call := range calls {
				if call.Function != function {
					continue
				} else if row, fits := p.Row(call.Seen); fits {
					rows[i].Add(symbol, row)
				}
			}
		}
	}
	return rows[0].Steady(rows[1], u.workspace.Environment.Offer().Secrets()), w.cut, w.err
}

func (own *ownPackage) watch(ctx context.Context) (_ []carve.Call, cut bool, err error) {
	b, err := own.newBuild(ownSuite{ownPackage: own}.start(true), nil, "")
	if err != nil {
		return nil, false, err
	}
	b.start.CheapHashes = len(own.described.Applications) > 0 || own.described.Manage != ""
	// It mirrors testing/carve.py.
	request := struct {
		Start    start             `json:"start"`
		HasTests bool              `json:"has_tests"`
		Seconds  int               `json:"seconds"`
		Entries  map[int][]string  `json:"entries"`
		Modules  map[string]string `json:"modules"`
	}{b.start, own.described.Runners.haveTests(), carve.Seconds, map[int][]string{}, own.modules}
	for number, block := range own.described.Blocks {
		isPlanned := func(b behaviour) bool { return b.Plan != nil && slices.Contains(block.Enters, b.Symbol) }
		constructs := slices.ContainsFunc(block.Enters, func(name string) bool { return strings.HasSuffix(name, ".__init__") })
		if block.Statements > 0 && len(block.Enters) > 0 && (constructs || slices.ContainsFunc(own.described.Behaviours, isPlanned)) {
			request.Entries[number] = block.Enters
		}
	}
	command := b.command("testing.carve", b.source, 2*carve.Seconds*time.Second+traceTime, request)
	if command.Scratch, err = own.workshop.NewScratch(); err != nil {
		return nil, false, err
	}
	defer folder.Remove(command.Scratch) //nolint:errcheck // what stays goes with the workspace
	var response struct{ Cut bool }
	if _, err := b.perform(ctx, command, &response, &answer{}); err != nil {
		return nil, false, err
	}
	calls, err := carve.ReadFolder(command.Scratch)
	return calls, response.Cut, err
}
