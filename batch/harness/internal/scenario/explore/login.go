package explore

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

var (
	loginPath  = regexp.MustCompile(`(?i)(log[-_]?in(user)?|sign[-_]?in|sessions?|tokens?|auth(enticate|entication)?)/?$`)
	signUpPath = regexp.MustCompile(`(?i)(regist\w+|sign[-_]?up|users?|accounts?)/?$`)
	tokenName  = regexp.MustCompile(`token|jwt|apikey|sessionid`)
	plainWord  = regexp.MustCompile(`^[\w@.-]{2,40}$`)
)

func (r *route) posts() bool {
	return slices.Contains(r.methods(), http.MethodPost) || r.Method == scenario.GRPC
}

func (r *route) logsIn() bool { return r.posts() && loginPath.MatchString(r.Path) }

func (r *route) signsUp() bool {
	return r.posts() && !r.logsIn() && r.succeeds() && !r.plain.reads() && r.plain.as == "" &&
		(signUpPath.MatchString(r.Path) || hasPassword(r.plain.shape))
}

func (e *explorer) signsUp() bool { return slices.ContainsFunc(e.routes, (*route).signsUp) }

// words are the texts that a route's code compares with, and that could be a name or a password.
func (r *route) words() (words []string) {
	const most = 8
	for _, clue := range r.clues {
		words = append(words, those(clue.Texts, plainWord.MatchString)...)
	}
	return atMost(most, distinct(words))
}

// withCredentials logs in as someone who has just signed up, who is in a row, or whom the code names.
func (e *explorer) withCredentials(c *call) (calls []*call) {
	for _, r := range atMost(2, those(e.routes, (*route).signsUp)) {
		calls = append(calls, c.vary("", func(v *call) { v.after = append(v.after, r.plain.call) }))
	}
	if len(e.launch.Rows) > 0 {
		calls = append(calls, c.of(firstUser))
	}
	for words := c.route.words(); len(words) > 1 && hasPassword(c.shape); words = words[1:] {
		calls = append(calls, c.vary("", func(v *call) {
			for _, f := range fieldsOf(c.shape, "") {
				if passwordName.MatchString(bare(f.Name)) {
					v.fields[f.path] = jsonOf(words[1])
				} else if f.Kind == scenario.String {
					v.fields[f.path] = jsonOf(words[0])
				}
			}
		}))
	}
	return calls
}

// of returns a request to sign up or to log in, for another user.
func (c *call) of(user string) *call {
	return c.vary("", func(v *call) {
		v.edition, v.keeps, v.after, v.note = userEditions[user], nil, nil, ""
		for i, k := range v.keys {
			if k.value == c.edition.plain(k.Name, "") {
				v.keys[i].value = v.edition.plain(k.Name, "")
			}
		}
		if c.raw != nil {
			v.raw = &user
		}
	})
}

// A way is how any user could log in.
type way func(user string) scenario.Caller

// findCallers keeps the first way to log in that the most guarded routes accept.
func (e *explorer) findCallers() {
	guarded := e.guarded()
	if len(guarded) == 0 {
		return
	}
	ways := e.ways(guarded)
	var scenarios []scenario.Scenario
	for _, way := range ways {
		scenarios = append(scenarios, showing(way(firstUser), guarded))
	}
	var best way
	most := 0
	for i, played := range e.playAll(scenarios) {
		if n := accepted(scenarios[i].Steps, len(guarded), played); n > most {
			best, most = ways[i], n
		}
	}
	for i, user := range []string{firstUser, secondUser} {
		if best == nil {
			return
		}
		caller := best(user)
		if i > 0 && textOf(caller.Steps...)+caller.Header == strings.ReplaceAll(e.credentials(), "{{"+firstUser, "{{"+user) {
			return // it is the same user
		}
		s := showing(caller, guarded)
		s.Callers = []string{firstUser}[:i]
		played := e.playAll([]scenario.Scenario{s})[0]
		if accepted(s.Steps, len(guarded), played) == 0 {
			return
		}
		e.addCaller(caller, played.Replies)
	}
}

func (e *explorer) credentials() string {
	return textOf(e.launch.Callers[0].Steps...) + e.launch.Callers[0].Header
}

// guarded returns a few requests that were refused for want of a login. Reads of a fixed path tell most.
func (e *explorer) guarded() (calls []*call) {
	const most = 4
	for _, r := range e.routes {
		i := slices.IndexFunc(r.tried, func(t *tried) bool { return t.refused() && len(e.setUp(t.call)) == 0 })
		if i >= 0 && !r.succeeds() && !r.logsIn() {
			calls = append(calls, r.tried[i].call)
		}
	}
	rank := func(c *call) int { return len(c.params) + map[bool]int{false: 2}[c.reads()] }
	slices.SortStableFunc(calls, func(a, b *call) int { return rank(a) - rank(b) })
	return atMost(most, calls)
}

// showing is a login, and then guarded requests with its header.
func showing(caller scenario.Caller, guarded []*call) scenario.Scenario {
	steps := slices.Clone(caller.Steps)
	for _, step := range stepsOf(guarded...) {
		step.Headers = append(step.Headers, caller.Header)
		steps = append(steps, step)
	}
	return scenario.Scenario{Steps: steps}
}

// accepted counts the last steps that got past the guard. A header that is only malformed gets a 400 from all of them.
func accepted(steps []scenario.Step, last int, played scenario.Played) (n int) {
	login, malformed := len(steps)-last, 0
	if !allSucceed(steps[:login], played.Replies) {
		return 0
	}
	for i, reply := range played.Replies[login:] {
		if status := statusOf(steps[login+i].Method, reply); succeeds(steps[login+i].Method, reply) {
			n += 2
		} else if status == http.StatusBadRequest && steps[login+i].Method == http.MethodGet {
			malformed++
		} else if status != 0 && status < http.StatusInternalServerError && !refuses(steps[login+i].Method, reply) {
			n++
		}
	}
	return max(n-malformed, 0)
}

func (e *explorer) addCaller(caller scenario.Caller, replies []scenario.Reply) {
	named := false
	for i := range caller.Steps {
		step := &caller.Steps[i]
		if step.Method == scenario.Mint {
			continue
		}
		step.Checks = []scenario.Check{{Kind: scenario.Status, Value: strconv.Itoa(replies[i].Status)}}
		for _, l := range identities(replies[i]) {
			if name := caller.Name + title(l.name); !tokenName.MatchString(bare(l.name)) && !named {
				step.Keeps = append(step.Keeps, scenario.Keep{Name: name, Kind: scenario.Field, Key: l.path})
				e.sources = append(e.sources, source{"user", strings.TrimPrefix(bare(l.name), "user"), "{{" + name + "}}", nil, caller.Name})
			}
		}
		named = named || len(step.Keeps) > 0
	}
	if strings.Contains(textOf(caller.Steps...), caller.Name) {
		e.sources = append(e.sources, source{"user", "username", caller.Name, nil, caller.Name})
	}
	e.launch.Callers = append(e.launch.Callers, caller)
}
