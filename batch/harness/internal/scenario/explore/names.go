package explore

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// whatItShows names a draft by how its route answers its main request, and by the first other answer that it checks.
func (d *draft) whatItShows() string {
	if d.route == nil {
		return map[bool]string{true: "exits with ", false: "serves with "}[d.scenario().Ends()] + d.name
	}
	own := those(d.steps, func(p *planned) bool { return p.route == d.route && !p.unseen })
	if len(own) == 0 {
		return d.name
	}
	main := own[max(slices.IndexFunc(own, func(p *planned) bool { return p.shows }), 0)]
	name := strings.TrimSpace(main.answer() + " " + main.Note)
	var refusals []string
	for _, p := range those(own, func(p *planned) bool { return p != main && p.Note != "" && p.answer() != main.answer() }) {
		refusals = append(refusals, p.answer()+" "+p.Note)
	}
	if d.core && len(refusals) > 0 {
		name += ", and " + refusals[0]
	}
	return name
}

var answers = map[int]string{
	http.StatusCreated: "creates it", http.StatusBadRequest: "rejects it", http.StatusUnprocessableEntity: "rejects it",
	http.StatusUnauthorized: "refuses", http.StatusForbidden: "forbids it", http.StatusNotFound: "finds nothing",
	http.StatusConflict: "reports a conflict", http.StatusMethodNotAllowed: "refuses the method",
}

var successes = map[string]string{
	http.MethodGet: "shows it", http.MethodPut: "updates it", http.MethodPatch: "updates it", http.MethodDelete: "deletes it",
}

func (p *planned) answer() string {
	status := statusOf(p.Method, p.reply)
	switch {
	case p.Method == scenario.Call:
		return map[bool]string{true: "raises", false: "returns"}[strings.HasPrefix(string(p.reply.Body), `{"raised"`)]
	case status/100 == 3:
		return map[bool]string{true: "saves and redirects", false: "redirects"}[p.reply.Changed]
	case status/100 == 2 && p.reply.Page && !p.reply.Changed && p.Method == http.MethodPost:
		return "saves nothing"
	case status/100 == 2:
		return cmp.Or(answers[status], successes[p.Method], "succeeds")
	}
	return cmp.Or(answers[status], fmt.Sprint("answers ", status))
}
