package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// A source is a value by which a request can name something that exists.
type source struct {
	noun, name string // bare
	value      string // a text, or a {{name}}
	maker      *call  // nil for a row, and for what a login makes
	owner      string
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
	name = bare(name)
	score := func(s source) (n int) {
		if name == s.name || name == s.noun+s.name {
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
		return score(s) >= 4 && (s.owner == owner || s.owner == "" && owner == firstUser) && !w.needs(s, r)
	})
	slices.SortStableFunc(things, func(a, b source) int { return 100*(score(b)-score(a)) + len(a.noun) - len(b.noun) })
	return things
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
		name := noun + title(l.name)
		for other := w.makers[name]; other != nil && other.route != r; other = w.makers[name] {
			name += "2"
		}
		w.makers[name], maker.keeps = maker, append(maker.keeps, scenario.Keep{Name: name, Kind: scenario.Field, Key: l.path})
		w.sources = append(w.sources, source{noun, strings.TrimPrefix(bare(l.name), noun), "{{" + name + "}}", maker, maker.as})
	}
	for _, l := range leavesIn([]byte(maker.step().Body)) {
		if text, isText := l.value.(string); isText && !placeholder.MatchString(text) {
			w.sources = append(w.sources, source{noun, singular(strings.TrimSuffix(l.name, "List")), text, maker, maker.as})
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
