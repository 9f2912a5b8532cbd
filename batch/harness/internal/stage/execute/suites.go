package execute

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// A pass is one kind of run, over all units.
type pass struct {
	outcomes   map[string]runs.Outcome
	blocks     map[adapter.Block]bool
	log        []byte
	sandboxes  stage.Tally
	incomplete bool // some unit left no coverage
}

func newPass() *pass {
	return &pass{outcomes: map[string]runs.Outcome{}, blocks: map[adapter.Block]bool{}}
}

func (p *pass) note(files []adapter.File, outcome runs.Outcome) {
	for _, file := range files {
		for _, test := range file.Tests {
			p.outcomes[test] = outcome
		}
	}
}

// runSuites takes each unit through all passes before the next, so that a deadline leaves whole results.
func (e *execution) runSuites(ctx context.Context, onBase baseSelection) error {
	labels := []string{runs.RunHead, runs.RunAgain, runs.RunBaseline, runs.RunMerged}
	if e.env.Base != nil {
		labels = append(labels, runs.RunBase)
	}
	for _, label := range labels {
		e.passes[label] = newPass()
	}
	units := e.unitsWith(func(u *testedUnit) bool { return len(u.files) > 0 })
	err := e.inTurn(ctx, units, suitesShare, "running the tests of", func(ctx context.Context, u *testedUnit) error {
		for _, label := range labels {
			err := e.runPass(ctx, label, u, onBase)
			if e.env.Sandbox.MoveTo(&e.passes[label].sandboxes); err != nil {
				return err
			}
		}
		return nil
	})
	for _, label := range labels {
		if err == nil {
			err = e.writePass(label, e.passes[label])
		}
	}
	return err
}

func (e *execution) runPass(ctx context.Context, label string, u *testedUnit, onBase baseSelection) error {
	switch {
	case len(u.files) == 0: // none of them compiles
		return nil
	case label == runs.RunBase:
		return e.runOnBase(ctx, u, onBase)
	case !e.pkg.FirstParty() && (label == runs.RunBaseline || label == runs.RunMerged): // a dependency's own suite is not the repository's
		e.passes[label].incomplete = true
		return nil
	}
	e.env.Progress(u.Name() + ", run " + label)
	suite, err := e.buildFor(ctx, label, u)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return e.runUnit(ctx, label, u, suite, err)
}

// buildFor builds what one pass runs for a unit, or nothing to leave the unit out.
func (e *execution) buildFor(ctx context.Context, label string, u *testedUnit) (adapter.Suite, error) {
	switch {
	case label == runs.RunHead:
		return e.buildGenerated(ctx, u)
	case label == runs.RunAgain:
		return u.suite, nil
	case label == runs.RunBaseline:
		suite, err := u.Build(ctx, adapter.Selection{Own: true})
		reason, _ := adapter.Fault(err)
		u.ownBroken, u.ownRun = reason != "", &ownRun{unbuilt: reason}
		return suite, err
	case u.suite == nil || u.ownBroken:
		return nil, nil
	}
	return u.Build(ctx, adapter.Selection{Generated: slices.Concat(u.files, cmp.Or(u.beside, &testedUnit{}).files), Own: true})
}

// buildGenerated builds a unit's generated tests. A file that does not compile costs no other file its result.
func (e *execution) buildGenerated(ctx context.Context, u *testedUnit) (adapter.Suite, error) {
	suite, err := u.Build(ctx, adapter.Selection{Generated: u.files})
	if reason, _ := adapter.Fault(err); reason != "" && len(u.files) > 1 {
		var compiling []adapter.File
		for _, file := range u.files {
			if _, err := u.Build(ctx, adapter.Selection{Generated: []adapter.File{file}}); err == nil {
				compiling = append(compiling, file)
			} else if err := e.noteBuildError(runs.RunHead, file.Path, []adapter.File{file}, err); err != nil {
				return nil, err
			}
		}
		u.files = compiling
		suite, err = u.Build(ctx, adapter.Selection{Generated: u.files})
	}
	if err == nil {
		u.suite = suite
	}
	return suite, err
}

// noteBuildError states a gap for tests that did not compile. It returns any other kind of error.
func (e *execution) noteBuildError(label, subject string, files []adapter.File, err error) error {
	reason, fatal := adapter.Fault(err)
	p := e.passes[label]
	p.log = append(p.log, reason+"\n"...)
	p.note(files, runs.DidNotCompile)
	e.results.Gaps = append(e.results.Gaps, runs.Gap{Subject: subject, Reason: reason})
	return fatal
}

func (e *execution) runUnit(ctx context.Context, label string, u *testedUnit, suite adapter.Suite, buildErr error) error {
	p := e.passes[label]
	p.incomplete = p.incomplete || buildErr != nil || suite == nil
	switch {
	case buildErr != nil && label == runs.RunBaseline:
		return e.noteBuildError(label, ownTestsOf(u), nil, buildErr)
	case buildErr != nil:
		return e.noteBuildError(label, "the generated tests of "+u.Name(), u.files, buildErr)
	case suite == nil:
		return nil
	}
	run, err := suite.Run(ctx, label == runs.RunAgain)
	if label == runs.RunBaseline {
		u.ownRun.SuiteRun = run
	}
	maps.Copy(p.outcomes, run.Outcomes)
	maps.Copy(p.blocks, run.Blocks)
	p.log, p.incomplete = append(p.log, run.Output...), p.incomplete || run.Blocks == nil
	return err
}

func (e *execution) writePass(label string, p *pass) error {
	folder := path.Join(path.Dir(e.pkg.Path(runs.ResultsFile)), e.folder, label)
	record := e.env.Sandbox.Record(p.sandboxes)
	if record == nil {
		return nil
	}
	e.results.Runs[path.Join(e.folder, label)] = runs.RunSummary{Seconds: record.Seconds, TimedOut: record.TimedOut}
	if label == runs.RunHead {
		e.results.Target = runs.Target{Class: record.Backend, Identity: record.Version, ImageDigest: record.ImageDigest, Isolation: record.Isolation}
	}
	return errors.Join(e.env.JSON(path.Join(folder, runs.SandboxName), record), p.write(e.env, folder, e.pkg.Package))
}
