package proof

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/model"
	"github.com/fleetproof/fleetproof/batch/harness/internal/release"
	"github.com/fleetproof/fleetproof/runs"
)

// ProveWritten carries on an attempt that found nothing, with a model's tests. They are held to the checks
// for a test that cites nothing, since a model cites whatever it is told.
func (p Prover) ProveWritten(ctx context.Context, request Request, earlier runs.Attempt, work *model.Work) (runs.Attempt, adapter.File, error) {
	a := &attempt{Prover: p, Request: request, record: earlier}
	a.record.Tests, a.record.Reverted = slices.Clone(earlier.Tests), nil
	if err := a.prepare(ctx); err != nil || len(a.suspects) == 0 || work.Skips() {
		return earlier, adapter.File{}, err
	}
	task := model.Task{Subject: request.Advisory.ID, Advisory: request.Advisory.ID + ": " + request.Advisory.Summary, File: a.suspects[0].File}
	for _, piece := range a.suspects {
		task.Source += piece.Text + "\n"
		task.Vulnerable += cmp.Or(piece.Was, &release.Piece{}).Text + "\n"
	}
	for _, named := range request.Advisory.Imports {
		task.Advisory += "\nIt is reached through " + strings.Join(named.Symbols, ", ")
	}
	component, err := a.component(ctx, onFixed)
	unit := component.UnitWith(task.File)
	if err != nil || unit == nil {
		return earlier, adapter.File{}, err
	}
	a.Progress("asking the model")
	file, err := work.Write(ctx, unit, task)
	if err == nil && len(file.Tests) > 0 {
		err = a.tryWritten(ctx, unit, file)
	}
	if err != nil || len(file.Tests) == 0 {
		return earlier, adapter.File{}, err
	}
	if slices.ContainsFunc(a.record.Tests, runs.ProofTest.Cited) {
		a.conclude(0)
	} else {
		a.record.Basis += " No test of the model's is one either."
	}
	return a.record, file, nil
}

func (a *attempt) tryWritten(ctx context.Context, unit adapter.Unit, file adapter.File) (err error) {
	type key struct {
		which string
		again bool
	}
	done := map[key]map[string]runs.Outcome{}
	for _, name := range file.Tests {
		on := func(which string, again bool) runs.Outcome {
			if _, ran := done[key{which, again}]; !ran && err == nil {
				done[key{which, again}], err = a.runWritten(ctx, which, unit, file)
			}
			return cmp.Or(done[key{which, again}][name], runs.NotRun)
		}
		test := runs.ProofTest{Name: name, Kind: runs.KindModelTest, File: file.Path, Digest: runs.Digest(file.Content)}
		judgeErr := a.judge(ctx, &test, on)
		if err = cmp.Or(err, judgeErr); test.Outcomes.Vulnerable == runs.Fail {
			test.Failure = adapter.ByAssertion + " or " + adapter.ByCrash
		}
		a.record.Tests = append(a.record.Tests, test)
	}
	return err
}

func (a *attempt) runWritten(ctx context.Context, which string, like adapter.Unit, file adapter.File) (map[string]runs.Outcome, error) {
	var run adapter.SuiteRun
	component, err := a.component(ctx, which)
	if unit := component.Counterpart(like); err == nil && unit != nil {
		run, err = model.Run(ctx, unit, file)
	}
	// In a dynamic language, what does not compile elsewhere fails as it runs.
	binder, bindsLate := like.(adapter.LateBinder)
	if reason, _ := adapter.Fault(err); reason != "" || bindsLate && binder.LacksName(run.Output) {
		run.Outcomes = map[string]runs.Outcome{}
		for _, test := range file.Tests {
			run.Outcomes[test] = runs.DidNotCompile
		}
	}
	_, fatal := adapter.Fault(err)
	return run.Outcomes, fatal
}
