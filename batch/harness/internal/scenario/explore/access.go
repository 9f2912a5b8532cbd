package explore

import (
	"net/http"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// probeAccess repeats each plain request that has a login: without it, and as the second user if it names a thing of
// the first's. An administrator's is repeated as the first user, and a form without its CSRF token.
func (e *explorer) probeAccess() {
	var calls []*call
	asked := map[*call]**tried{}
	ask := func(r *route, caller, note string, into **tried) {
		c := r.plain.vary("", func(v *call) { v.as, v.note, v.keeps = caller, note, nil })
		calls, asked[c] = append(calls, c), into
	}
	for _, r := range those(e.inFocus(), func(r *route) bool { return r.plain != nil && r.plain.as != "" }) {
		switch ask(r, "", "without a login", &r.byNobody); {
		case r.plain.as == adminUser:
			ask(r, firstUser, "as a user without the role", &r.byOther)
		case len(e.launch.Callers) > 1 && r.plain.owner == firstUser && r.succeeds():
			ask(r, secondUser, "as another user", &r.byOther)
		}
	}
	for _, r := range those(e.inFocus(), func(r *route) bool { return e.app.InProcess != nil && e.app.InProcess.CSRF && r.succeeds() }) {
		if r.plain.reply.Changed && r.plain.shape != nil && r.plain.shape.Form {
			ask(r, r.plain.as, "without a CSRF token", &r.withoutCSRF)
			calls[len(calls)-1].noCSRF = true
		}
	}
	e.probe(calls)
	for c, into := range asked {
		if t := e.known[e.key(c)]; t != nil {
			*into = &tried{call: c, reply: t.reply}
		}
	}
}

// keepsOthersOut counts a 404 too, by which many services hide what is not the caller's.
func (r *route) keepsOthersOut() bool {
	return r.byOther != nil && r.byOther.as == secondUser && (r.byOther.refused() || r.byOther.status() == http.StatusNotFound)
}

func (r *route) access() string {
	byNobody := those(r.tried, func(t *tried) bool {
		return t.as == "" && t.method != http.MethodOptions && !t.noCSRF && !slices.ContainsFunc(t.keys, keyed.mayLogIn)
	})
	refused := slices.ContainsFunc(byNobody, (*tried).refused)
	switch {
	case r.succeeds() && r.plain.as == "" && !slices.ContainsFunc(r.plain.keys, keyed.mayLogIn),
		r.byNobody != nil && r.byNobody.succeeded():
		return runs.AccessAnyone
	case !refused || r.logsIn():
		return ""
	case !slices.ContainsFunc(r.tried, func(t *tried) bool { return t.as != "" && !t.refused() }):
		return runs.AccessRefused
	case r.plain.as == adminUser && r.byOther != nil && r.byOther.refused():
		return runs.AccessAdministrator
	case r.keepsOthersOut():
		return runs.AccessOwner
	case r.byOther != nil && r.byOther.succeeded():
		return runs.AccessAnyUser
	}
	return runs.AccessLoggedIn
}

func (k keyed) mayLogIn() bool {
	return k.In == scenario.Cookie || bare(k.Name) == "authorization" || tokenName.MatchString(bare(k.Name))
}

// isBare reports whether a route's test has a success, and yet no request has run a mutant of its handler.
func (e *explorer) isBare(r *route, drafts []*draft) bool {
	own := those(e.options.Mutants, r.handles)
	shows := func(p *planned) bool {
		// A guard may have turned the request away from the handler's code.
		turned := len(own) > 0 && p.reply.Status/100 == 3 && !p.reply.Changed
		return p.route == r && succeeds(p.Method, p.reply) && !turned
	}
	return r.succeeds() && !slices.ContainsFunc(own, func(m Mutant) bool { return r.hits[m.Switch] }) &&
		slices.ContainsFunc(drafts, func(d *draft) bool { return slices.ContainsFunc(d.steps, shows) })
}

// seen takes the drafts that are kept of the route.
func (e *explorer) seen(r *route, drafts []*draft) runs.SeenRoute {
	seen := runs.SeenRoute{Symbol: r.Symbol, Access: r.access(), Requests: len(r.tried), Succeeded: r.succeeds()}
	for _, t := range r.tried {
		if t.status() != 0 && !lacked(t.reply) && (t.method == r.Method || r.Method == runs.AnyMethod) {
			seen.Statuses = append(seen.Statuses, t.reply.Status)
		}
	}
	seen.Bare = e.isBare(r, drafts)
	seen.Statuses = slices.Compact(slices.Sorted(slices.Values(seen.Statuses)))
	if seen.Access == runs.AccessAnyUser && r.changesItsParam() && slices.ContainsFunc(e.routes, (*route).keepsOthersOut) &&
		!e.opened(r.Symbol) && (r.byOther.reply.ChangedNamed || len(e.observersOf([]*tried{r.byOther})[0]) > 0) {
		seen.Unguarded = e.reproducer(r.byOther.call)
	}
	return seen
}
