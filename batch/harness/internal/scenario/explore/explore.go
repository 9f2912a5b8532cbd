// Package explore finds few, short scenarios that pin down what a service's routes do.
//
// It finds a way to start the service and to log in, and a request that succeeds for each route. It varies those
// requests by the clues of the code that they run, and keeps the steps and checks that kill mutants. It draws no
// random number, and knows no language.
package explore

import (
	"context"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// Shares of the time, after which no more requests are varied, none is tried, only a route's core is observed, and no
// mutant is tried.
const varyingShare, probingShare, observingShare, killingShare = 0.35, 0.45, 0.6, 0.9

// A Mutant is an edit of the service's code.
type Mutant struct {
	Switch, Line int
	File, Text   string
	Aimed        bool // the others are tried only to show that a route's test checks that route
}

// Options are what decides a search's result, apart from the code.
type Options struct {
	Mutants []Mutant
	// Killed, if set, waits for the tests of functions, and gives the switches that need no scenario.
	Killed func() []int
	Time   time.Duration
	// Base, if set, is the service at an earlier commit, which has the routes with the symbols AtBase.
	Base     scenario.Player
	AtBase   []string
	Focus    *Focus // nil unless this is a check
	Progress func(string)
}

// A Test is the scenarios of one route, or of the program's settings.
type Test struct {
	Symbol    string
	Scenarios []scenario.Scenario
	Kills     []int // switches
	Refusals  int   // the steps that expect an error
}

// A Result is all that the search found.
type Result struct {
	Launch     scenario.Launch
	Tests      []Test
	Discarded  []runs.Discard
	Seen       []runs.SeenRoute
	Crashes    []runs.Crash
	Comparison *runs.Comparison
	Ran        map[string][]int // with a focus, the switches that each route's compared requests ran
	BaseErr    error            // of the base's player; nothing was compared then
	Unstarted  string           // why the service could not be started, if so
	Tried      int
	Late       bool // the clock ended a part of the search
}

type explorer struct {
	ctx     context.Context
	err     error // the first of the player's, after which nothing is played
	player  scenario.Player
	app     scenario.Application
	secrets []string
	options Options
	started time.Time
	result  Result
	atStart []int // the switches that ran before the first request
	budget
	world
}

// A budget bounds the requests for each route. A call that may change something costs a start of its own.
type budget struct {
	harmless, writes int // in each round of variation
	writeDrafts      int
	reads, observers int // those that are tried after a write, and those that are kept
	confirmations    int
}

// An application in its tests' process answers about ten times more slowly, and shows its rows without a read.
var ofProgram, ofInProcess = budget{120, 30, 10, 60, 8, 4}, budget{24, 20, 8, 40, 3, 2}

// routesShare is of the time, where functions are called afterwards.
const routesShare = 0.8

// Run searches one service.
func Run(ctx context.Context, player scenario.Player, app scenario.Application, options Options) (Result, error) {
	e := &explorer{ctx: ctx, player: player, app: app, secrets: app.Secrets(), options: options, started: time.Now()}
	if e.budget = ofProgram; app.InProcess != nil {
		e.budget, e.options.Time = ofInProcess, time.Duration(routesShare*float64(options.Time))
	}
	options.Progress("starting it")
	launch, obstacle := e.findLaunch()
	if obstacle.Reason != "" {
		for _, r := range app.Routes {
			e.result.Discarded = append(e.result.Discarded, runs.Discard{Symbol: r.Symbol, Obstacle: obstacle})
		}
		e.result.Unstarted = obstacle.Detail
		return e.result, e.err
	}
	options.Progress("requesting its routes")
	e.discover(launch)
	e.varyAll()
	e.findErratic()
	drafts := e.observe(e.draftAll())
	e.findCrashes()
	e.compare(drafts)
	drafts = those(drafts, func(d *draft) bool { return d.route == nil || !e.opened(d.route.Symbol) })
	options.Progress("aiming at its mutants")
	if e.spareKilled(); options.Focus != nil && !e.spareUnchanged() {
		e.conclude(nil)
		return e.result, e.err
	}
	e.kill(drafts)
	if len(e.functions) > 0 {
		options.Progress("calling its functions")
		e.options.Time, e.started = options.Time-time.Since(e.started), time.Now()
		drafts = append(drafts, e.callFunctions(drafts)...)
	}
	if options.Focus != nil { // a check offers no test that only describes a route
		drafts = those(drafts, func(d *draft) bool { return len(d.kills) > 0 })
	}
	e.conclude(drafts)
	return e.result, e.err
}

// past reports whether a share of the time is used up, and notes that it has then decided something.
func (e *explorer) past(share float64) bool {
	late := time.Since(e.started) > time.Duration(share*float64(e.options.Time))
	e.result.Late = e.result.Late || late
	return late || e.err != nil
}

func (e *explorer) play(plays []scenario.Play) (played []scenario.Played) {
	if e.err == nil {
		played, e.err = e.playOn(e.player, plays)
	}
	if e.err != nil {
		played = make([]scenario.Played, len(plays))
	}
	return played
}

func (e *explorer) playOn(player scenario.Player, plays []scenario.Play) ([]scenario.Played, error) {
	if len(plays) == 0 {
		return nil, nil
	}
	played, err := player.Play(e.ctx, plays)
	for i := range played {
		hideSecrets(&played[i].Start, e.secrets)
		for j := range played[i].Replies {
			hideSecrets(&played[i].Replies[j], e.secrets)
		}
	}
	return played, err
}

// playAll plays each scenario once, and leaves out the replies to its callers' logins.
func (e *explorer) playAll(scenarios []scenario.Scenario) []scenario.Played {
	plays := make([]scenario.Play, len(scenarios))
	for i, s := range scenarios {
		plays[i] = scenario.Play{Script: e.launch.Script(s), Reuse: true}
	}
	played := e.play(plays)
	for i := range played {
		if len(e.atStart) == 0 {
			e.atStart = played[i].Start.Hits
		}
		played[i].Replies = afterLogins(played[i], plays[i].Script, scenarios[i])
	}
	return played
}

func logins(script *scenario.Script, s scenario.Scenario) int {
	return len(script.Steps) - len(s.Steps)
}

func afterLogins(played scenario.Played, script *scenario.Script, s scenario.Scenario) []scenario.Reply {
	return played.Replies[min(logins(script, s), len(played.Replies)):]
}

func atMost[T any](n int, items []T) []T { return items[:min(n, len(items))] }

// byTurns takes the first of each list, then the second of each, and so on.
func byTurns[T any](lists [][]T) (all []T) {
	for i, more := 0, true; more; i++ {
		more = false
		for _, list := range lists {
			if i < len(list) {
				all, more = append(all, list[i]), true
			}
		}
	}
	return all
}

func distinct[T comparable](items []T) (first []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			first, seen[item] = append(first, item), true
		}
	}
	return first
}

func those[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
