package explore

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// A way is how any user could log in.
type way func(user string) scenario.Caller

// findCallers logs in each user whom some guarded route then accepts.
func (e *explorer) findCallers() {
	guarded := e.guarded()
	if len(guarded) == 0 {
		return
	}
	users := []string{firstUser, secondUser}
	judge := firstUser // the routes at hand may all need a role
	if slices.ContainsFunc(e.sources, func(s source) bool { return s.account && s.owner == adminUser }) {
		users, judge = append(users, adminUser), adminUser
	}
	best := e.bestWay(guarded, judge)
	for i, user := range users {
		if best == nil {
			return
		}
		caller := best(user)
		if i > 0 && textOf(caller.Steps...)+caller.Header == strings.ReplaceAll(e.credentials(), "{{"+firstUser, "{{"+user) {
			return // it is the same user
		}
		s := showing(caller, guarded)
		s.Callers = []string{firstUser}[:min(i, 1)]
		played := e.playAll([]scenario.Scenario{s})[0]
		// The guarded requests may name the first user's things, or need a role.
		excused := (i > 0 && e.accounts || judge != firstUser) && allSucceed(caller.Steps, played.Replies)
		if sum(accepted(s.Steps, len(guarded), played)) == 0 && !excused {
			return
		}
		e.addCaller(caller, played.Replies)
	}
}

// bestWay is the first that the most guarded routes accept. It is joined with a second where others take only that, as
// an API beside pages does.
func (e *explorer) bestWay(guarded []*call, user string) way {
	ways := e.ways(guarded)
	var scenarios []scenario.Scenario
	for _, way := range ways {
		scenarios = append(scenarios, showing(way(user), guarded))
	}
	var scores [][]int
	for i, played := range e.playAll(scenarios) {
		scores = append(scores, accepted(scenarios[i].Steps, len(guarded), played))
	}
	choose := func(score func(i int) int) (best int) {
		best, most := -1, 0
		for i := range ways {
			if n := score(i); n > most {
				best, most = i, n
			}
		}
		return best
	}
	first := choose(func(i int) int { return sum(scores[i]) })
	if first < 0 {
		return nil
	}
	header, _, _ := strings.Cut(ways[first](user).Header, ":")
	second := choose(func(i int) (n int) {
		for j, score := range scores[i] {
			if e.accounts && scores[first][j] == 0 && !strings.HasPrefix(ways[i](user).Header, header+":") {
				n += score
			}
		}
		return n
	})
	if second < 0 {
		return ways[first]
	}
	return both(ways[first], ways[second])
}

func both(first, second way) way {
	return func(user string) scenario.Caller {
		caller, other := first(user), second(user)
		for _, step := range other.Steps {
			for i := range step.Keeps {
				step.Keeps[i].Name = user + "OtherToken"
			}
		}
		caller.Steps = append(caller.Steps, other.Steps...)
		caller.Other = strings.Replace(other.Header, user+"Token", user+"OtherToken", 1)
		return caller
	}
}

func sum(numbers []int) (n int) {
	for _, number := range numbers {
		n += number
	}
	return max(n, 0)
}

func (w *world) hasCaller(user string) bool {
	return slices.ContainsFunc(w.launch.Callers, func(caller scenario.Caller) bool { return caller.Name == user })
}

func (e *explorer) credentials() string {
	return textOf(e.launch.Callers[0].Steps...) + e.launch.Callers[0].Header
}

// guarded returns a few requests that were refused for want of a login. Reads of a fixed path tell most.
func (e *explorer) guarded() []*call {
	const most = 4
	byKind := make([][]*call, 2) // of pages, which redirect, and of the others
	for _, r := range e.routes {
		i := slices.IndexFunc(r.tried, func(t *tried) bool { return t.refused() && len(e.setUp(t.call)) == 0 })
		if i >= 0 && !r.succeeds() && !r.logsIn() {
			kind := r.tried[i].status() / http.StatusBadRequest
			byKind[kind] = append(byKind[kind], r.tried[i].call)
		}
	}
	rank := func(c *call) int { return len(c.params) + map[bool]int{false: 2}[c.reads()] }
	for _, calls := range byKind {
		slices.SortStableFunc(calls, func(a, b *call) int { return rank(a) - rank(b) })
	}
	return atMost(most, byTurns(byKind))
}

// showing is a login, and then guarded requests with its header.
func showing(caller scenario.Caller, guarded []*call) scenario.Scenario {
	steps := slices.Clone(caller.Steps)
	for _, step := range stepsOf(guarded...) {
		step.Headers = append(step.Headers, caller.Headers()...)
		steps = append(steps, step)
	}
	return scenario.Scenario{Steps: steps}
}

// accepted scores the last steps by whether they got past the guard. A header that is only malformed gets a 400 from all of them.
func accepted(steps []scenario.Step, last int, played scenario.Played) []int {
	login, scores := len(steps)-last, make([]int, last)
	if !allSucceed(steps[:login], played.Replies) {
		return scores
	}
	for i, reply := range played.Replies[login:] {
		if status := statusOf(steps[login+i].Method, reply); succeeds(steps[login+i].Method, reply) {
			scores[i] = 2
		} else if status == http.StatusBadRequest && steps[login+i].Method == http.MethodGet {
			scores[i] = -1
		} else if status != 0 && status < http.StatusInternalServerError && !refuses(steps[login+i].Method, reply) {
			scores[i] = 1
		}
	}
	return scores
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
			if name := caller.Name + title(l.name); !tokenName.MatchString(bare(l.name)) && !named && !e.accounts {
				step.Keeps = append(step.Keeps, scenario.Keep{Name: name, Kind: scenario.Field, Key: l.path})
				e.sources = append(e.sources, source{
					noun: "user", name: strings.TrimPrefix(bare(l.name), "user"), value: "{{" + name + "}}", owner: caller.Name,
				})
			}
		}
		named = named || len(step.Keeps) > 0
	}
	if strings.Contains(textOf(caller.Steps...), caller.Name) && !e.accounts {
		e.sources = append(e.sources, source{noun: "user", name: "username", value: caller.Name, owner: caller.Name, account: true})
	}
	e.launch.Callers = append(e.launch.Callers, caller)
}
