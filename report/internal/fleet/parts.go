package fleet

import (
	"cmp"
	"slices"
	"strings"
)

// A Part is the repositories of one team, one language, or both.
type Part struct {
	Estate
	Name, Address string
	selection
}

// An empty field of a selection selects all.
type selection struct {
	team     team
	language string
}

// A team can have any name, so having none is told apart by a field of its own.
type team struct {
	name string
	none bool
}

// selections has one for each language.
func (m *member) selections() []selection {
	own := team{m.team, m.team == ""}
	if len(m.languages) == 0 {
		return []selection{{team: own}}
	}
	var all []selection
	for _, language := range m.languages {
		all = append(all, selection{own, language})
	}
	return all
}

func (e Estate) part(s selection) Part {
	p := Part{Estate: e.of(), selection: s}
	switch {
	case s.team.none && s.language != "":
		p.Name, p.Address = "No team, language "+s.language, e.Address("no-team-by-language", s.language)
	case s.team.none:
		p.Name, p.Address = "No team", e.Address("no-team", "index")
	case s.team.name != "" && s.language != "":
		p.Name, p.Address = "Team "+s.team.name+", language "+s.language,
			e.Address("teams-by-language", s.team.name+"/"+s.language)
	case s.team.name != "":
		p.Name, p.Address = "Team "+s.team.name, e.Address("teams", s.team.name)
		p.feed = strings.TrimSuffix(p.Address, ".html") + ".atom"
	case s.language != "":
		p.Name, p.Address = "Language "+s.language, e.Address("languages", s.language)
	default:
		p.Name, p.Address = "Fleet", e.Address("", "")
	}
	p.home = p.Address
	return p
}

// Feed is the address of its feed of new advisories. Only the part that is one whole team has one.
func (p Part) Feed() string { return p.feed }

// Whole returns the part that has every repository.
func (e Estate) Whole() Part {
	whole := e.part(selection{})
	whole.Estate = e
	return whole
}

// Parts returns every selection that has a repository.
func (e Estate) Parts() []Part {
	members, hasTeams := map[selection][]*member{}, e.hasTeams()
	for _, m := range e.members {
		in := map[selection]bool{}
		for _, own := range m.selections() {
			in[own], in[selection{team: own.team}], in[selection{language: own.language}] = true, true, true
		}
		for s := range in {
			if s != (selection{}) && (!s.team.none || hasTeams) {
				members[s] = append(members[s], m)
			}
		}
	}
	var parts []Part
	for s := range members {
		part := e.part(s)
		part.members = members[s]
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

func (e Estate) hasTeams() bool {
	return slices.ContainsFunc(e.members, func(m *member) bool { return m.team != "" })
}

// Filters returns the choices, from a part of the estate, that leave some repository.
func (e Estate) Filters(from Part) []Filter {
	teams, languages, hasTeams := map[selection]string{}, map[selection]string{}, e.hasTeams()
	for _, m := range e.members {
		for _, own := range m.selections() {
			if hasTeams && (from.language == "" || from.language == own.language) {
				teams[selection{own.team, from.language}] = cmp.Or(own.team.name, "no team")
			}
			if own.language != "" && (from.team == team{} || from.team == own.team) {
				languages[selection{from.team, own.language}] = own.language
			}
		}
	}
	var filters []Filter
	add := func(name, every string, all selection, choices map[selection]string) {
		filter := Filter{Name: name, Choices: []Choice{{every, e.part(all).Address, all == from.selection}}}
		for s, text := range choices {
			filter.Choices = append(filter.Choices, Choice{text, e.part(s).Address, s == from.selection})
		}
		slices.SortFunc(filter.Choices[1:], func(a, b Choice) int {
			return cmp.Or(strings.Compare(a.Text, b.Text), strings.Compare(a.Page, b.Page))
		})
		if len(choices) > 0 {
			filters = append(filters, filter)
		}
	}
	add("Team", "every team", selection{language: from.language}, teams)
	add("Language", "every language", selection{team: from.team}, languages)
	return filters
}
