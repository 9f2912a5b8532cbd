package proof

import (
	"context"
	"path"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/release"
	"github.com/fleetproof/fleetproof/runs"
)

const mostControls = 10

// A revertCheck looks for code whose reversal in the fixed release ties a test to the advisory.
type revertCheck struct {
	*attempt
	trials    []*trial // those that pass on the fixed version, and fail or do not compile on the vulnerable one
	steady    []*trial // those that pass on both
	borrowers []release.Test
}

// narrowDown returns the tied tests, and leaves the attempt with the reversal that tied them. Without any it leaves the first.
func (c *revertCheck) narrowDown(ctx context.Context) ([]*trial, error) {
	if len(c.trials) == 0 {
		return nil, nil
	}
	tied, err := c.try(ctx, c.trials)
	if err != nil || len(tied) > 0 {
		return tied, err
	}
	compiled := len(only(c.trials, func(t *trial) bool { return t.result.Outcomes.Reverted == runs.DidNotCompile })) < len(c.trials)
	others, err := c.alternatives(ctx, compiled)
	if err != nil {
		return nil, err
	}
	first, build, reverted, results := c.reversal, c.builds[onReverted], c.record.Reverted, map[*trial]runs.ProofTest{}
	for _, t := range c.trials {
		results[t] = t.result
	}
	for _, other := range others {
		c.reversal, c.builds[onReverted], c.record.Reverted = other, nil, nil
		for _, t := range c.trials {
			t.result.Outcomes.Reverted, t.result.RevertedFailure = "", ""
		}
		// A test that could not be cited is not worth a build.
		if tied, err = c.try(ctx, only(c.trials, func(t *trial) bool { return t.claim > silent || c.groundsOf(t) != "" })); err != nil || len(tied) > 0 {
			return tied, err
		}
	}
	c.reversal, c.builds[onReverted], c.record.Reverted = first, build, reverted
	for t, result := range results {
		t.result = result
	}
	return nil, nil
}

// tellingFailure leaves out a crash of old code among new, which may have no other reason than that.
func (t *trial) tellingFailure() string {
	if t.needsNewCode() {
		return when(t.result.RevertedFailure != adapter.ByCrash, t.result.RevertedFailure)
	}
	return t.result.Failure
}

func (c *revertCheck) groundsOf(t *trial) string {
	return when(t.claim == silent, c.grounds(wordsOf(t.Test), t.tellingFailure()))
}

// try runs some tests under the attempt's reversal, and returns those that are then tied.
func (c *revertCheck) try(ctx context.Context, trials []*trial) ([]*trial, error) {
	if len(c.suspects) == 0 || len(trials) == 0 {
		return c.tie(trials), nil
	}
	if err := c.run(ctx, onReverted, nil, trials, func(t *trial, r adapter.LibraryResult) {
		if t.result.Outcomes.Reverted = r.Outcome; t.needsNewCode() {
			t.result.RevertedFailure = r.Failure
		}
	}); err != nil {
		return nil, err
	}
	failing := only(trials, func(t *trial) bool { return t.result.Outcomes.Reverted == runs.Fail })
	if len(failing) == 0 {
		return c.tie(trials), nil
	}
	if err := c.control(ctx, failing); err != nil {
		return nil, err
	}
	if unasked := only(failing, func(t *trial) bool { return t.result.Outcomes.LastVulnerable == "" }); c.narrow != c.whole && len(unasked) > 0 {
		if err := c.run(ctx, onLastVulnerable, c.borrowers, unasked, func(t *trial, r adapter.LibraryResult) { t.result.Outcomes.LastVulnerable = r.Outcome }); err != nil {
			return nil, err
		}
	}
	return c.tie(trials), nil
}

// control withdraws the failures unless other tests still pass, since old code may simply not work among the new.
// A test that has no other failure to show needs such a test in its own folder.
func (c *revertCheck) control(ctx context.Context, failing []*trial) error {
	controls := slices.Clone(c.steady[:min(len(c.steady), mostControls)])
	var folders []string
	for _, t := range only(failing, (*trial).needsNewCode) {
		if dir := path.Dir(t.File); !slices.Contains(folders, dir) {
			folders = append(folders, dir)
			unchanged, err := c.unchangedIn(ctx, dir)
			if err != nil {
				return err
			}
			controls = append(controls, unchanged...)
		}
	}
	broken, works := false, map[string]bool{}
	if len(controls) > 0 {
		if err := c.run(ctx, onReverted, nil, controls, func(t *trial, r adapter.LibraryResult) {
			broken, works[path.Dir(t.File)] = broken || r.Outcome == runs.Fail, works[path.Dir(t.File)] || r.Outcome == runs.Pass
		}); err != nil {
			return err
		}
	}
	for _, t := range failing {
		if broken || t.needsNewCode() && !works[path.Dir(t.File)] {
			t.result.Outcomes.Reverted, t.result.RevertedFailure = runs.NotRun, ""
		}
	}
	return nil
}

// unchangedIn returns some tests that both releases have, and that pass on the fixed one.
func (c *revertCheck) unchangedIn(ctx context.Context, dir string) (passing []*trial, err error) {
	var trials []*trial
	for _, test := range c.whole.Unchanged(dir, c.suspects) {
		if len(trials) < mostControls {
			trials = append(trials, &trial{Test: test, limit: timeFloor})
		}
	}
	if len(trials) > 0 {
		err = c.run(ctx, onFixed, nil, trials, func(t *trial, r adapter.LibraryResult) {
			if t.limit = max(timeFloor, timeFactor*r.Duration); r.Outcome == runs.Pass {
				passing = append(passing, t)
			}
		})
	}
	return passing, err
}

// tie marks and returns the tests with the strongest tie to the advisory. Weaker ones are then more likely to be about something else.
func (c *revertCheck) tie(trials []*trial) []*trial {
	says := map[claim]string{citesIt: "it cites the advisory", fromFixCommit: "it came with the fix commit"}
	for _, tie := range []func(*trial, runs.ProofOutcomes) string{
		func(t *trial, o runs.ProofOutcomes) string {
			return when(flips(o) && t.claim > silent && o.Reverted == runs.Fail, says[t.claim]+", and "+c.failsAgain())
		},
		// An advisory can miss the function that holds the fix, but a fix commit cannot.
		func(t *trial, o runs.ProofOutcomes) string {
			return when(flips(o) && (t.claim == citesIt || t.claim == fromFixCommit && o.Reverted != runs.Pass), says[t.claim])
		},
		func(t *trial, o runs.ProofOutcomes) string {
			return when(needsNewCode(o) && survivesRevert(o), says[t.claim])
		},
		func(t *trial, o runs.ProofOutcomes) string {
			grounds := c.groundsOf(t)
			return when(flips(o) && survivesRevert(o) && grounds != "", c.failsAgain()+", and "+grounds)
		},
		func(t *trial, o runs.ProofOutcomes) string {
			return when(needsNewCode(o) && survivesRevert(o), c.groundsOf(t))
		},
	} {
		tied := only(trials, func(t *trial) bool {
			t.result.Tie = tie(t, t.result.Outcomes)
			return t.result.Tie != ""
		})
		if len(tied) > 0 {
			return c.preferSymptom(tied)
		}
	}
	return nil
}

// preferSymptom unties the tests that cite nothing and do not show the kind of flaw, if another does.
func (c *revertCheck) preferSymptom(tied []*trial) []*trial {
	shows := func(t *trial) bool {
		return t.claim > silent || c.ties.subject.symptom(wordsOf(t.Test), t.tellingFailure()) != ""
	}
	if !slices.ContainsFunc(tied, shows) {
		return tied
	}
	for _, t := range tied {
		t.result.Tie = when(shows(t), t.result.Tie)
	}
	return only(tied, shows)
}
