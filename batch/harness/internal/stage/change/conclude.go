package change

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/pipeline"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

type conclusion struct {
	env    *stage.Env
	record runs.Change
	blocks map[string][]adapter.Block // by file
}

// What cannot be told of code that was not run at both commits.
var needsBoth = []runs.ChangeKind{runs.KindAccess, runs.KindBehaviour, runs.KindDefect}

// What cannot be told of code that was run at neither.
var needsRun = slices.Concat(needsBoth, []runs.ChangeKind{runs.KindTests, runs.KindStrength})

// Conclude writes what the change brings, from the records of the other stages.
func Conclude(ctx context.Context, env *stage.Env) error {
	c := &conclusion{env: env, blocks: map[string][]adapter.Block{}, record: runs.Change{
		Files: len(env.Base.Files), Findings: []runs.ChangeFinding{}, Unknowns: []runs.ChangeGap{}, Night: env.Reuse.From,
	}}
	target := env.Run.Record.Args.Target
	if target != runs.TargetCode {
		c.advisories()
	} else if len(env.Focus.Dependencies) > 0 {
		c.unknown(runs.ChangeGap{Gap: runs.Gap{Subject: "the changed dependencies", Reason: "the target is code"}, Hides: []runs.ChangeKind{runs.KindAdvisory}})
	}
	c.pipeline()
	for _, part := range env.Undone {
		c.unknown(runs.ChangeGap{Gap: part.Gap, Hides: needsRun})
	}
	err := env.EachComponent(ctx, func(p *runs.Package, component adapter.Component) error {
		work, err := env.WorkOn(ctx, p, component)
		if err == nil && p.FirstParty() {
			c.builds(p)
			c.results(p, work)
			c.tests(p, work)
			c.mutants(p, work)
		}
		return err
	})
	if err != nil {
		return err
	}
	c.uncompared()
	return env.JSON(runs.ChangeFile, c.record)
}

func (c *conclusion) add(f runs.ChangeFinding) {
	f.Detail = c.env.Redact(f.Detail)
	c.record.Findings = append(c.record.Findings, f)
}

func (c *conclusion) unknown(u runs.ChangeGap) {
	u.Reason = c.env.Redact(u.Reason)
	c.record.Unknowns = append(c.record.Unknowns, u)
}

// pipeline pairs the gaps of the two commits without their lines, which any edit above them moves.
func (c *conclusion) pipeline() {
	fileOf := func(gap runs.PipelineGap) string {
		file, _, _ := strings.Cut(gap.Subject, ":")
		return file
	}
	older, newer := pipeline.Read(os.DirFS(c.env.Base.Environment.Source)).Gaps, c.env.Run.Pipeline
	known := map[int]bool{}
	for _, sameWords := range []bool{true, false} { // an action that moves from one tag to another is no new gap
		for i, gap := range newer.Gaps {
			at := slices.IndexFunc(older, func(old runs.PipelineGap) bool {
				return old.Kind == gap.Kind && fileOf(old) == fileOf(gap) && (old.Reason == gap.Reason || !sameWords)
			})
			if at >= 0 && !known[i] {
				known[i], older = true, slices.Delete(older, at, at+1)
			}
		}
	}
	for i := range newer.Gaps {
		if known[i] {
			continue
		}
		f := c.env.Run.PipelineTriage.Findings[i]
		c.add(runs.ChangeFinding{Kind: runs.KindPipeline, Class: f.Class, Subject: f.Subject, Detail: f.Summary, File: f.File, Line: f.Line})
	}
	for _, gap := range newer.Unread {
		if slices.Contains(c.env.Base.Files, gap.Subject) {
			c.unknown(runs.ChangeGap{Gap: gap, File: gap.Subject})
		}
	}
}

// builds adds the code that no longer builds. Where nothing builds at one of the commits, nothing was compared.
func (c *conclusion) builds(p *runs.Package) {
	before := p.API.Changes.BaseGaps
	for _, gap := range p.API.Gaps {
		switch old := slices.ContainsFunc(before, func(was runs.Gap) bool { return was.Subject == gap.Subject }); {
		case !old:
			c.add(runs.ChangeFinding{Kind: runs.KindTests, Subject: gap.Subject, Detail: gap.Reason, Unbuilt: true})
			c.unknown(runs.ChangeGap{Gap: runs.Gap{Subject: gap.Subject, Reason: "it does not build"}, Hides: append(slices.Clone(needsBoth), runs.KindStrength)})
		case len(p.API.Built) == 0:
			c.unknown(runs.ChangeGap{Gap: runs.Gap{Subject: gap.Subject, Reason: "it builds at neither commit: " + gap.Reason}, Hides: needsRun})
		}
	}
	for _, gap := range before {
		if !slices.ContainsFunc(p.API.Gaps, func(is runs.Gap) bool { return is.Subject == gap.Subject }) {
			c.unknown(runs.ChangeGap{Gap: runs.Gap{Subject: gap.Subject, Reason: "it does not build at the base: " + gap.Reason}, Hides: needsBoth})
		}
	}
}

func (c *conclusion) tests(p *runs.Package, work *stage.Work) {
	for _, test := range p.Results.Failing {
		if !test.FailedAtBase {
			file, _, _ := strings.Cut(test.Name, "::")
			if !slices.Contains(c.env.Base.Files, file) {
				file = ""
			}
			c.add(runs.ChangeFinding{
				Kind: runs.KindTests, Class: runs.ClassFailingTest, Package: p.Package, Subject: test.Name, Unbuilt: test.Unloaded, File: file,
				Before: map[bool]string{true: string(runs.Pass)}[test.PassedAtBase],
			})
		}
	}
	for _, suite := range work.Now.Suites {
		for _, outcome := range suite.First.Outcomes {
			if outcome == runs.Pass {
				c.record.TestsPassed++
			}
		}
	}
	if own := work.Own.Baseline; own.Status == runs.DidNotRun && !slices.ContainsFunc(c.record.Findings, func(f runs.ChangeFinding) bool { return f.Kind == runs.KindTests }) {
		c.unknown(runs.ChangeGap{Gap: runs.Gap{Subject: "the repository's own tests", Reason: own.Reason}, Hides: []runs.ChangeKind{runs.KindTests}})
	}
}

// mutants counts those of the changed lines. A line that kept its behaviour was as well tested before.
func (c *conclusion) mutants(p *runs.Package, work *stage.Work) {
	for _, blocks := range work.Sites.Blocks {
		for _, block := range blocks {
			c.blocks[block.File] = append(c.blocks[block.File], block)
		}
	}
	counts, doubt, living := &c.record.Mutants, "", map[string]bool{}
	for _, site := range work.Sites.All {
		if c.env.Focus.Kept(site.File, site.Line) {
			continue
		}
		switch counts.Total++; {
		case site.Noticed():
			counts.Caught++
		case site.BaselineStatus == runs.Survived:
			living[site.ID] = true
			c.add(runs.ChangeFinding{Kind: runs.KindStrength, Subject: site.ID, File: site.File, Line: site.Line, Before: site.Before, After: site.After})
		default:
			counts.Unknown, doubt = counts.Unknown+1, cmp.Or(doubt, site.Doubt)
		}
	}
	if doubt != "" {
		c.unknown(runs.ChangeGap{Gap: runs.Gap{Subject: "some mutants of the changed lines", Reason: doubt}})
	}
	for _, test := range p.Accepted() {
		if slices.ContainsFunc(p.Mutation.PerTest[test].Killed, func(id string) bool { return living[id] }) {
			c.record.Offered = append(c.record.Offered, test)
		}
	}
}
