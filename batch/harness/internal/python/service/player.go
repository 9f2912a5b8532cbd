package service

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// serving/player.py ends a play after this long.
const playTime = 2 * time.Minute

// A Player implements scenario.Player with one sandbox, which lives until Close.
type Player struct {
	app      *Application
	session  *driver.Session
	scripts  string // the host folder
	numbers  map[*scenario.Script]int
	switches func(blocks []int) []int
}

// NewPlayer takes the function that turns the sandbox's numbers of blocks into the switches that they reach.
func (a *Application) NewPlayer(newScratch func() (string, error), workers int, switches func([]int) []int) (*Player, error) {
	scripts, err := newScratch()
	request := struct {
		Launch  launch `json:"launch"`
		Ports   []int  `json:"ports"`
		Workers int    `json:"workers"`
	}{a.launch(), a.Ports, workers}
	return &Player{app: a, scripts: scripts, numbers: map[*scenario.Script]int{}, switches: switches, session: &driver.Session{
		NewScratch: newScratch,
		Blame:      func(what string) error { return &adapter.BuildError{Output: what} },
		Run: func(ctx context.Context, scratch string) error {
			return a.Seal(ctx, "serving.player", request, new(any), driver.Lifetime, Option{scratch, scripts})
		},
	}}, err
}

// Close implements io.Closer.
func (p *Player) Close() error {
	p.session.Release()
	return folder.Remove(p.scripts)
}

// job mirrors serving/play.py.
type job struct {
	Script    int   `json:"script"`
	Mutant    int   `json:"mutant"`
	Judge     bool  `json:"judge"`
	Disturbed int   `json:"disturbed"`
	Skip      []int `json:"skip"`
	Reuse     bool  `json:"reuse"`
}

// Play implements scenario.Player.
func (p *Player) Play(ctx context.Context, plays []scenario.Play) ([]scenario.Played, error) {
	var jobs []any
	disturbed := map[*scenario.Script]int{}
	for _, play := range plays {
		number, err := p.numberOf(play.Script)
		if err != nil {
			return nil, err
		}
		j := job{Script: number, Mutant: play.Mutant, Judge: play.Judge, Reuse: play.Reuse, Skip: append([]int{}, play.Skip...)}
		if play.Disturbed { // each time on another day
			disturbed[play.Script]++
			j.Disturbed = disturbed[play.Script]
		}
		jobs = append(jobs, j)
	}
	all, err := driver.Ask[scenario.Played](ctx, p.session, jobs, time.Duration(len(jobs))*playTime)
	for i := range all {
		p.complete(&all[i], plays[i].Script)
	}
	return all, err
}

func (p *Player) numberOf(script *scenario.Script) (int, error) {
	if number, written := p.numbers[script]; written {
		return number, nil
	}
	number := len(p.numbers)
	p.numbers[script] = number
	data, _ := json.Marshal(printer.Played(p.app.Service, *script)) // it holds only texts
	return number, os.WriteFile(filepath.Join(p.scripts, strconv.Itoa(number)), data, 0o644)
}

func (p *Player) complete(played *scenario.Played, script *scenario.Script) {
	played.Start.Hits, played.Replies = p.switches(played.Start.Hits), played.Replies[:min(len(played.Replies), len(script.Steps))]
	if v := played.Verdict; v != nil && len(v.Checks) > 0 {
		v.Checks = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(v.Checks))), func(i int) bool {
			return v.Step < 0 || v.Step >= len(script.Steps) || i < 0 || i >= len(script.Steps[v.Step].Checks)
		})
	}
	for i := range played.Replies {
		reply := &played.Replies[i]
		reply.Hits = p.switches(reply.Hits)
		reply.Facts = slices.DeleteFunc(reply.Facts, func(fact scenario.Check) bool {
			return !json.Valid([]byte(fact.Key)) || !json.Valid([]byte(fact.Value))
		})
		// Whether a date is allowed may depend on the day of the week.
		reply.Chance = strings.Contains(script.Steps[i].Body, "{{day")
	}
}
