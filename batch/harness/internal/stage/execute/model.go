package execute

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/model"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

// consultModel has a model write tests for what is left, and adds those that pass the gates. They are built and
// run apart from the built-in tests, whose results are settled by now, so that they can only add to the records.
func (e *execution) consultModel(ctx context.Context, m *runs.Mutation) error {
	if e.env.Model == nil || !e.pkg.FirstParty() {
		return nil
	}
	work, results, before, files := e.env.Model.For(e.pkg), e.results, *m, e.pkg.Manifest.Files
	before.Mutants, before.PerTest = slices.Clone(m.Mutants), maps.Clone(m.PerTest)
	subject := "the model's tests of " + e.pkg.Package
	inTime, err := e.env.InTime(ctx, e.clock, e.pkg, subject, func(ctx context.Context) error {
		return e.addModelTests(ctx, work, m)
	})
	if !inTime {
		e.results, *m, e.pkg.Manifest.Files = results, before, files
	}
	e.pkg.Manifest.Model = &e.env.Model.Settings
	return errors.Join(err, work.Save(), e.env.JSON(e.pkg.Path(runs.ManifestFile), e.pkg.Manifest))
}

func (e *execution) addModelTests(ctx context.Context, work *model.Work, m *runs.Mutation) error {
	second, symbols := e.forModel(m), map[string]string{}
	asking, sandboxes := stage.Tallied(ctx)
	defer func() { e.env.Sandbox.Add(sandboxes.Take()) }()
	for _, task := range e.leftovers(m) {
		screener := e.component.UnitWith(task.File)
		i := slices.IndexFunc(second.units, func(u *testedUnit) bool { return screener != nil && u.Name() == screener.Name() })
		if i < 0 || work.Skips() {
			continue
		}
		e.env.Progress(task.Subject + ", asking the model")
		file, err := work.Write(asking, screener, task)
		if err != nil {
			return err
		}
		if len(file.Tests) > 0 {
			second.units[i].files = append(second.units[i].files, file)
		}
		for _, test := range file.Tests {
			symbols[test] = task.Subject
		}
	}
	var err error
	if record := sandboxes.Take(); record != nil {
		err = e.env.JSON(path.Join(runs.ModelWorkFile.Stage, e.pkg.Folder, "model", runs.SandboxName), record)
	}
	if err == nil && len(symbols) > 0 {
		err = second.gate(ctx, work, symbols, e.passedBefore)
	}
	if err == nil && len(symbols) > 0 {
		e.adopt(second, m)
	}
	return err
}

// forModel prepares the runs of a model's tests. They face only the mutants that the built-in tests left.
func (e *execution) forModel(m *runs.Mutation) *execution {
	second := &execution{env: e.env, pkg: e.pkg, component: e.component, work: e.work, results: newResults()}
	if len(e.results.Runs) > 0 {
		second.folder = "model"
	}
	settled := map[string]bool{}
	for _, mutant := range m.Mutants {
		settled[mutant.ID] = mutant.Status != runs.Survived
	}
	for _, u := range e.component.Units {
		t := &testedUnit{Unit: u, Result: &unit.Result{}}
		t.onBase = func(adapter.Component, adapter.Unit) ([]adapter.File, error) { return t.files, nil }
		t.sites = slices.DeleteFunc(slices.Clone(e.work.Sites.ByUnit[u.Name()]), func(s *mutation.Site) bool { return settled[s.ID] })
		if i := slices.IndexFunc(e.units, func(first *testedUnit) bool { return first.Name() == u.Name() }); i >= 0 {
			if t.beside = e.units[i].files; e.units[i].late {
				continue
			}
		}
		second.units = append(second.units, t)
	}
	return second
}

// gate runs a model's tests as any others are, and cuts those that are no candidates.
func (e *execution) gate(ctx context.Context, work *model.Work, symbols map[string]string, passed func(string) bool) error {
	err := e.runUnits(ctx, slices.DeleteFunc(slices.Clone(e.units), func(u *testedUnit) bool { return len(u.files) == 0 }))
	if err == nil {
		err = e.runMerged(ctx, nil)
	}
	if err := errors.Join(err, e.writePasses()); err != nil {
		return err
	}
	for _, u := range e.units {
		for _, file := range u.files {
			entry := runs.TestFile{File: file.Path, Category: runs.CategoryModel, Digest: runs.Digest(file.Content), Cut: []runs.Cut{}}
			for _, test := range file.Tests {
				result := e.resultOf(u, adapter.Test{Name: test, Symbol: symbols[test], Category: runs.CategoryModel}, file.Path)
				if flaw := e.flawOf(result, passed); flaw != "" {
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

func (e *execution) flawOf(result runs.TestResult, passedBefore func(string) bool) string {
	switch {
	case result.State() != runs.TestCandidate:
		return result.Verdict
	case result.Versions.Old == runs.NotRun:
		return "it did not finish on the base"
	}
	for _, h := range e.hosts {
		for test, outcome := range h.Outcomes {
			if (outcome == runs.Fail || outcome == runs.DidNotCompile) && passedBefore(test) {
				return "another test fails beside the model's"
			}
		}
	}
	return ""
}

// passedBefore reports whether a test passed together with the built-in tests and the repository's, and no model's.
func (e *execution) passedBefore(test string) bool {
	for _, h := range e.hosts {
		if outcome, ran := h.Outcomes[test]; ran {
			return outcome == runs.Pass
		}
	}
	for _, suite := range e.work.Now.Suites {
		if suite.First.Outcomes[test] == runs.Pass {
			return true
		}
	}
	return slices.ContainsFunc(e.results.Tests, func(r runs.TestResult) bool { return r.Name == test && r.Versions.Merged == runs.Pass })
}

// adopt takes over the results of a model's candidates.
func (e *execution) adopt(second *execution, m *runs.Mutation) {
	for _, result := range second.results.Tests {
		e.add(result)
	}
	if maps.Copy(e.results.Runs, second.results.Runs); second.folder == "" {
		e.results.Target, e.results.Coverage = second.results.Target, second.coverage()
	}
	for _, u := range second.units {
		if fault := u.Executed.ScoreFault; fault != "" {
			m.Gaps = append(m.Gaps, runs.Gap{Subject: "the mutants for the model's tests of " + u.Name(), Reason: fault})
		}
		mutants, killers := second.credit(u, m), map[string]bool{}
		for _, scored := range mutants {
			for _, test := range scored.KilledBy {
				killers[test] = true
			}
		}
		for _, scored := range mutants {
			i := slices.IndexFunc(m.Mutants, func(mutant runs.Mutant) bool { return mutant.ID == scored.ID })
			if i >= 0 && scored.Status == runs.Killed {
				m.Mutants[i] = e.mutantOf(scored)
			} else if i < 0 && slices.ContainsFunc(scored.RunBy, func(test string) bool { return killers[test] }) {
				// A test that kills nothing is discarded, and what only it executes must not lower the score.
				m.Mutants, m.Sites = append(m.Mutants, e.mutantOf(scored)), m.Sites+1
			}
		}
	}
	e.listOthers(m)
}
