package search

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// plainer returns inputs that are one step easier to read, the easiest first.
func (r *reader) plainer(in input) []input {
	candidates := slices.Concat(neighbours(r.params, in.args), r.respelt(r.params, in.args))
	if len(r.real) > 0 {
		candidates = append(candidates, toward(r.params, in.args, r.nearestReal(in.args))...)
	}
	return spread(r.easier(in, candidates), simplificationsTried)
}

// easier returns those candidates that are easier to read than an input, the easiest first.
func (r *reader) easier(in input, candidates []value.Value) (easier []input) {
	for _, args := range candidates {
		if e := r.effortOf(args); e.compare(in.effort) < 0 {
			easier = append(easier, input{args: args, shape: in.shape, effort: e})
		}
	}
	slices.SortFunc(easier, byEffort)
	return slices.CompactFunc(easier, func(a, b input) bool { return a.key == b.key })
}

// toward returns v with one part as goal has it, for each part.
func toward(t *value.Type, v, goal value.Value) []value.Value {
	found := []value.Value{goal}
	if t.Kind == value.Choice && v.Text != goal.Text {
		return found
	}
	for i := range min(len(v.Items), len(goal.Items)) {
		for _, item := range toward(t.Item(v, i), v.Items[i], goal.Items[i]) {
			found = append(found, withItem(t, v, i, item))
		}
	}
	return found
}

// respelt returns v with one of its parts replaced by a likely value, or with one text made more like a known one.
func (r *reader) respelt(t *value.Type, v value.Value) []value.Value {
	found := slices.Clone(r.likely.Alternatives(t))
	if t.Textual() && r.ofText(string(v.Text)) > 0 {
		for _, text := range slices.Concat(r.likeKnown(string(v.Text)), r.inKnownForm(string(v.Text))) {
			found = append(found, value.Of(text))
		}
	}
	for i, item := range v.Items {
		for _, other := range r.respelt(t.Item(v, i), item) {
			found = append(found, withItem(t, v, i, other))
		}
	}
	return found
}

// Texts of one length, from this one up, are taken to share a form, as UUIDs and timestamps do.
const shortestForm = 10

// inKnownForm gives the nearest known text of the same length, with one character at a time as text has it, and the reverse.
func (r *reader) inKnownForm(text string) (found []string) {
	alike := slices.DeleteFunc(slices.Clone(r.texts), func(known string) bool { return len(known) != len(text) || len(text) < shortestForm })
	if len(alike) == 0 {
		return nil
	}
	known := slices.MinFunc(alike, func(a, b string) int { return len(mismatches(text, a)) - len(mismatches(text, b)) })
	for _, i := range mismatches(text, known) {
		found = append(found, known[:i]+text[i:i+1]+known[i+1:], text[:i]+known[i:i+1]+text[i+1:])
	}
	return append(found, known)
}

// mismatches returns the places at which two texts of one length differ.
func mismatches(a, b string) (places []int) {
	for i := range len(a) {
		if a[i] != b[i] {
			places = append(places, i)
		}
	}
	return places
}

// likeKnown gives the nearest known texts, each also with the start or the end of text, where what matters mostly lies.
func (r *reader) likeKnown(text string) []string {
	const nearest, longestCompared = 4, 80
	distances, known := map[string]int{}, slices.Clone(r.texts)
	for _, other := range known {
		distances[other] = r.judged[other] + levenshtein.Distance(text[:min(len(text), longestCompared)], other, nil)
	}
	slices.SortStableFunc(known, func(a, b string) int { return distances[a] - distances[b] })
	lettersOnly := strings.Map(func(c rune) rune { return map[bool]rune{true: c, false: -1}[unicode.IsLetter(c)] }, text)
	found, characters := []string{strings.ToLower(text), lettersOnly}, strings.Split(text, "")
	for _, other := range known[:min(len(known), nearest)] {
		found = append(found, other)
		for n := 1; n <= min(len(characters), 2); n++ {
			found = append(found, strings.Join(characters[:n], "")+other, other+strings.Join(characters[len(characters)-n:], ""))
		}
	}
	return found
}
