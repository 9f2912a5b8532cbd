package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/naming"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// checked puts the checks of one step into a few words, for the name of its scenario. It speaks only of what they assert.
type checked struct {
	checks []scenario.Check
	route  *route
}

const (
	mostNamedFields   = 2
	longestNamedValue = 32
)

func (c checked) first(kind, key string) (value string, has bool) {
	for _, check := range c.checks {
		if check.Kind == kind && strings.HasPrefix(check.Key, key) {
			return check.Value, true
		}
	}
	return "", false
}

// fact gives the first text of a fact that is a list, such as the templates of a page.
func (c checked) fact(name string) string {
	var texts []string
	value, _ := c.first(scenario.Fact, `["`+name+`"]`)
	if json.Unmarshal([]byte(value), &texts) != nil || len(texts) == 0 || texts[0] == "None" {
		return ""
	}
	return texts[0]
}

// leaves are those of a JSON body that are checked.
func (c checked) leaves() (leaves []leaf) {
	for _, check := range c.checks {
		var value any
		if check.Kind == scenario.JSON {
			leaves = append(leaves, leavesIn([]byte(check.Value))...)
		} else if check.Kind == scenario.Field && json.Unmarshal([]byte(check.Value), &value) == nil {
			leaves = append(leaves, leaf{check.Key, check.Key[strings.LastIndex(check.Key, ".")+1:], value})
		}
	}
	return leaves
}

var messageName = regexp.MustCompile(`^(detail|message|msg|error|errors|reason)$`)

func (c checked) message() string {
	for _, l := range c.leaves() {
		if text, isText := l.value.(string); isText && messageName.MatchString(l.name) && isFixed(text) {
			return text
		}
	}
	return c.fact("messages")
}

func isFixed(text string) bool {
	return text != "" && text != scenario.Any && !strings.Contains(text, "{{")
}

func (c checked) complaint() string {
	body, _ := c.first(scenario.Body, "")
	if text := cmp.Or(c.message(), strings.TrimSpace(body)); isFixed(text) {
		return " (" + naming.Reason(text) + ")"
	}
	return ""
}

var placeInPath = regexp.MustCompile(`^\w+://[^/]*|\{\{\w+\}\}|\?.*`)

func (c checked) destination() string {
	location, has := c.first(scenario.Header, "Location")
	if location = placeInPath.ReplaceAllString(location, ""); !has || !isFixed(location) {
		return ""
	}
	return " to " + cmp.Or(strings.Trim(location, "/"), "the top page")
}

func (c checked) ofResponse() string {
	body, hasBody := c.first(scenario.Body, "")
	text, _ := c.first(scenario.Text, "")
	switch leaves := c.leaves(); {
	case c.fact("templates") != "" && !strings.Contains(c.fact("templates"), "mail"):
		return "renders " + c.fact("templates")
	case len(leaves) == 1 && c.message() != "":
		return "says " + inQuotes(c.message())
	case len(leaves) > 0:
		return c.ofFields(leaves)
	case isFixed(strings.TrimSpace(body)):
		return "returns " + inQuotes(body)
	case isFixed(text):
		return "shows " + inQuotes(text)
	case c.effect() != "":
		return c.effect()
	}
	for _, check := range c.checks {
		switch check.Kind {
		case scenario.Header:
			return "sets " + check.Key
		case scenario.Length:
			return "returns " + check.Value + " bytes"
		}
	}
	return map[bool]string{true: "returns an empty body"}[hasBody && body == ""]
}

func (c checked) effect() string {
	var path []any
	for _, check := range c.checks {
		if check.Kind != scenario.Fact || json.Unmarshal([]byte(check.Key), &path) != nil || len(path) == 0 {
			continue
		} else if path[0] == "mail" && check.Value != "0" && check.Value != "[]" {
			return "sends mail"
		} else if path[0] == "count" && len(path) > 1 {
			return fmt.Sprint("changes ", path[1])
		}
	}
	return ""
}

// ofFields names a list by its length, and anything else by some fields. Their values are told where they are few.
func (c checked) ofFields(leaves []leaf) string {
	if i := slices.IndexFunc(leaves, func(l leaf) bool { return l.name == "#" }); i >= 0 && c.holdsOnlyAList(leaves[i].path) {
		n, thing := fmt.Sprint(leaves[i].value), strings.TrimPrefix(c.route.thing("the"), "the ")
		if leaves[i].path == "#" && c.route.Method == scenario.Call || thing == "it" {
			thing = "item"
		}
		return "lists " + cmp.Or(map[string]string{"0": "no"}[n], n) + " " + thing + map[bool]string{false: "s"}[n == "1"]
	}
	// Values that the test made up say more than zeros and those that merely have to be there.
	rank := func(l leaf) int {
		return map[string]int{scenario.Any: 1, "": 2, "0": 2, "false": 2, "<nil>": 2}[fmt.Sprint(l.value)] + map[string]int{"id": 1}[l.name]
	}
	slices.SortStableFunc(leaves, func(a, b leaf) int { return rank(a) - rank(b) })
	named := map[string]leaf{}
	for _, l := range leaves {
		if name := l.field(); len(named) < mostNamedFields && name != "" {
			named[name] = l
		}
	}
	names := slices.Sorted(maps.Keys(named))
	if len(names) == 0 {
		return "returns " + valueInWords(leaves[0].value)
	} else if l := named[names[0]]; len(leaves) == 1 && l.name != "#" && l.value != scenario.Any {
		return "returns " + names[0] + " " + valueInWords(l.value)
	}
	owner := named[names[0]].owner()
	if owner != named[names[len(names)-1]].owner() || owner == "" {
		return "returns " + strings.Join(names, " and ")
	}
	return "returns " + strings.Join(names, " and ") + " of " + owner
}

// holdsOnlyAList reports whether the path of a list's length is that of the whole body, or of the list that it wraps.
func (c checked) holdsOnlyAList(path string) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(path, "#"), ".")
	return name == "" || c.route.Method != scenario.Call && (slices.Contains([]string{"data", "items", "results"}, name) || singular(name) == c.route.noun)
}

// field is the last name in a leaf's path, and owner the one before it. A place in a list is no name.
func (l leaf) field() string { return l.nameFromEnd(1) }
func (l leaf) owner() string { return l.nameFromEnd(2) }

func (l leaf) nameFromEnd(n int) string {
	names := those(strings.Split(l.path, "."), func(name string) bool { return strings.Trim(name, "0123456789#") != "" })
	if len(names) < n {
		return ""
	}
	return names[len(names)-n]
}

func (c checked) ofCall() string {
	var returned []leaf
	for _, l := range c.leaves() {
		if top, rest, _ := strings.Cut(l.path, "."); top == "raised" && l.value != nil {
			return "raises " + naming.Reason(fmt.Sprint(l.value))
		} else if top == "returned" {
			returned = append(returned, leaf{rest, l.name, l.value})
		}
	}
	if len(returned) == 0 {
		return cmp.Or(c.effect(), "raises nothing")
	} else if len(returned) == 1 && returned[0].path == "" && returned[0].value == nil {
		return cmp.Or(c.effect(), "returns None")
	}
	return c.ofFields(returned)
}

func valueInWords(value any) string {
	switch text, isText := value.(string); {
	case value == nil:
		return "nothing"
	case !isText:
		return jsonOf(value)
	case text == "":
		return "an empty text"
	case !isFixed(text):
		return "a value that is set"
	default:
		return inQuotes(text)
	}
}

// inQuotes gives the first words of a text.
func inQuotes(text string) string {
	words := strings.Fields(strings.ReplaceAll(text, `"`, ""))
	for len(words) > 1 && len(strings.Join(words, " ")) > longestNamedValue {
		words = words[:len(words)-1]
	}
	start := []rune(strings.Join(words, " "))
	return "'" + string(start[:min(len(start), longestNamedValue+len("https://"))]) + "'"
}
