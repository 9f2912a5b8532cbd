package explore

import (
	"net/http"
	"regexp"
	"slices"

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
	spellings := []*call{c}
	if e.app.InProcess != nil && c.login == byFields { // OAuth2's form says "username" for an address too
		spellings = append(spellings, c.vary("", func(v *call) { v.login = byEmail }))
	}
	for _, spelt := range those(spellings, func(*call) bool { return e.accounts }) {
		calls = append(calls, spelt.of(firstUser))
	}
	for _, r := range atMost(2, those(e.routes, (*route).signsUp)) {
		for _, spelt := range spellings {
			calls = append(calls, spelt.vary("", func(v *call) { v.after = append(v.after, r.plain.call) }))
		}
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
