package execute

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

// runUnit takes a unit's tests through all that needs no other unit. The build with mutants serves for as much as it can.
func (e *execution) runUnit(ctx context.Context, u *testedUnit) error {
	ctx, sandboxes := stage.Tallied(ctx)
	defer func() { e.env.Sandbox.Add(sandboxes.Take()) }()
	ran := &u.Executed
	ran.Head.Outcomes = map[string]runs.Outcome{}
	e.env.Progress(u.Name() + ", run " + runs.RunHead)
	mutated, err := u.instrument(ctx)
	if mutated != nil {
		defer u.close(mutated)
	}
	var first, second adapter.Tests = mutated, mutated
	// No test is offered before it has passed on the unchanged code. With a host, the merged run shows that.
	if err == nil && len(u.files) > 0 && (mutated == nil || e.work.HostOf[u.Name()] == "") {
		if first, err = u.Build(ctx, u.files); err != nil {
			ran.Head.Sandbox = sandboxes.Take()
			return u.noteBuildError("the generated tests of "+u.Name(), u.files, err)
		}
		defer u.close(first)
		if mutated == nil {
			second = first
		}
	}
	if err != nil || len(u.files) == 0 {
		ran.Head.Sandbox = sandboxes.Take()
		return err
	}
	if err := e.runOnce(ctx, first, adapter.RunOptions{}, &ran.Head, sandboxes); err != nil {
		return err
	}
	if err := e.runOnce(ctx, second, adapter.RunOptions{Disturbed: true}, &ran.Again, sandboxes); err != nil {
		return err
	}
	if ran.Head.Covered == nil {
		ran.Head.Covered = ran.Again.Covered
	}
	err = e.runOnBase(ctx, u)
	if ran.Base.Sandbox = sandboxes.Take(); err == nil && mutated != nil {
		err = e.scoreUnit(ctx, u, mutated)
	}
	ran.ScoreSandbox = sandboxes.Take()
	return err
}

// instrument builds the tests with mutants, or returns nil. A file that does not compile costs no other its result.
func (u *testedUnit) instrument(ctx context.Context) (adapter.Mutated, error) {
	mutated, err := u.Instrument(ctx, u.files)
	if reason, _ := adapter.Fault(err); reason != "" && len(u.files) > 1 && !adapter.Serves(u.Unit) {
		all := slices.Clone(u.files)
		for _, file := range all {
			if tests, err := u.Build(ctx, []adapter.File{file}); err == nil {
				u.close(tests)
			} else if err := u.noteBuildError(file.Path, []adapter.File{file}, err); err != nil {
				return nil, err
			}
		}
		if len(u.files) > 0 && len(u.files) < len(all) {
			mutated, err = u.Instrument(ctx, u.files)
		}
	}
	if err != nil {
		u.Executed.ScoreFault, err = adapter.Fault(err)
		return nil, err
	}
	return mutated, nil
}

// close only frees room in a folder that is removed when the run ends, so it cannot fail the run.
func (u *testedUnit) close(tests adapter.Tests) {
	u.Reads = append(u.Reads, tests.Reads()...)
	_ = tests.Close()
}

// noteBuildError drops files that did not compile, and states a gap. It returns any other kind of error.
func (u *testedUnit) noteBuildError(subject string, files []adapter.File, err error) error {
	reason, fatal := adapter.Fault(err)
	ran := &u.Executed
	ran.Head.Log, ran.Gaps = ran.Head.Log+reason+"\n", append(ran.Gaps, runs.Gap{Subject: subject, Reason: reason})
	note(&ran.Head, files, runs.DidNotCompile)
	u.files = slices.DeleteFunc(slices.Clone(u.files), func(file adapter.File) bool {
		return slices.ContainsFunc(files, func(broken adapter.File) bool { return broken.Path == file.Path })
	})
	if len(u.files) == 0 {
		ran.ScoreFault = "" // the gap says it
	}
	return fatal
}

func note(p *unit.Pass, files []adapter.File, outcome runs.Outcome) {
	for _, file := range files {
		for _, test := range file.Tests {
			setOutcome(p, test, outcome)
		}
	}
}

func setOutcome(p *unit.Pass, test string, outcome runs.Outcome) {
	if p.Outcomes == nil {
		p.Outcomes = map[string]runs.Outcome{}
	}
	p.Outcomes[test] = outcome
}

func (e *execution) runOnce(
	ctx context.Context, tests adapter.Tests, options adapter.RunOptions, p *unit.Pass, sandboxes *stage.Tally,
) error {
	run, err := tests.Run(ctx, options)
	if add(p, run); len(run.Covered) > 0 {
		p.Covered = e.work.Sites.Coverage(run.Covered)
	}
	p.Sandbox = sandboxes.Take()
	return err
}

func add(p *unit.Pass, run adapter.SuiteRun) {
	for test, outcome := range run.Outcomes {
		setOutcome(p, test, outcome)
	}
	p.Log += stage.Log(run.Output, len(run.Failures) > 0 || !run.Ended)
}

func (e *execution) scoreUnit(ctx context.Context, u *testedUnit, mutated adapter.Mutated) error {
	ran := &u.Executed
	scoring := mutation.Scoring{
		Sites: u.sites, Budget: e.pkg.Facts.Risk.Budget.Mutants,
		Stream: e.env.SeedOf(e.pkg, u.Name()).Stream("mutate", e.pkg.Package, u.Name(), e.folder),
	}
	for _, file := range u.files {
		for _, test := range file.Tests {
			if ran.Head.Outcomes[test] == runs.Pass && ran.Again.Outcomes[test] == runs.Pass {
				scoring.Tests = append(scoring.Tests, test)
			}
		}
	}
	if adapter.Serves(u.Unit) {
		scoring.Claims, scoring.Routes = e.claims(u), map[string]string{}
		for _, test := range u.Generated.Tests {
			if slices.ContainsFunc(u.Generated.Routes, func(seen runs.SeenRoute) bool { return seen.Symbol == test.Symbol && seen.Bare }) {
				scoring.Routes[test.Name] = test.Symbol
			}
		}
	}
	e.env.Progress(u.Name() + ", against its mutants")
	score, err := mutation.ScoreEach(ctx, mutated, scoring)
	if err == nil {
		ran.Score = score
	}
	ran.ScoreFault, err = adapter.Fault(err)
	return err
}

// claims has an entry for each mutant that the search has tried, with the tests that killed it there.
func (e *execution) claims(u *testedUnit) map[string][]string {
	claims := map[string][]string{}
	for _, site := range e.env.Aimed(e.work, u.Unit) {
		claims[site.ID] = nil
	}
	for _, test := range u.Generated.Tests {
		for _, id := range test.Claims {
			claims[id] = append(claims[id], test.Name)
		}
	}
	return claims
}
