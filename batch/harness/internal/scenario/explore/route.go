package explore

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// A route is one of the application's, with what its requests have shown.
type route struct {
	scenario.Route
	literals []string // around its params
	params   []param
	noun     string // the last word of its path, in the singular

	tried []*tried
	plain *tried // the request that stands for it: one that succeeds, if any does
	// byNobody and byOther are the plain request without a login and by the second user, if it has one and an owner.
	byNobody, byOther *tried
	withoutCSRF       *tried
	hits              map[int]bool
	clues             []*scenario.Clue
	slow              int  // how many of its requests were
	astray            bool // another route has answered one of them
	erratic           bool // random numbers decide its status
	writes            bool // its reads change something
	stateless         bool // its writes change nothing that a read shows
}

type param struct{ name, pattern, noun string }

// Each notation has a name, and may have a pattern: {id:[0-9]+}, {rest...}, <id:\d+>, :id and *rest.
var paramNotation = regexp.MustCompile(`\{\$\}|…|\{(\w+)(?:\.\.\.|:((?:[^{}]|\{[^}]*\})*))?\}|<(\w+)(?::([^>]*))?>|[:*](\w+)\??|\*`)

func newRoute(described scenario.Route) *route {
	r := &route{Route: described, hits: map[int]bool{}, literals: []string{""}}
	if r.Clue != nil {
		r.clues = append(r.clues, r.Clue)
	}
	from, path := 0, cmp.Or(r.Template, r.Path)
	for _, at := range paramNotation.FindAllStringSubmatchIndex(path, -1) {
		group := func(i int) string { return path[max(at[2*i], 0):max(at[2*i+1], 0)] }
		r.addLiteral(path[from:at[0]])
		if from = at[1]; group(0) != "{$}" && group(0) != "…" {
			r.params = append(r.params, param{cmp.Or(group(1), group(3), group(5), "path"), group(2) + group(4), r.noun})
			r.literals = append(r.literals, "")
		}
	}
	r.addLiteral(path[from:])
	return r
}

func (r *route) addLiteral(text string) {
	r.literals[len(r.literals)-1] += text
	if words := strings.FieldsFunc(text, func(c rune) bool { return c == '/' }); len(words) > 0 {
		r.noun = singular(words[len(words)-1])
	}
}

var notLetters, hissing = regexp.MustCompile(`[^a-z0-9]+`), regexp.MustCompile(`(sh|tch|nch|ss|x)es$`)

// bare is the same for userId, user_id and User-ID.
func bare(name string) string { return notLetters.ReplaceAllString(strings.ToLower(name), "") }

func singular(noun string) string {
	if stem, found := strings.CutSuffix(bare(noun), "ies"); found {
		return stem + "y"
	}
	if hissing.MatchString(bare(noun)) {
		return strings.TrimSuffix(bare(noun), "es")
	}
	return strings.TrimSuffix(bare(noun), "s")
}

func (r *route) path(params []string) string {
	path := r.literals[0]
	for i, value := range params {
		path += value + r.literals[i+1]
	}
	// A pattern may start with a host.
	return "/" + path[strings.Index(path, "/")+1:]
}

// template is the same for routes that differ only in method and in the names of their params.
func (r *route) template() string { return strings.TrimSuffix(strings.Join(r.literals, "*"), "/") }

func (r *route) matches(path string) bool {
	var quoted []string
	for _, literal := range r.literals {
		quoted = append(quoted, regexp.QuoteMeta(literal))
	}
	matches, _ := regexp.MatchString("^"+strings.Join(quoted, "[^/?]+")+`(\?|$)`, path)
	return matches
}

func (r *route) methods() []string {
	if r.Method == runs.AnyMethod {
		return []string{http.MethodGet, http.MethodPost}
	}
	return []string{r.Method}
}

// changesItsParam reports whether it replaces or deletes the very thing that its path names.
func (r *route) changesItsParam() bool {
	changes := slices.Contains([]string{http.MethodPut, http.MethodPatch, http.MethodDelete}, r.Method)
	return changes && strings.HasSuffix(r.template(), "*") || r.Method == http.MethodPost && changingPage.MatchString(r.template())
}

// A page's form can only post.
var changingPage = regexp.MustCompile(`\*/(update|edit|delete|remove)$|/(update|edit|delete|remove)/\*$`)

// input is nil if the type of a parameter or a key is not known.
func (r *route) input(name string) *scenario.Shape {
	for _, clue := range r.clues {
		if i := slices.IndexFunc(clue.Inputs, func(input *scenario.Shape) bool { return input.Name == name }); i >= 0 {
			return clue.Inputs[i]
		}
	}
	return nil
}

// plainValue is a likely value for a parameter or a key.
func (r *route) plainValue(ed edition, name, pattern string) string {
	if input := r.input(name); input != nil && (input.Kind != scenario.String || input.Format != "" || len(input.OneOf) > 0) {
		return unquoted(ed.json(input, false))
	}
	return ed.plain(name, pattern)
}

func (r *route) succeeds() bool { return r.plain != nil && r.plain.succeeded() }

func (r *route) handles(m Mutant) bool {
	return m.File == r.HandlerFile && r.First <= m.Line && m.Line <= r.Last
}

func (r *route) registeredBy(m Mutant) bool { return m.File == r.File && m.Line == r.Line }

func (r *route) shapes() (shapes []*scenario.Shape) {
	for _, clue := range r.clues {
		shapes = append(shapes, clue.Bodies...)
	}
	// One that takes any object says less than what the code reads from it.
	slices.SortStableFunc(shapes, func(a, b *scenario.Shape) int { return min(len(b.Parts), 1) - min(len(a.Parts), 1) })
	if shapes = distinct(shapes); r.Template != "" {
		shapes = append(wrapped(shapes), shapes...)
	}
	return shapes
}

// wrapped joins a body of which the code reads a single key, as in data["user"], with the serializer that it uses.
func wrapped(shapes []*scenario.Shape) []*scenario.Shape {
	for _, outer := range those(shapes, func(s *scenario.Shape) bool { return len(s.Parts) == 1 && !s.Form }) {
		key := outer.Parts[0]
		for _, inner := range those(shapes, func(s *scenario.Shape) bool { return s != outer && len(s.Parts) > 0 && !s.Form }) {
			if slices.ContainsFunc(inner.Parts, func(part *scenario.Shape) bool { return part.Name == key.Name }) {
				continue
			} else if len(key.Parts) > 0 {
				return []*scenario.Shape{outer}
			}
			named := *inner
			named.Name = key.Name
			return []*scenario.Shape{{Kind: scenario.Object, Parts: []*scenario.Shape{&named}}}
		}
	}
	return nil
}

func (r *route) keys(in string) (keys []scenario.Key) {
	for _, clue := range r.clues {
		keys = append(keys, those(clue.Keys, func(key scenario.Key) bool { return key.In == in })...)
	}
	return distinct(keys)
}

func (r *route) readsBody() bool {
	return slices.ContainsFunc(r.clues, func(clue *scenario.Clue) bool { return clue.RawBody })
}
