package execute

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/model"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// consultModel has a model write tests for what is left, and adds those that pass the gates. They are built and
// run apart from the built-in tests, whose results are settled by now, so that they can only add to the records.
func (e *execution) consultModel(ctx context.Context, component adapter.Component, m *runs.Mutation) error {
	if e.env.Model == nil || !e.pkg.FirstParty() {
		return nil
	}
	work, results, mutation, files := e.env.Model.For(e.pkg), e.results, *m, e.pkg.Manifest.Files
	mutation.Mutants, mutation.PerTest = slices.Clone(m.Mutants), maps.Clone(m.PerTest)
	inTime, err := e.env.InTime(ctx, e.clock, e.pkg, "the model's tests of "+e.pkg.Package, func(ctx context.Context) error {
		return e.addModelTests(ctx, component, work, m)
	})
	if !inTime {
		e.results, *m, e.pkg.Manifest.Files = results, mutation, files
		_, recordErr := e.env.WriteSandboxRecord(path.Join(runs.ResultsFile.Stage, e.pkg.Folder, "model"))
		err = errors.Join(err, recordErr)
	}
	e.pkg.Manifest.Model = &e.env.Model.Settings
	return errors.Join(err, work.Save(), e.env.JSON(e.pkg.Path(runs.ManifestFile), e.pkg.Manifest))
}

func (e *execution) addModelTests(ctx context.Context, component adapter.Component, work *model.Work, m *runs.Mutation) error {
	second, symbols := newExecution(e.env, e.pkg, component), map[string]string{}
	second.clock, second.numbered = stage.Clock{}, e.numbered // ctx ends it as a whole
	if len(e.passes) > 0 {
		second.folder, second.before = "model", e.passes[runs.RunMerged].outcomes
	}
	for _, task := range e.leftovers(m) {
		i := slices.Index(component.Units, component.UnitWith(task.File))
		if i < 0 || e.units[i].late || work.Skips() {
			continue
		}
		e.env.Progress(task.Subject + ", asking the model")
		file, err := work.Write(ctx, component.Units[i], task)
		if err != nil {
			return err
		}
		if len(file.Tests) > 0 {
			second.units[i].files, second.units[i].beside = append(second.units[i].files, file), e.units[i]
		}
		for _, test := range file.Tests {
			symbols[test] = task.Subject
		}
	}
	_, err := e.env.WriteSandboxRecord(path.Join(runs.ModelWorkFile.Stage, e.pkg.Folder, "model"))
	if err == nil && len(symbols) > 0 {
		err = second.gate(ctx, work, symbols)
	}
	if err == nil && len(symbols) > 0 {
		err = e.adopt(ctx, second, m)
	}
	return err
}

// gate runs a model's tests as any others are, and cuts those that are no candidates.
func (e *execution) gate(ctx context.Context, work *model.Work, symbols map[string]string) error {
	if err := e.runSuites(ctx, func(u *testedUnit, _ adapter.Component, _ *pass) ([]adapter.File, error) { return u.files, nil }); err != nil {
		return err
	}
	for _, u := range e.units {
		for _, file := range u.files {
			entry := runs.TestFile{File: file.Path, Category: runs.CategoryModel, Digest: runs.Digest(file.Content), Cut: []runs.Cut{}}
			for _, test := range file.Tests {
				result := e.resultOf(adapter.Test{Name: test, Symbol: symbols[test], Category: runs.CategoryModel}, file.Path)
				if flaw := e.flawOf(result); flaw != "" {
					work.Cut(test, flaw)
					continue
				}
				entry.Tests = append(entry.Tests, test)
				e.add(result)
			}
			e.pkg.Manifest.Files = append(e.pkg.Manifest.Files, entry)
			if err := e.env.File(path.Join(e.pkg.Path(runs.TestsFolder), file.Path), file.Content); err != nil {
				return err
			}
		}
	}
	for _, task := range work.Tasks {
		for _, test := range slices.Clone(task.Tests) {
			if !slices.ContainsFunc(e.results.Tests, func(result runs.TestResult) bool { return result.Name == test }) {
				work.Cut(test, runs.VerdictDidNotCompile)
			}
		}
	}
	return nil
}

func (e *execution) flawOf(result runs.TestResult) string {
	switch {
	case !strings.HasPrefix(result.Verdict, runs.VerdictCandidate):
		return result.Verdict
	case result.Versions.Old == runs.NotRun:
		return "it did not finish on the base"
	}
	for test, outcome := range e.passes[runs.RunMerged].outcomes {
		if outcome == runs.Fail && e.passedBefore(test) {
			return "another test fails beside the model's"
		}
	}
	return ""
}

// passedBefore reports whether a test passed together with the built-in tests and the repository's, and no model's.
func (e *execution) passedBefore(test string) bool {
	return e.passes[runs.RunBaseline].outcomes[test] == runs.Pass && e.before[test] != runs.Fail || e.before[test] == runs.Pass
}

// adopt takes over the results of a model's candidates, and tries them on the mutants that the built-in tests left.
func (e *execution) adopt(ctx context.Context, second *execution, m *runs.Mutation) error {
	for _, result := range second.results.Tests {
		e.add(result)
	}
	maps.Copy(e.results.Runs, second.results.Runs)
	if second.folder == "" {
		e.results.Target, e.results.Coverage = second.results.Target, coverageSummary(second.passes[runs.RunHead], second.passes[runs.RunBaseline])
	}
	for _, u := range second.units {
		if reason, fatal := adapter.Fault(second.scoreLeftovers(ctx, u, m)); fatal != nil {
			return fatal
		} else if reason != "" {
			m.Gaps = append(m.Gaps, runs.Gap{Subject: "the mutants for the model's tests of " + u.Name(), Reason: reason})
		}
	}
	_, err := e.env.WriteSandboxRecord(path.Join(runs.ResultsFile.Stage, e.pkg.Folder, "model", "mutation"))
	return err
}

func (e *execution) scoreLeftovers(ctx context.Context, u *testedUnit, m *runs.Mutation) error {
	if len(u.files) == 0 {
		return nil
	}
	b, reached, err := e.prepare(ctx, u)
	if err != nil || b == nil {
		return err
	}
	recorded := map[int]int{} // from a switch to its place among the mutants
	for id, t := range u.beside.reached {
		recorded[id] = slices.IndexFunc(m.Mutants, func(mutant runs.Mutant) bool { return mutant.ID == t.ID })
	}
	// What the built-in tests killed, or their sample left out, stays as it is.
	reached = slices.DeleteFunc(reached, func(t *target) bool {
		i, known := recorded[t.Switch]
		return known && (i < 0 || m.Mutants[i].Status != runs.Survived)
	})
	reached = sample(e.env.Seed.Stream("mutate", e.pkg.Package, "model", u.Name()), reached, e.pkg.Facts.Risk.Budget.Mutants)
	if err := b.tryEachTest(ctx, reached); err != nil {
		return err
	}
	killers := map[string]bool{}
	for _, t := range reached {
		for _, test := range t.KilledBy {
			killers[test] = true
		}
	}
	for _, trace := range b.traces {
		m.PerTest[trace.Test] = runs.Kills{Exercised: e.behavioursIn(trace)}
	}
	var fresh []*target
	for _, t := range reached {
		if i, known := recorded[t.Switch]; known && t.Status == runs.Killed {
			m.Mutants[i].Status, m.Mutants[i].KilledBy = t.Status, t.KilledBy
		} else if !known && slices.ContainsFunc(b.covering[t.Switch], func(trace *adapter.Trace) bool { return killers[trace.Test] }) {
			// A test that kills nothing is discarded, and what only it executes must not lower the score.
			e.numbered++
			t.ID, fresh = fmt.Sprintf("m%04d", e.numbered), append(fresh, t)
		}
	}
	if m.Sites += len(fresh); len(fresh) == 0 {
		return nil
	}
	u.own = u.beside.own
	return e.record(ctx, u, fresh, m)
}
