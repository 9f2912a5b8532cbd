package explore

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// nameAll gives each draft a name that no other of its route has, as far as their steps have notes.
func nameAll(drafts []*draft) {
	taken := map[*route][]string{}
	for _, d := range drafts {
		name := d.whatItShows()
		for _, p := range d.steps {
			if slices.Contains(taken[d.route], name) && !strings.Contains(name, p.Note) {
				name += ", then " + p.Note
			}
		}
		d.name, taken[d.route] = name, append(taken[d.route], name)
	}
}

// whatItShows names a draft by what it checks of its main request, and by the first other answer that it expects.
func (d *draft) whatItShows() string {
	if d.route == nil {
		return map[bool]string{true: "exits with ", false: "serves with "}[d.scenario().Ends()] + d.name
	}
	own := those(d.steps, func(p *planned) bool { return p.route == d.route && !p.unseen })
	if len(own) == 0 {
		return d.name
	}
	main := own[max(slices.IndexFunc(own, func(p *planned) bool { return p.shows }), 0)]
	note, other := strings.TrimSuffix(" "+main.Note, " "), ""
	// A bare status says nothing without what led to it.
	if at := slices.Index(d.steps, main); at > 0 && note == "" && strings.HasPrefix(main.outcome(), "answers ") && d.steps[at-1].route != nil {
		note = " after " + d.steps[at-1].route.Symbol
	}
	if others := those(own, func(p *planned) bool { return p.Note != "" && p.answer() != main.answer() }); d.core && len(others) > 0 {
		other = ", and " + cmp.Or(others[0].answer(), "succeeds") + " " + others[0].Note
	}
	// What does not fit is left to the test's own lines.
	names := []string{main.outcome() + note + other, cmp.Or(main.answer(), main.outcome()) + note + other, main.outcome() + note}
	if fitting := those(names, func(name string) bool { return len(name) <= longestName }); len(fitting) > 0 {
		return fitting[0]
	}
	return cmp.Or(main.answer(), main.outcome()) + note
}

// A Python method with a name of this length fits in a line of 100 characters.
const longestName = 70

var answers = map[int]string{
	http.StatusBadRequest: "rejects it", http.StatusUnprocessableEntity: "rejects it",
	http.StatusUnauthorized: "refuses", http.StatusForbidden: "forbids it", http.StatusNotFound: "finds nothing",
	http.StatusConflict: "reports a conflict", http.StatusMethodNotAllowed: "refuses the method",
}

// answer says what a step's status means. It is empty for a plain success.
func (p *planned) answer() string {
	status := statusOf(p.Method, p.reply)
	switch {
	case p.Method == scenario.Call:
		return ""
	case status/100 == 3:
		return map[bool]string{true: "saves and redirects", false: "redirects"}[p.reply.Changed]
	case status/100 != 2:
		return cmp.Or(answers[status], fmt.Sprint("answers ", status))
	case p.reply.Page && !p.reply.Changed && p.Method == http.MethodPost:
		return "saves nothing"
	case status == http.StatusCreated:
		return "creates " + p.route.thing("a")
	case p.route.Method == http.MethodDelete:
		return "deletes " + p.route.thing("the")
	case p.route.changesItsParam() || p.reply.Changed && (p.Method == http.MethodPut || p.Method == http.MethodPatch):
		return "updates " + p.route.thing("the")
	}
	return ""
}

// outcome says what a step's status means, and what else is checked of its reply.
func (p *planned) outcome() string {
	answer, status := p.answer(), statusOf(p.Method, p.reply)
	checked := checked{p.Checks, p.route}
	switch {
	case p.Method == scenario.Call:
		return checked.ofCall()
	case status/100 == 3:
		return answer + checked.destination()
	case status/100 != 2:
		return answer + checked.complaint()
	case answer == "":
		return cmp.Or(checked.ofResponse(), map[string]string{scenario.GRPC: "succeeds"}[p.Method], fmt.Sprint("answers ", status))
	case answer == "saves nothing" || checked.ofResponse() == checked.effect():
		return answer
	}
	return answer + " and " + checked.ofResponse()
}

var (
	pathWord  = regexp.MustCompile(`[A-Za-z]+`)
	notAThing = regexp.MustCompile(`^(update|edit|delete|remove|create|new|add|me|api|v)$`)
)

// thing names what a route makes or changes, by the last word of its path that is in the plural, or else by its last word.
func (r *route) thing(article string) string {
	var last, plural string
	for segment := range strings.SplitSeq(strings.Join(r.literals, "/"), "/") {
		words := those(pathWord.FindAllString(strings.ToLower(segment), -1), func(word string) bool { return !notAThing.MatchString(word) })
		if n := len(words) - 1; n >= 0 {
			last = strings.Join(words, " ")
			if one := singular(words[n]); one != words[n] && !strings.HasSuffix(one, "s") && !strings.HasSuffix(one, "u") {
				plural = strings.Join(append(words[:n], one), " ")
				last = plural
			}
		}
	}
	// A last word in the singular is a part of the thing, as in /users/1/password, or what is done, as in /users/signup.
	if article == "a" {
		last = cmp.Or(plural, last)
	}
	switch {
	case last == "":
		return "it"
	case article == "a" && strings.ContainsAny(last[:1], "aeio"):
		return "an " + last
	}
	return article + " " + last
}
