package explore

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

const mostExamples = 4

// examples are a request with the paths, and with the values of the bodies, that the repository's own tests have for its route.
func (e *explorer) examples(c *call) (calls []*call) {
	for _, path := range those(e.app.Examples, func(path string) bool { return c.note == "" && c.route.matches(path) }) {
		calls = append(calls, c.vary("as in the repository's tests", func(v *call) { v.examplePath, v.owner = path, "" }))
	}
	return append(calls, e.withExampleValues(c)...)
}

// Our own users have other secrets than those of the tests.
var loginSecret = regexp.MustCompile(passwordName.String() + `|secret|token|apikey`)

// withExampleValues takes the bodies that have the most of a request's fields, and no other.
// A field that a body lacks keeps its made-up value.
func (e *explorer) withExampleValues(c *call) (calls []*call) {
	if c.note != "" || c.shape == nil || c.raw != nil || c.method == scenario.Call {
		return nil
	}
	var found []map[string]string
	for _, body := range e.app.ExampleBodies {
		fields := map[string]string{}
		isSecret := func(secret string) bool { return strings.Contains(body, secret) }
		known := func(other map[string]string) bool { return maps.Equal(fields, other) }
		if fitBody(c.shape, "", []byte(body), fields) && len(fields) > 0 && !slices.ContainsFunc(e.app.Secrets(), isSecret) && !slices.ContainsFunc(found, known) {
			found = append(found, fields)
		}
	}
	slices.SortStableFunc(found, func(a, b map[string]string) int { return len(b) - len(a) })
	for _, fields := range atMost(mostExamples, found) {
		calls = append(calls, c.vary("with real values", func(v *call) { maps.Copy(v.fields, fields) }))
	}
	return calls
}

// fitBody adds a body's values to fields, by their paths. It reports whether the shape has a place for each.
func fitBody(shape *scenario.Shape, path string, body json.RawMessage, fields map[string]string) bool {
	var object map[string]json.RawMessage
	if isObject := json.Unmarshal(body, &object) == nil && object != nil; shape.Kind != scenario.Object || !isObject {
		if !loginSecret.MatchString(bare(shape.Name)) && !passingText.Match(body) {
			fields[path] = jsonOf(body)
		}
		return path != "" && shape.Kind != scenario.Object && !isObject && !placeholder.Match(body)
	}
	for key, value := range object {
		i := slices.IndexFunc(shape.Parts, func(part *scenario.Shape) bool { return part.Name == key })
		if i < 0 || !fitBody(shape.Parts[i], joinPath(path, key), value, fields) {
			return false
		}
	}
	return true
}
