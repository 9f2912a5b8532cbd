package explore

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

func (e *explorer) otherCallers(c *call) (calls []*call) {
	if len(e.launch.Callers) == 0 || c.method == scenario.Call {
		return nil
	} else if c.as == "" {
		return []*call{c.vary("as "+firstUser, func(v *call) { v.as = firstUser })}
	}
	if c.as == firstUser && e.hasCaller(adminUser) {
		calls = append(calls, c.vary("as an administrator", func(v *call) { v.as = adminUser }))
	}
	if headers := those(e.launch.Callers[0].Headers(), placeholder.MatchString); len(headers) > 0 {
		calls = append(calls, c.vary("with a made-up token", func(v *call) {
			v.as = ""
			for _, header := range headers {
				name, value, _ := strings.Cut(header, ": ")
				v.set(scenario.Key{In: scenario.Header, Name: name}, placeholder.ReplaceAllString(value, "made-up"))
			}
		}))
	}
	return calls
}

// afterOpposite has a request such as /unfollow/bob undo one to /follow/bob.
func (e *explorer) afterOpposite(c *call) (calls []*call) {
	for _, other := range those(e.routes, (*route).creates) {
		if len(c.after) == 0 && other != c.route && other.template() == strings.Replace(c.route.template(), "/un", "/", 1) && !c.reads() &&
			other.template() != c.route.template() {
			first := other.plain.vary("", func(v *call) { v.params, v.keeps = c.params, nil })
			calls = append(calls, c.vary("after "+other.Symbol, func(v *call) { v.after = append(v.after, first) }))
		}
	}
	return calls
}

// otherThings have a field name a row: one that it refers to, or one that has its value already.
func (e *explorer) otherThings(c *call, f field) (calls []*call) {
	for _, owner := range []string{secondUser, firstUser} {
		for _, thing := range atMost(2, those(e.sources, func(s source) bool {
			names := s.name == "id" && s.noun == singular(f.Refers) || s.name == bare(f.Name) && (s.account || s.noun == c.route.noun)
			return names && s.maker == nil && cmp.Or(s.owner, secondUser) == owner && len(e.launch.Objects) > 0 && c.raw == nil
		})) {
			note := describe(f.Name, thing.value)
			if f.Refers != "" { // a row's key tells a reader nothing
				note = "with another " + singular(f.Refers)
			}
			calls = append(calls, c.vary(note, func(v *call) { v.fields[f.path] = thing.json(f.Shape) }))
		}
	}
	return calls
}

func (e *explorer) otherMethods(c *call, h hints) (calls []*call) {
	methods := those(h.texts, func(text string) bool { return text == http.MethodHead || text == http.MethodOptions })
	if c.route.Method == runs.AnyMethod {
		methods = append(methods, http.MethodPost, http.MethodPut, http.MethodDelete)
	}
	for _, method := range those(methods, func(string) bool { return c.method != scenario.GRPC && c.note == "" }) {
		calls = append(calls, c.vary("to "+method, func(v *call) {
			if v.method = method; !v.reads() && len(c.route.shapes()) > 0 {
				v.shape = c.route.shapes()[0]
			}
		}))
	}
	return calls
}

func (e *explorer) otherParams(c *call, i int, h hints) (calls []*call) {
	p := c.route.params[i]
	// A test must not come to expect that one user can change another's.
	if things := e.thingsFor(c.route, p.name, p.noun, secondUser); len(things) > 0 && !c.route.changesItsParam() {
		calls = append(calls, c.vary("with "+secondUser+"'s "+p.name, func(*call) {}).naming(i, things[0]))
	}
	if input := c.route.input(p.name); input != nil {
		return append(calls, e.otherRows(c, i, input)...)
	}
	values := h.values("999", "unknown")
	if c.owner != "" || len(c.after) > 0 { // it names a thing, so one that is missing is as good as another
		values = distinct(slices.Concat(atMost(2, values), atMost(6, h.texts), []string{"0", "-1"}))
	}
	for _, value := range those(values, func(value string) bool { return strings.Trim(value, "./") != "" }) {
		calls = append(calls, c.vary(describe(p.name, value), func(v *call) { v.params[i], v.owner = value, "" }))
	}
	return calls
}

// otherRows stay within a parameter's type, since the router refuses all else.
func (e *explorer) otherRows(c *call, i int, input *scenario.Shape) (calls []*call) {
	const most = 4
	p, missing := c.route.params[i], "unknown"
	if input.Kind == scenario.Integer {
		missing = "999"
	} else if input.Format == "uuid" {
		missing = madeUpUUID + "999"
	}
	calls = []*call{c.vary("with an unknown "+p.name, func(v *call) { v.params[i], v.owner = missing, "" })}
	things := e.thingsFor(c.route, p.name, p.noun, firstUser)
	if c.as == adminUser {
		things = append(atMost(1, e.thingsFor(c.route, p.name, p.noun, adminUser)), things...)
	}
	for _, thing := range atMost(most, things) {
		if thing.noun == things[0].noun && thing.name == things[0].name {
			calls = append(calls, c.vary("with another "+p.name, func(*call) {}).naming(i, thing))
		}
	}
	for _, value := range slices.Concat(input.OneOf, atMost(most, e.hintsFor(&tried{call: c}).texts)) {
		calls = append(calls, c.vary(describe(p.name, value), func(v *call) { v.params[i], v.owner = value, "" }))
	}
	return calls
}

func describe(name, value string) string {
	const longest = 24
	switch {
	case value == "" || value == `""`:
		return "with an empty " + name
	case len(value) > longest:
		return fmt.Sprintf("with a %s of %d characters", name, len(strings.Trim(value, `"`)))
	}
	return "with " + name + " " + value
}

func (e *explorer) otherKeys(c *call, key scenario.Key, h hints) (calls []*call) {
	with := func(value string, after ...*call) {
		calls = append(calls, c.vary(describe(key.Name, value), func(v *call) {
			v.set(key, value)
			v.after = append(v.after, after...)
		}))
	}
	values, input := h.values(c.route.plainValue(c.edition, key.Name, "")), c.route.input(key.Name)
	if input != nil && input.Kind != scenario.String {
		values = []string{"2", "1", "0", "-1"}[:map[bool]int{true: 4}[input.Kind != scenario.Boolean]]
		for _, value := range distinct(append(values, valuesOf(input, h)...)) {
			with(unquoted(value))
		}
		return calls
	} else if key.In == scenario.Header {
		if strings.EqualFold(key.Name, "Authorization") && c.as != "" || c.method == scenario.GRPC {
			return nil
		}
		values = distinct(slices.Concat(headerValues[strings.ToLower(key.Name)], []string{"abc"}, atMost(6, h.texts)))
	} else {
		for _, thing := range atMost(2, e.thingsFor(c.route, key.Name, "", firstUser)) {
			with(thing.value, thing.after()...)
		}
		for _, caller := range those(e.launch.Callers, func(scenario.Caller) bool { return !numberName.MatchString(bare(key.Name)) }) {
			with(caller.Name)
		}
	}
	for _, value := range values {
		if key.In != scenario.Header || strings.TrimSpace(value) != "" && !strings.ContainsAny(value, "\r\n\x00") {
			with(value)
		}
	}
	return calls
}

func otherFields(c *call, f field, h hints) (calls []*call) {
	if c.raw != nil {
		return nil
	}
	if c.method != scenario.Call {
		calls = []*call{c.vary("without "+f.Name, func(v *call) { v.fields[f.path] = "" })}
	}
	values := valuesOf(f.Shape, h)
	if c.route.Template != "" && !c.route.succeeds() && f.Kind == scenario.String && !c.shape.Form { // its type may be a guess
		values = append(valuesOf(&scenario.Shape{Kind: scenario.Integer}, h)[:2], values...)
	}
	for _, days := range daysFor(f.Shape, h) {
		note := fmt.Sprintf("with %s %d days from today", f.Name, days)
		calls = append(calls, c.vary(note, func(v *call) { v.fields[f.path] = jsonOf(scenario.Day(days)) }))
	}
	for _, value := range values {
		calls = append(calls, c.vary(describe(f.Name, value), func(v *call) { v.fields[f.path] = value }))
	}
	return calls
}

// daysFor lie around today, and around the numbers of days and weeks in the code.
func daysFor(shape *scenario.Shape, h hints) (days []int64) {
	const furthest = 400
	if shape.Format != "date" {
		return nil
	}
	days = []int64{1, 0, -1}
	for _, n := range those(h.numbers, func(n int64) bool { return n > 1 && n < furthest }) {
		days = append(days, 7*n, 7*n+1, n, n+1)
	}
	return distinct(days)
}

// valuesOf are written as JSON.
func valuesOf(f *scenario.Shape, h hints) []string {
	var limits []int64
	if f.Min != nil {
		limits = append(limits, *f.Min-1, *f.Min)
	}
	if f.Max != nil {
		limits = append(limits, *f.Max+1, *f.Max)
	}
	var values []string
	switch limits = append(limits, h.around()...); f.Kind {
	case scenario.String:
		values = []string{`"wrong"`}
		for _, n := range those(limits, func(n int64) bool { return n >= 0 && n <= longestText }) {
			values = append(values, jsonOf(ofLength("", n)))
		}
		var texts []string
		for _, text := range slices.Concat(f.OneOf, h.texts, []string{" ", firstUser}) {
			texts = append(texts, jsonOf(text))
		}
		values = byTurns([][]string{values, texts})
	case scenario.Integer, scenario.Decimal:
		if f.Default != nil && f.Min != nil { // valid values run more code than those which the framework refuses
			limits = append([]int64{*f.Default - 1, *f.Default}, limits...)
		} else if f.Min != nil && *f.Min > 1 {
			limits = append([]int64{*f.Min + 1}, limits...)
		}
		for _, n := range append(limits, 0, -1, 999) {
			values = append(values, strconv.FormatInt(n, 10))
		}
	case scenario.Boolean:
		values = []string{"false", "true"}
	case scenario.List:
		values = []string{"[]"}
	}
	return distinct(values)
}

func otherBodies(c *call, h hints) (calls []*call) {
	switch {
	case c.reads() || c.method == scenario.GRPC || c.method == scenario.Call || c.shape != nil && c.shape.Form:
	case c.shape != nil && c.raw == nil:
		calls = append(calls, c.vary("with broken JSON", func(v *call) { v.raw = new("{") }),
			c.vary("with an empty object", func(v *call) { v.raw = new("{}") }))
	case h.rawBody && len(c.route.shapes()) == 0:
		calls = append(calls, c.vary("without a body", func(v *call) { v.raw = new("") }))
		for _, body := range anyBodies {
			kind, _, _ := strings.Cut(body[1], ";")
			calls = append(calls, c.vary("with a body of "+kind, func(v *call) {
				v.raw = &body[0]
				v.set(scenario.Key{In: scenario.Header, Name: "Content-Type"}, body[1])
			}))
		}
	}
	return calls
}
