package fleet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

const routesShown = 500

// A handlerScore counts the mutants in a handler's own lines.
type handlerScore struct{ all, unknown, unreached, own, withPatch int }

func scoreOf(route runs.Route, mutants []runs.Mutant, isGain func(runs.Mutant) bool) (s handlerScore) {
	for _, m := range mutants {
		if m.Line < route.First || m.Line > route.Last {
			continue
		}
		switch s.all++; {
		case m.BaselineStatus == "":
			s.unknown++
		case m.BaselineStatus == runs.Killed:
			s.own++
			s.withPatch++
		case isGain(m):
			s.withPatch++
		}
		if m.BaselineUnreached {
			s.unreached++
		}
	}
	return s
}

func (s handlerScore) said() Line {
	said := line(fmt.Sprintf("%d of %d", s.own, s.all))
	switch {
	case s.all == 0:
		return line(Span{Text: "No mutant to judge by", Tone: Unknown})
	case s.unknown == s.all:
		return line(Span{Text: "Unknown", Tone: Unknown})
	case s.unreached == s.all:
		said = line(Span{Text: "No test runs it", Tone: Bad})
	}
	if s.withPatch > s.own {
		said = line(said, fmt.Sprintf("; %d of %d with the patch", s.withPatch, s.all))
	}
	if s.unknown > 0 {
		said = line(said, "; ", s.unknown, " unknown")
	}
	return said
}

// RouteBlocks says of each route how well its handler is tested.
func RouteBlocks(run *runs.Run) []Block {
	var rows [][]Line
	tested := 0
	for _, p := range run.Packages {
		if p.API == nil || len(p.API.Routes) == 0 || !p.FirstParty() {
			continue
		}
		byFile, mutation, isGain := map[string][]runs.Mutant{}, cmp.Or(p.Mutation, &runs.Mutation{}), figures.IsGain(p)
		for _, m := range slices.Concat(mutation.Mutants, mutation.Others) {
			byFile[m.File] = append(byFile[m.File], m)
		}
		for _, route := range p.API.Routes {
			score, handler := scoreOf(route, byFile[route.HandlerFile], isGain), line("Not found in this code")
			if place := code(fmt.Sprint(route.HandlerFile, ":", route.First)); route.Handler != "" {
				handler = line(code(route.Handler), " in ", place)
			} else if route.HandlerFile != "" {
				handler = line(place)
			}
			if score.own > 0 {
				tested++
			}
			rows = append(rows, row(code(route.Method+" "+route.Path), score.said(), handler))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	title := "Each route"
	if len(rows) > routesShown {
		title = fmt.Sprint("The first ", routesShown)
	}
	return []Block{
		paragraph("The run found ", words.Count(len(rows), "route"), " in the source. For ", tested,
			" of them, your tests catch a mutant in the handler's own lines. A test may call a handler directly, so this does ",
			"not show that the route was requested, or that its middleware was checked."),
		fold(title, table(rows[:min(len(rows), routesShown)], "Route", "Your tests catch", "Handler")),
	}
}
