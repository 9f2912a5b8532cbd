package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

var callers = map[string]string{
	runs.AccessAnyone: "Anyone", runs.AccessLoggedIn: "Users who are logged in", runs.AccessAnyUser: "Any user, also for another's",
	runs.AccessOwner: "Only the owner", runs.AccessAdministrator: "Only an administrator",
	runs.AccessRefused: "Not without a login; none was found",
}

func whoMayCall(seen runs.SeenRoute) Line {
	if said := callers[seen.Access]; said != "" {
		return line(said)
	}
	return line(Span{Text: "Unknown", Tone: Unknown})
}

func whatWasSeen(route runs.Route, seen runs.SeenRoute) Line {
	if seen.Requests == 0 {
		return line(Span{Text: "Not requested", Tone: Unknown})
	}
	said := line(cmp.Or(strings.ReplaceAll(strings.Trim(fmt.Sprint(seen.Statuses), "[]"), " ", ", "), "No response"))
	if route.Method == runs.GRPCMethod && len(seen.Statuses) > 0 {
		said = line("Code ", said)
	}
	if !seen.Succeeded {
		said = line(said, "; ", Span{Text: "no request succeeded", Tone: Unknown})
	}
	return said
}

func whetherTested(unit runs.Unit, onlyFailures bool) Line {
	switch {
	case unit.State == runs.Validated && onlyFailures:
		return line(Span{Text: "Only how it fails", Tone: Unknown})
	case unit.State == runs.Validated:
		return line(Span{Text: "Yes", Tone: Good})
	case unit.State == "":
		return line(Span{Text: "Unknown", Tone: Unknown})
	}
	return line(Span{Text: "No.", Tone: Bad}, " ", words.FirstLine(unit.Evidence))
}

// A routeTable also counts the routes that are validated, and those of them for which no success is known.
type routeTable struct {
	rows                    [][]Line
	validated, onlyFailures int
}

func (t *routeTable) add(p *runs.Package) {
	byFile, mutation, isGain := map[string][]runs.Mutant{}, cmp.Or(p.Mutation, &runs.Mutation{}), figures.IsGain(p)
	for _, m := range slices.Concat(mutation.Mutants, mutation.Others) {
		byFile[m.File] = append(byFile[m.File], m)
	}
	seen, units := map[string]runs.SeenRoute{}, map[string]runs.Unit{}
	for _, route := range cmp.Or(p.Manifest, &runs.Manifest{}).Routes {
		seen[route.Symbol] = route
	}
	for _, unit := range cmp.Or(p.Accounting, &runs.Accounting{}).Units {
		units[unit.Symbol] = unit
	}
	for _, route := range p.API.Routes {
		handler := line("Not found in this code")
		if route.HandlerFile != "" {
			handler = line(code(fmt.Sprint(route.HandlerFile, ":", route.First)))
		}
		score := scoreOf(route, byFile[route.HandlerFile], isGain)
		onlyFailures := !seen[route.Symbol].Succeeded && score.own == 0
		if units[route.Symbol].State == runs.Validated {
			if t.validated++; onlyFailures {
				t.onlyFailures++
			}
		}
		t.rows = append(t.rows, row(code(cmp.Or(route.Symbol, route.Method+" "+route.Path)), whoMayCall(seen[route.Symbol]),
			whatWasSeen(route, seen[route.Symbol]), whetherTested(units[route.Symbol], onlyFailures), score.said(), handler))
	}
}

// RouteBlocks says of each route who may call it, what it answered and whether it is tested.
func RouteBlocks(run *runs.Run) []Block {
	var t routeTable
	for _, p := range run.Packages {
		if p.API != nil && p.FirstParty() && len(p.API.Routes) > 0 {
			t.add(p)
		}
	}
	rows, title, caveat := t.rows, "Each route", ""
	if len(rows) == 0 {
		return nil
	}
	if t.onlyFailures > 0 {
		caveat = fmt.Sprint("For ", t.onlyFailures, " of those, no request succeeded, so only errors are tested. ")
	}
	if len(rows) > routesShown {
		title = fmt.Sprint("The first ", routesShown)
	}
	return []Block{
		paragraph("The run found ", words.Count(len(rows), "route"), " in the source. For ", t.validated,
			" of them, your tests or the patch are known to request the route and to notice a change in its handler, ",
			"or its removal where the handler has nothing to change. ", caveat,
			"Who may call a route is only what the run's own requests showed."),
		fold(title, table(rows[:min(len(rows), routesShown)],
			"Route", "Who may call it", "Statuses seen", "Tested", "Your tests catch", "Handler")),
	}
}
