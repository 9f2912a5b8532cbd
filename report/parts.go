package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// A Part is the repositories of one team, one language, or both.
type Part struct {
	Estate
	Name, Address string
	selection
}

// An empty field of a selection selects all.
type selection struct{ team, language string }

// selections has one for each language, going by the repository's latest runs that say.
func (h history) selections() []selection {
	languages := ""
	for _, d := range h {
		languages = cmp.Or(d.Ecosystem, languages)
	}
	var all []selection
	for _, language := range runs.SplitEcosystems(languages) {
		all = append(all, selection{h.latest().Team, language})
	}
	return all
}

func (e Estate) part(s selection) Part {
	p := Part{Estate: Estate{View: e.View}, selection: s}
	switch {
	case s.team != "" && s.language != "":
		p.Name, p.Address = "Team "+s.team+", language "+s.language, e.Address("teams-by-language", s.team+"/"+s.language)
	case s.team != "":
		p.Name, p.Address = "Team "+s.team, e.Address("teams", s.team)
	case s.language != "":
		p.Name, p.Address = "Language "+s.language, e.Address("languages", s.language)
	default:
		p.Name, p.Address = "Fleet", e.Address("", "")
	}
	return p
}

// Whole returns the part that has every repository.
func (e Estate) Whole() Part {
	whole := e.part(selection{})
	whole.Estate = e
	return whole
}

// Parts returns every selection that has a repository.
func (e Estate) Parts() []Part {
	members := map[selection][]history{}
	for _, h := range e.histories {
		in := map[selection]bool{}
		for _, own := range h.selections() {
			in[own], in[selection{team: own.team}], in[selection{language: own.language}] = true, true, true
		}
		for s := range in {
			members[s] = append(members[s], h)
		}
	}
	delete(members, selection{})
	var parts []Part
	for s, histories := range members {
		part := e.part(s)
		part.histories = histories
		parts = append(parts, part)
	}
	slices.SortFunc(parts, func(a, b Part) int { return strings.Compare(a.Address, b.Address) })
	return parts
}

// A Filter leads from one part to those that differ from it in one respect.
type Filter struct {
	Name    string   `json:"name"`
	Choices []Choice `json:"choices"`
}

// A Choice is a value of a filter.
type Choice struct {
	Text    string `json:"text"`
	Page    string `json:"page"`
	Current bool   `json:"current"`
}

// Filters returns the choices, from a part of the estate, that leave some repository.
func (e Estate) Filters(from Part) []Filter {
	teams, languages := map[string]selection{"": {language: from.language}}, map[string]selection{"": {team: from.team}}
	for _, h := range e.histories {
		for _, own := range h.selections() {
			if from.language == "" || from.language == own.language {
				teams[own.team] = selection{own.team, from.language}
			}
			if from.team == "" || from.team == own.team {
				languages[own.language] = selection{from.team, own.language}
			}
		}
	}
	var filters []Filter
	add := func(name string, choices map[string]selection) {
		filter := Filter{Name: name}
		for _, text := range slices.Sorted(maps.Keys(choices)) {
			filter.Choices = append(filter.Choices, Choice{cmp.Or(text, "all"), e.part(choices[text]).Address, choices[text] == from.selection})
		}
		if len(filter.Choices) > 1 {
			filters = append(filters, filter)
		}
	}
	add("Team", teams)
	add("Language", languages)
	return filters
}
