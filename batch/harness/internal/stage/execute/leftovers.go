package execute

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/model"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/triage"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	mutantsShown, examplesShown = 8, 4
	// A source file up to this size is shown whole. Of a longer one, a function is shown with the lines around it.
	wholeFileBytes          = 6 << 10
	linesBefore, linesAfter = 12, 80
)

// leftovers are the tasks that the built-in generator leaves: first the behaviours that are not validated, and then those with living mutants.
func (e *execution) leftovers(m *runs.Mutation) []model.Task {
	var unvalidated, weak []model.Task
	shown, mutants := map[string]bool{}, slices.Concat(m.Mutants, m.Others)
	for _, b := range e.pkg.API.Behaviours {
		if b.Kind == runs.KindRoute || !e.mayHaveModelTest(b) {
			continue
		}
		var edits []string
		for _, mutant := range mutants {
			living := (mutant.Status == runs.Survived || mutant.Status == runs.NotTried) && mutant.BaselineStatus != runs.Killed
			if living && !shown[mutant.ID] && len(edits) < mutantsShown && (mutant.Function == b.Symbol || slices.Contains(b.Helpers, mutant.Function)) {
				shown[mutant.ID] = true
				edits = append(edits, fmt.Sprintf("In %s:\n- %s\n+ %s", mutant.Function, strings.TrimSpace(mutant.Before), strings.TrimSpace(mutant.After)))
			}
		}
		task := model.Task{Subject: b.Symbol, File: b.File, Symbol: b.Symbol + " " + b.Signature, Source: excerpt(e.env.Source, b), Mutants: strings.Join(edits, "\n")}
		task.Examples = e.examplesOf(b.Symbol)
		if triage.Validation(m, slices.Collect(maps.Keys(m.PerTest)), b) == "" {
			unvalidated = append(unvalidated, task)
		} else if len(edits) > 0 {
			weak = append(weak, task)
		}
	}
	return append(unvalidated, weak...)
}

// examplesOf has a few calls that the repository's tests make, and then the generated ones with what they gave.
func (e *execution) examplesOf(symbol string) string {
	var lines []string
	for _, u := range e.units {
		calls := u.Generated.Real[symbol]
		for _, args := range calls[:min(len(calls), examplesShown)] {
			lines = append(lines, u.Call(symbol, args.Items))
		}
		comparer, writesResults := u.Unit.(adapter.Comparer)
		for _, test := range u.Generated.Tests {
			for i := 0; writesResults && test.Symbol == symbol && i < min(len(test.Cases), examplesShown); i++ {
				line, results := u.Call(symbol, test.Cases[i].Args)+"  gives", comparer.Results(symbol, test.Cases[i].Results)
				for _, name := range slices.Sorted(maps.Keys(results)) {
					line += " " + name + " " + results[name]
				}
				lines = append(lines, line)
			}
		}
	}
	return strings.Join(lines, "\n")
}

func (e *execution) mayHaveModelTest(b runs.Behaviour) bool {
	obstacle := b.Obstacle
	if i := slices.IndexFunc(e.pkg.Manifest.Discarded, func(d runs.Discard) bool { return d.Symbol == b.Symbol }); i >= 0 {
		obstacle = e.pkg.Manifest.Discarded[i].Obstacle
	}
	return !slices.Contains([]string{runs.ReasonNeedsNetwork, runs.ReasonSideEffects, runs.ReasonDidNotBuild}, obstacle.Reason) &&
		!slices.Contains(e.env.Run.Record.Args.Rejected, runs.Rejection{Package: e.pkg.Package, Symbol: b.Symbol, ByModel: true})
}

func excerpt(source fs.FS, b runs.Behaviour) string {
	content, _ := fs.ReadFile(source, b.File) // analysis has read it
	if len(content) <= wholeFileBytes {
		return string(content)
	}
	lines := strings.SplitAfter(string(content), "\n")
	last := min(b.Line+linesAfter, len(lines))
	return strings.Join(lines[min(max(b.Line-linesBefore, 0), last):last], "")
}
