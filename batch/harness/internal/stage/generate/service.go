package generate

import (
	"cmp"
	"context"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario/explore"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// A service's search takes at most its serviceTime, or this share of what a deadline leaves it. It then keeps what it has.
const serviceShare = 0.8

// serviceTime is five minutes, and up to seven for one with thousands of mutants. A whole run then stays within fifteen.
func serviceTime(mutants int) time.Duration {
	return min(max(time.Duration(mutants)*time.Minute/500, 5*time.Minute), 7*time.Minute)
}

// followsFunctions reports whether a unit is a service with slow trials, which aims only at what functions' tests leave.
func followsFunctions(s *searched) bool {
	service, serves := s.Unit.(adapter.Service)
	return serves && service.Application().InProcess != nil
}

func (g *generation) killedByFunctions() (switches []int) {
	g.leading.Wait()
	for _, s := range g.units {
		if !followsFunctions(s) {
			switches = append(switches, s.Generated.Kills...)
		}
	}
	return switches
}

// explore searches a service through its routes.
func (g *generation) explore(ctx context.Context, s *searched, service adapter.Service) error {
	if gap, failed := g.didNotStartAtNight(s); failed {
		s.Generated.Gaps, s.Generated.Faulty = []runs.Gap{gap}, true
		return nil
	}
	player, err := service.Player(ctx)
	if err != nil {
		return err
	}
	defer func() {
		s.Reads = player.Reads()
		_ = player.Close() // what stays goes with the workspace
	}()
	wholeTime := serviceTime(len(g.env.Aimed(g.work, service)))
	options := explore.Options{Time: wholeTime, Progress: func(step string) { g.env.Progress(s.Name() + ", " + step) }}
	options.Focus = g.serviceFocus(s)
	if end, ends := ctx.Deadline(); ends {
		options.Time = min(options.Time, time.Duration(serviceShare*float64(time.Until(end))))
	}
	if followsFunctions(s) {
		options.Killed = g.killedByFunctions
	}
	ids := map[int]string{}
	for _, site := range g.work.SitesOf(service) {
		if ids[site.Switch] = site.ID; site.Switch != 0 {
			options.Mutants = append(options.Mutants,
				explore.Mutant{Switch: site.Switch, File: site.File, Line: site.Line, Text: site.Before, Aimed: g.env.Aims(site)})
		}
	}
	if older, hadIt := g.work.Base.Counterpart(s).(adapter.Service); hadIt {
		base := &latePlayer{service: older}
		defer base.close()
		options.Base, options.AtBase = base, stage.SymbolsOf(older)
	}
	result, err := explore.Run(ctx, player, service.Application(), options)
	if err != nil {
		return err
	}
	g.noteService(s, service, result, ids)
	// A night with more time must search again.
	s.Generated.Faulty = s.Generated.Faulty || result.Late && options.Time < wholeTime
	baseErr := result.BaseErr
	reason, fatal := adapter.Fault(baseErr)
	if baseErr != nil {
		s.Comparison = &runs.Comparison{Gaps: []runs.Gap{{Subject: s.Name(), Reason: reason}}}
	}
	return fatal
}

// A latePlayer builds a service only when it is first played, since one that does not start at the head needs no base.
type latePlayer struct {
	service adapter.Service
	player  adapter.Player
}

func (p *latePlayer) Play(ctx context.Context, plays []scenario.Play) (_ []scenario.Played, err error) {
	if p.player == nil {
		if p.player, err = p.service.Player(ctx); err != nil {
			return nil, err
		}
	}
	return p.player.Play(ctx, plays)
}

func (p *latePlayer) close() {
	if p.player != nil {
		_ = p.player.Close() // what stays goes with the workspace
	}
}

func (g *generation) noteService(s *searched, service adapter.Service, result explore.Result, ids map[int]string) {
	found := &s.Generated
	found.Tried, found.Crashes, found.Routes, found.Discarded = result.Tried, result.Crashes, result.Seen, result.Discarded
	if result.Comparison != nil {
		s.Comparison = result.Comparison
		for symbol, switches := range result.Ran {
			g.noteRan(s, symbol, switches)
		}
	}
	if result.Unstarted != "" {
		found.Gaps, found.Faulty = []runs.Gap{{Subject: s.Name(), Reason: result.Unstarted}}, true
	}
	if result.Late {
		found.Inexact = []string{"the search of " + s.Name() + " was stopped by the clock"}
	}
	symbols := append(stage.SymbolsOf(service), service.Application().Symbol)
	for _, f := range cmp.Or(service.Application().InProcess, &scenario.InProcess{}).Functions {
		symbols = append(symbols, f.Symbol)
	}
	names := service.TestNames(symbols)
	for _, one := range result.Tests {
		test := adapter.Test{
			Name: names[one.Symbol], Unit: s.Name(), Symbol: one.Symbol, Category: runs.CategoryScenario, Negative: one.Refusals,
			Launch: &result.Launch, Scenarios: one.Scenarios,
		}
		for _, number := range one.Kills {
			test.Claims = append(test.Claims, ids[number])
		}
		found.Tests = append(found.Tests, test)
	}
}
