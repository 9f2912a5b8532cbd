package explore

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// These match the bare name of a function, or of a parameter.
var (
	makesToken   = regexp.MustCompile(`^(get|gen|generate|create|make|new|issue|encode)\w*(token|jwt)$`)
	tokenPurpose = regexp.MustCompile(`reset|confirm|verif|activat|invit|refresh`)
	subjectName  = regexp.MustCompile(`^(sub|subject|identity|data|payload|claims)$`)
)

func (r *route) functionName() string { return bare(r.Symbol[strings.LastIndex(r.Symbol, ".")+1:]) }

// addFunctions also makes a source of each token that a function makes for a purpose, such as to reset a password.
func (e *explorer) addFunctions() {
	for _, described := range cmp.Or(e.app.InProcess, &scenario.InProcess{}).Functions {
		f := e.newRoute(described.Route)
		if described.Scheme != "" {
			continue
		}
		e.functions = append(e.functions, f)
		if purpose := tokenPurpose.FindString(f.functionName()); purpose != "" && makesToken.MatchString(f.functionName()) && e.accounts {
			name, maker := purpose+"Token", e.mint(f, firstUser, "email")
			maker.keeps, e.makers[name] = []scenario.Keep{{Name: name, Kind: scenario.Body}}, maker
			e.sources = append(e.sources, source{noun: purpose, name: "token", value: "{{" + name + "}}", maker: maker})
		}
	}
}

// tokensFor returns what functions make for a field of a route's body.
func (w *world) tokensFor(r *route, field string) []source {
	return those(w.sources, func(s source) bool {
		return s.maker != nil && s.maker.method == scenario.Mint && strings.HasSuffix(bare(field), "token") && strings.Contains(bare(r.Path), s.noun)
	})
}

// mint calls a function for a user. A parameter such as "subject" gets the user's field that is named.
func (e *explorer) mint(f *route, user, subject string) *call {
	c := &call{route: f, method: scenario.Mint, edition: userEditions[user], shape: f.Clue.Bodies[0], fields: map[string]string{}}
	for _, part := range c.shape.Parts {
		name := bare(part.Name)
		if part.Refers != "" || strings.HasSuffix(name, "id") {
			name = "id"
		} else if subjectName.MatchString(name) {
			name = subject
		}
		if i := slices.IndexFunc(e.sources, func(s source) bool { return s.account && s.owner == user && s.name == name }); i >= 0 {
			if c.fields[part.Name] = e.sources[i].json(part); part.Kind == scenario.Object {
				c.fields[part.Name] = fmt.Sprintf(`{"sub":%s}`, jsonOf(e.sources[i].value))
			}
		}
	}
	return c
}

// waysByFunctions log in the users that are rows, with a token from the application's code or from its framework's.
func (e *explorer) waysByFunctions(schemes []string) (ways []way) {
	for _, described := range those(cmp.Or(e.app.InProcess, &scenario.InProcess{}).Functions, func(scenario.Function) bool { return e.accounts }) {
		f, carriers := newRoute(described.Route), []string{described.Scheme}
		if described.Scheme == "" {
			if carriers = schemes[:1]; !makesToken.MatchString(f.functionName()) || tokenPurpose.MatchString(f.functionName()) {
				continue
			}
		}
		var tried []string
		for _, subject := range []string{"id", "email", "username"} {
			if body := e.mint(f, firstUser, subject).step().Body; !slices.Contains(tried, body) {
				tried, ways = append(tried, body), append(ways, func(user string) scenario.Caller {
					return keeping(user, stepsOf(e.mint(f, user, subject)), scenario.Keep{Kind: scenario.Body}, carriers[0])
				})
			}
		}
	}
	return ways
}

// callFunctions returns drafts that kill what the routes' have left alive, or might.
func (e *explorer) callFunctions(ofRoutes []*draft) []*draft {
	const mostCalls = 6
	living := those(e.options.Mutants, func(m Mutant) bool {
		return m.Aimed && !slices.ContainsFunc(ofRoutes, func(d *draft) bool { return slices.Contains(d.kills, m.Switch) })
	})
	functions := those(e.functions, func(f *route) bool { return slices.ContainsFunc(living, f.handles) })
	slices.SortStableFunc(functions, func(a, b *route) int { return len(those(living, b.handles)) - len(those(living, a.handles)) })
	var calls []*call
	for _, f := range functions {
		f.tried = nil // those were its mints
		calls = append(calls, e.withReferences(&call{route: f, method: scenario.Call, edition: firstThing, shape: f.Clue.Bodies[0]})[0])
	}
	for _, t := range e.probe(calls) {
		t.route.plain = t
	}
	e.vary(those(functions, func(f *route) bool { return f.plain != nil && !lacked(f.plain.reply) }), 1)
	var lists [][]*draft
	for _, f := range functions {
		usable := those(f.tried, func(t *tried) bool {
			return t.pinnable() && slices.ContainsFunc(living, func(m Mutant) bool { _, hit := slices.BinarySearch(t.reply.Hits, m.Switch); return hit })
		})
		var drafts []*draft
		for _, t := range atMost(mostCalls, distinct(append(those(usable, func(t *tried) bool { return t.novel }), usable...))) {
			d := e.newDraft(t.call, cmp.Or(t.note, "plain"))
			d.add(false, t.call).shows, drafts = true, append(drafts, d)
		}
		lists = append(lists, drafts)
	}
	drafts := e.observe(byTurns(lists))
	var hunts []hunt
	for _, m := range living {
		reaching := those(drafts, func(d *draft) bool { return d.inSteps[m.Switch] })
		var h hunt
		for _, d := range atMost(mostCalls, distinct(append(those(reaching, func(d *draft) bool { return d.route.handles(m) }), reaching...))) {
			h = append(h, trial{m.Switch, d})
		}
		hunts = append(hunts, h)
	}
	e.pursue(hunts, drafts, map[trial]bool{})
	return drafts
}
