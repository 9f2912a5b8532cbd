package execute

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A pass is one kind of run, over all units.
type pass struct {
	outcomes   map[string]runs.Outcome
	blocks     map[adapter.Block]bool
	log        []byte
	incomplete bool // some unit left no coverage
}

func (p *pass) note(files []adapter.File, outcome runs.Outcome) {
	for _, file := range files {
		for _, test := range file.Tests {
			p.outcomes[test] = outcome
		}
	}
}

func (e *execution) runSuites(ctx context.Context) error {
	// Each builds what one pass runs for a unit, or nothing to leave the unit out.
	builds := []struct {
		label string
		build func(*testedUnit) (adapter.Suite, error)
	}{
		{runs.RunHead, func(u *testedUnit) (adapter.Suite, error) { return e.buildGenerated(ctx, u) }},
		{runs.RunAgain, func(u *testedUnit) (adapter.Suite, error) { return u.suite, nil }},
		{runs.RunBaseline, func(u *testedUnit) (adapter.Suite, error) {
			suite, err := u.Build(ctx, adapter.Selection{Own: true})
			if reason, _ := adapter.Fault(err); reason != "" {
				u.ownBroken = true
			}
			return suite, err
		}},
		{runs.RunMerged, func(u *testedUnit) (adapter.Suite, error) {
			if u.suite == nil || u.ownBroken {
				return nil, nil
			}
			return u.Build(ctx, adapter.Selection{Generated: slices.Concat(u.files, cmp.Or(u.beside, &testedUnit{}).files), Own: true})
		}},
	}
	for _, step := range builds {
		p := &pass{outcomes: map[string]runs.Outcome{}, blocks: map[adapter.Block]bool{}}
		e.passes[step.label] = p
		for _, u := range e.units {
			// A dependency's own suite is not the repository's.
			if len(u.files) == 0 || !e.pkg.FirstParty() && (step.label == runs.RunBaseline || step.label == runs.RunMerged) {
				p.incomplete = p.incomplete || len(u.files) > 0
				continue
			}
			e.env.Progress(u.Name() + ", run " + step.label)
			suite, err := step.build(u)
			if err := e.runUnit(ctx, step.label, u, suite, err); err != nil {
				return err
			}
		}
		if err := e.writePass(step.label, p); err != nil {
			return err
		}
	}
	return nil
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
		return e.noteBuildError(label, "the repository's own tests of "+u.Name(), nil, buildErr)
	case buildErr != nil:
		return e.noteBuildError(label, "the generated tests of "+u.Name(), u.files, buildErr)
	case suite == nil:
		return nil
	}
	run, err := suite.Run(ctx, label == runs.RunAgain)
	maps.Copy(p.outcomes, run.Outcomes)
	maps.Copy(p.blocks, run.Blocks)
	p.log, p.incomplete = append(p.log, run.Output...), p.incomplete || run.Blocks == nil
	return err
}

func (e *execution) writePass(label string, p *pass) error {
	folder := path.Join(path.Dir(e.pkg.Path(runs.ResultsFile)), e.folder, label)
	record, err := e.env.WriteSandboxRecord(folder)
	if err != nil || record == nil {
		return err
	}
	e.results.Runs[path.Join(e.folder, label)] = runs.RunSummary{Seconds: record.Seconds, TimedOut: record.TimedOut}
	if label == runs.RunHead {
		e.results.Target = runs.Target{Class: record.Backend, Identity: record.Version, ImageDigest: record.ImageDigest, Isolation: record.Isolation}
	}
	return p.write(e.env, folder, e.pkg.Package)
}
