package explore

import (
	"net/http"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// ways returns the cheapest first, since each test pays for every password that the service hashes.
func (e *explorer) ways(guarded []*call) (ways []way) {
	const most = 60
	schemes := []string{"Authorization: Bearer ", "Authorization: Token ", "Authorization: "}
	for _, c := range guarded {
		for _, key := range c.route.keys(scenario.Header) {
			if name := bare(key.Name); tokenName.MatchString(name) || strings.Contains(name, "auth") {
				schemes = append(schemes, key.Name+": ")
			}
		}
	}
	schemes = distinct(schemes)
	signUps := atMost(2, those(e.routes, (*route).signsUp))
	for _, r := range append(slices.Clip(signUps), those(e.routes, func(r *route) bool { return r.logsIn() && r.succeeds() })...) {
		ways = append(ways, waysAfter(append(e.setUp(r.plain.call), r.plain.call), r.plain.reply, schemes)...)
	}
	for _, r := range signUps {
		for _, name := range []string{"username", "email"} {
			ways = append(ways, func(user string) scenario.Caller {
				header := "Authorization: " + basic(userEditions[user].text(name, "", true), password)
				return scenario.Caller{Name: user, Steps: stepsOf(r.plain.of(user)), Header: header}
			})
		}
	}
	for _, mint := range e.app.Mints {
		for _, scheme := range schemes {
			ways = append(ways, func(user string) scenario.Caller {
				step := scenario.Step{Method: scenario.Mint, Path: mint[userEditions[user].number-1]}
				return keeping(user, []scenario.Step{step}, scenario.Keep{Kind: scenario.Body}, scheme)
			})
		}
	}
	ways = append(ways, e.waysByFunctions(schemes)...)
	if e.accounts {
		ways = append(ways, func(user string) scenario.Caller {
			return scenario.Caller{Name: user, Header: "Authorization: " + basic(userEditions[user].person, password)}
		})
	}
	for _, header := range fixedHeaders(guarded[0].route.words(), schemes, e.launch) {
		ways = append(ways, func(user string) scenario.Caller { return scenario.Caller{Name: user, Header: header} })
	}
	return atMost(most, ways)
}

// waysAfter has one for each part of a reply that could be a token, in each header that could carry it.
func waysAfter(calls []*call, reply scenario.Reply, schemes []string) (ways []way) {
	add := func(keep scenario.Keep, schemes ...string) {
		for _, scheme := range schemes {
			ways = append(ways, func(user string) scenario.Caller {
				var steps []scenario.Step
				for _, c := range calls {
					steps = append(steps, c.of(user).step())
				}
				return keeping(user, steps, keep, scheme)
			})
		}
	}
	for _, l := range leavesIn(reply.Body) {
		name := bare(l.path)
		if text, _ := l.value.(string); len(text) >= 8 && !strings.Contains(name, "refresh") && !strings.Contains(name, "expir") &&
			(tokenName.MatchString(name) || jwt.MatchString(text)) {
			add(scenario.Keep{Kind: scenario.Field, Key: l.path}, schemes...)
		}
	}
	if reply.Headers["Authorization"] != "" {
		add(scenario.Keep{Kind: scenario.Header, Key: "Authorization"}, schemes...)
	}
	lines := strings.Split(reply.Headers["Set-Cookie"], ", ")
	for _, line := range distinct(append(those(lines, func(line string) bool { return strings.HasPrefix(line, "sess") }), lines...)) {
		if cookie, err := http.ParseSetCookie(line); err == nil {
			add(scenario.Keep{Kind: scenario.Cookie, Key: cookie.Name}, "Cookie: "+cookie.Name+"=")
		}
	}
	if words := strings.Fields(string(reply.Body)); len(words) == 1 && !strings.ContainsAny(words[0], `{["<`) {
		add(scenario.Keep{Kind: scenario.Body}, schemes...)
	}
	return ways
}

func keeping(user string, steps []scenario.Step, keep scenario.Keep, scheme string) scenario.Caller {
	keep.Name = user + "Token"
	steps[len(steps)-1].Keeps = []scenario.Keep{keep}
	return scenario.Caller{Name: user, Steps: steps, Header: scheme + "{{" + keep.Name + "}}"}
}

// fixedHeaders have a key that the launch has set, or words of the guard's own code.
func fixedHeaders(words, schemes []string, launch scenario.Launch) (headers []string) {
	if strings.Contains(strings.Join(launch.Settings, " "), scenario.TestSecret) {
		for _, scheme := range schemes {
			headers = append(headers, scheme+scenario.TestSecret)
		}
	}
	for i := 0; i+1 < len(words); i++ {
		headers = append(headers, "Authorization: "+basic(words[i], words[i+1]))
	}
	return headers
}
