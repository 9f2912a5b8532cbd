package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// A source is a value by which a request can name something that exists.
type source struct {
	noun, name string // bare
	value      string // a text, or a {{name}}
	maker      *call  // nil for a row, and for what a login makes
	owner      string
	// account means that it names a user's row, and hollow a row whose JSON is made up, which a route would fill better.
	account, hollow bool
}

func (s source) after() []*call {
	if s.maker == nil {
		return nil
	}
	return []*call{s.maker}
}

func (s source) json(shape *scenario.Shape) string {
	switch shape.Kind {
	case scenario.List:
		return "[" + s.json(shape.Parts[0]) + "]"
	case scenario.String:
		return jsonOf(s.value)
	}
	return s.value
}

func (c *call) naming(param int, thing source) *call {
	return c.vary("", func(v *call) {
		v.params[param], v.after, v.owner = thing.value, append(v.after, thing.after()...), thing.owner
	})
}

var identifying = regexp.MustCompile(`^(id|uu?id|slug|key|hash|sku|name|username|token)$`)

// thingsFor returns what a name may stand for, the likeliest first, among the things of one user or of nobody.
func (w *world) thingsFor(r *route, name, noun, owner string) []source {
	input := r.input(name)
	if name = bare(name); name == "pk" {
		name = "id"
	}
	score := func(s source) (n int) {
		if name == s.name || name == s.noun+s.name || s.account && s.name == "username" && personName.MatchString(name) {
			n += 4
		}
		if noun != "" && (strings.Contains(s.noun, noun) || strings.Contains(noun, s.noun)) {
			n += 3
		}
		if identifying.MatchString(s.name) && (n != 4 || name != "id") {
			n += 2
		}
		return n
	}
	things := those(w.sources, func(s source) bool {
		return score(s) >= 4 && (s.owner == owner || s.owner == "" && owner == firstUser) && !w.needs(s, r) && s.fits(input)
	})
	rank := func(s source) int {
		return -1000*score(s) + map[bool]int{false: 200}[s.noun == noun] + map[bool]int{true: 100}[s.hollow] + len(s.noun)
	}
	slices.SortStableFunc(things, func(a, b source) int { return rank(a) - rank(b) })
	return things
}

// fits is true if the type of an input or of the thing is not known.
func (s source) fits(input *scenario.Shape) bool {
	_, notANumber := strconv.Atoi(s.value)
	return input == nil || placeholder.MatchString(s.value) ||
		(input.Kind != scenario.Integer || notANumber == nil) && (input.Format != "uuid" || strings.HasPrefix(s.value, madeUpUUID))
}

// needs reports whether a thing is made by a route, or from something that is.
func (w *world) needs(s source, r *route) bool {
	return s.maker != nil && slices.ContainsFunc(append(w.setUp(s.maker), s.maker), func(c *call) bool { return c.route == r })
}

// noteSources replaces the things that a route makes by those of its plain request.
func (w *world) noteSources(r *route) {
	w.sources = slices.DeleteFunc(w.sources, func(s source) bool { return s.maker != nil && s.maker.route == r })
	if !r.creates() || r.changesItsParam() || r.plain.edition == changedThing {
		return
	}
	maker, noun := r.plain.call, strings.TrimPrefix(r.noun, "create")
	maker.keeps = nil
	found := identities(r.plain.reply)
	// Below a thing's path, a write without an id of its own only changes that thing, as one that marks it does.
	if len(r.params) > 0 && !slices.ContainsFunc(found, func(l leaf) bool {
		return strings.HasSuffix(bare(l.name), "id") && !strings.Contains(sent(r.plain)+"/", "/"+fmt.Sprint(l.value)+"/")
	}) {
		return
	}
	for _, l := range found {
		// A route such as /generate names what it has made only in its reply.
		if stem, _ := strings.CutSuffix(bare(l.name), "id"); len(found) == 1 && stem != "" && stem != bare(l.name) && !identifying.MatchString(bare(l.name)) {
			noun = stem
		}
		name := noun + title(strings.TrimPrefix(bare(l.name), noun))
		for other := w.makers[name]; other != nil && other.route != r; other = w.makers[name] {
			name += "2"
		}
		w.makers[name], maker.keeps = maker, append(maker.keeps, scenario.Keep{Name: name, Kind: scenario.Field, Key: l.path})
		w.sources = append(w.sources, source{
			noun: noun, name: strings.TrimPrefix(bare(l.name), noun), value: "{{" + name + "}}", maker: maker, owner: maker.as,
		})
	}
	for _, l := range leavesIn([]byte(maker.step().Body)) {
		if text, isText := l.value.(string); isText && !placeholder.MatchString(text) {
			w.sources = append(w.sources, source{
				noun: noun, name: singular(strings.TrimSuffix(l.name, "List")), value: text, maker: maker, owner: maker.as,
			})
		}
	}
}

// sent is a request's path with the values in place of their {{names}}.
func sent(t *tried) string {
	return placeholder.ReplaceAllStringFunc(t.step().Path, func(name string) string { return t.reply.Values[strings.Trim(name, "{}")] })
}

// identities are the outermost fields of a reply that could name what it is about.
func identities(reply scenario.Reply) (found []leaf) {
	for _, l := range leavesIn(reply.Body) {
		name := bare(l.name)
		names := identifying.MatchString(name) || strings.HasSuffix(name, "id")
		outermost := len(found) == 0 || strings.Count(found[0].path, ".") == strings.Count(l.path, ".")
		repeated := slices.ContainsFunc(found, func(other leaf) bool { return other.name == l.name })
		if text := fmt.Sprint(l.value); names && outermost && !repeated && l.value != nil && text != "" && text != "false" {
			found = append(found, l)
		}
	}
	return found
}

func title(name string) string {
	if name = bare(name); name == "id" || name == "" {
		return "ID"
	}
	return strings.ToUpper(name[:1]) + name[1:]
}
