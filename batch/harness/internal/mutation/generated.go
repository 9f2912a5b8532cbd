package mutation

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Up to this many tests, a process for each costs less than finding out which need one.
const fewTests = 3

// A Score is how some generated tests did against the mutants that they execute.
type Score struct {
	Executed int                 // how many those are; past the budget, only some were tried
	Mutants  []Scored            // those that were tried
	Entered  map[string][]string // the functions that each test runs
	// NeedRoutes are the tests that fail without their route.
	NeedRoutes []string `json:",omitempty"`
}

// Scored is one mutant under generated tests.
type Scored struct {
	ID       string
	Status   string
	KilledBy []string `json:",omitempty"`
	RunBy    []string `json:"-"`
}

// A Scoring says what to score.
type Scoring struct {
	Tests  []string
	Sites  []*Site
	Budget int // the most mutants to try
	Stream *seed.Stream
	// Claims, if set, takes the place of the budget. It has the mutants to try, each with the only tests to try it on.
	Claims map[string][]string
	// Routes has some tests' routes, which have no mutant by which to tell that the test requests them.
	Routes map[string]string
}

// ScoreEach credits a test only with what it kills in a process of its own, where no other's state can interfere.
func ScoreEach(ctx context.Context, build adapter.Mutated, scoring Scoring) (Score, error) {
	traced, err := traceEach(ctx, build, scoring.Tests, traceTime)
	if err != nil {
		return Score{}, err
	}
	// One route's flaky test must not cost all others their score. It kills nothing, and so is not offered.
	if failed := func(t *test) bool { return t.Outcome == runs.Fail }; scoring.Claims != nil {
		if passed := slices.DeleteFunc(slices.Clone(traced), failed); len(passed) > 0 {
			traced = passed
		}
	}
	score := Score{Entered: map[string][]string{}}
	for _, t := range traced {
		if t.Outcome == runs.Fail {
			return Score{}, &adapter.BuildError{Output: t.name + " fails in the instrumented build with no mutant on"}
		}
		score.Entered[t.name] = sortedSet(t.Functions)
	}
	b := newMutantBuild(build, traced)
	sites := slices.DeleteFunc(slices.Clone(scoring.Sites), func(s *Site) bool { return len(b.covering[s.Switch]) == 0 })
	score.Executed = len(sites)
	if scoring.Claims == nil {
		sites = byTurns(scoring.Stream, sites, scoring.Budget)
	} else {
		sites = b.narrow(sites, scoring.Claims)
	}
	if score.Mutants, err = b.tryEachTest(ctx, sites); err == nil {
		score.NeedRoutes, err = b.needRoutes(ctx, scoring.Routes)
	}
	return score, err
}

// needRoutes runs each test without its route. That is no mutant, since it would flatter any score.
func (b *mutantBuild) needRoutes(ctx context.Context, routes map[string]string) (tests []string, _ error) {
	var symbols []string
	var trials []adapter.Trial
	for _, t := range b.tests {
		if symbol := routes[t.name]; symbol != "" {
			symbols, trials = append(symbols, symbol), append(trials, b.trial(0, t))
		}
	}
	remover, removes := b.Mutated.(adapter.Remover)
	if !removes || len(trials) == 0 {
		return nil, nil
	}
	results, err := remover.TryWithout(ctx, symbols, trials)
	for i, result := range results {
		if Status(result) == runs.Killed {
			tests = append(tests, trials[i].Tests...)
		}
	}
	return tests, err
}

// narrow has each mutant face only the tests that claim it.
func (b *mutantBuild) narrow(sites []*Site, claims map[string][]string) []*Site {
	return slices.DeleteFunc(sites, func(site *Site) bool {
		claimants, listed := claims[site.ID]
		b.covering[site.Switch] = slices.DeleteFunc(b.covering[site.Switch], func(t *test) bool {
			return !slices.Contains(claimants, t.name)
		})
		return !listed
	})
}

// Stronger is the status of a mutant under two sets of tests.
func Stronger(a, b string) string {
	precedence := []string{runs.Survived, runs.TimedOut, runs.BreaksStartup, runs.Killed}
	return precedence[max(slices.Index(precedence, a), slices.Index(precedence, b))]
}

// byTurns keeps at most budget sites, in their order. Those that the repository's tests miss come first,
// and functions take turns, so that a small one is not passed over.
func byTurns(stream *seed.Stream, sites []*Site, budget int) []*Site {
	if len(sites) <= budget {
		return sites
	}
	shuffled := slices.Clone(sites)
	seed.Shuffle(stream, shuffled)
	turn, taken := map[*Site]int{}, map[string]int{}
	for _, site := range shuffled {
		if turn[site] = taken[site.Function]; site.Noticed() {
			turn[site] += len(sites)
		}
		taken[site.Function]++
	}
	slices.SortStableFunc(shuffled, func(a, b *Site) int { return turn[a] - turn[b] })
	chosen := map[*Site]bool{}
	for _, site := range shuffled[:budget] {
		chosen[site] = true
	}
	return slices.DeleteFunc(sites, func(site *Site) bool { return !chosen[site] })
}

func (b *mutantBuild) tryEachTest(ctx context.Context, sites []*Site) ([]Scored, error) {
	suspects, err := b.sift(ctx, sites)
	if err != nil {
		return nil, err
	}
	scored := make([]Scored, len(sites))
	var trials []adapter.Trial
	var owners []*Scored
	for i, site := range sites {
		scored[i] = Scored{ID: site.ID, Status: runs.Survived, RunBy: names(b.covering[site.Switch])}
		for _, t := range suspects[site] {
			trials, owners = append(trials, b.trial(site.Switch, t)), append(owners, &scored[i])
		}
	}
	results, err := b.tryChecked(ctx, trials)
	for i, result := range results {
		mutant, status := owners[i], Status(result)
		if status == runs.Killed {
			mutant.KilledBy = append(mutant.KilledBy, trials[i].Tests...)
		}
		mutant.Status = Stronger(mutant.Status, status)
	}
	return scored, err
}

// sift runs a mutant's covering tests together, and rules out those that pass.
func (b *mutantBuild) sift(ctx context.Context, sites []*Site) (map[*Site][]*test, error) {
	suspects, untried := map[*Site][]*test{}, map[*Site][]*test{}
	for _, site := range sites {
		untried[site] = b.covering[site.Switch]
	}
	// What two tests notice, most of the rest do too.
	for _, try := range []func(context.Context, []adapter.Trial) ([]adapter.TrialResult, error){b.tryChecked, b.try} {
		crowded := slices.DeleteFunc(slices.Clone(sites), func(site *Site) bool { return len(untried[site]) <= fewTests })
		var trials []adapter.Trial
		for _, site := range crowded {
			trials = append(trials, b.trial(site.Switch, untried[site]...))
		}
		results, err := try(ctx, trials)
		if err != nil {
			return nil, err
		}
		for i, site := range crowded {
			tests := untried[site]
			switch failed := slices.Index(names(tests), results[i].FailedIn); {
			case Status(results[i]) == runs.Survived:
				untried[site] = nil
			case failed >= 0:
				suspects[site], untried[site] = append(suspects[site], tests[failed]), tests[failed+1:]
			default:
				suspects[site], untried[site] = append(suspects[site], tests...), nil
			}
		}
	}
	for _, site := range sites {
		suspects[site] = append(suspects[site], untried[site]...)
	}
	return suspects, nil
}

func names(tests []*test) (names []string) {
	for _, t := range tests {
		names = append(names, t.name)
	}
	return names
}
