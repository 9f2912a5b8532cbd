package naming

import (
	"regexp"
	"slices"
	"strings"
)

var (
	token      = regexp.MustCompile("`[^`]*`|" + `b?"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|is not\b|not in\b|[\w.]+|[<>=!]=|&&|\|\||<<|>>|\*\*|\S`)
	identifier = regexp.MustCompile(`^[A-Za-z_][\w.]*$`)
	asksWhat   = regexp.MustCompile(`^(?:Is|is_?)(\w+)$`)
)

// A relation is how a comparison reads when it holds, and when it does not.
type relation struct{ holds, fails string }

func (r relation) words(holds bool) string {
	return map[bool]string{true: r.holds, false: r.fails}[holds]
}

var (
	equal     = relation{"is", "is not"}
	unequal   = relation{"is not", "is"}
	relations = map[string]relation{
		"==": equal, "is": equal, "!=": unequal, "is not": unequal,
		"<": {"is under", "is at least"}, "<=": {"is at most", "is over"},
		">": {"is over", "is at most"}, ">=": {"is at least", "is under"},
		"in": {"is in", "is not in"}, "not in": {"is not in", "is in"},
	}
	starts, ends = relation{"starts with", "does not start with"}, relation{"ends with", "does not end with"}
	// asking are the first words of flags such as isGuest and has_comma.
	asking = map[string]relation{"is": equal, "has": {"has", "has no"}}
	// predicates are functions and methods that relate two values.
	predicates = map[string]relation{
		"HasPrefix": starts, "startswith": starts, "HasSuffix": ends, "endswith": ends,
		"Contains": {"contains", "lacks"}, "EqualFold": equal, "Equal": equal, "isinstance": {"is of type", "is not of type"},
		"After": {"is after", "is not after"}, "Before": {"is before", "is not before"},
	}
)

// Condition puts a branch's condition into words, such as "total is at least 5000". It reads the expressions that Go
// and Python share, and gives nothing for one that would not read as a sentence.
func Condition(source string, holds bool) string {
	return clause(token.FindAllString(source, -1), holds)
}

// Boundary says when the two sides of a condition's only ordering are equal, such as "total is exactly 5000".
func Boundary(source string) string {
	var found []string
	for _, either := range split(token.FindAllString(source, -1), "||", "or") {
		for _, both := range split(unwrapped(either), "&&", "and") {
			if sides := split(unwrapped(both), "<", "<=", ">", ">="); len(sides) == 2 {
				found = append(found, sentence(term(sides[0]), "is exactly", term(sides[1])))
			}
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

// sentence is empty if one of its parts is.
func sentence(parts ...string) string {
	if slices.Contains(parts, "") {
		return ""
	}
	return strings.Join(parts, " ")
}

func clause(tokens []string, holds bool) string {
	if tokens = unwrapped(tokens); len(tokens) == 0 {
		return ""
	}
	for i, operators := range [][]string{{"||", "or"}, {"&&", "and"}} {
		if parts := split(tokens, operators...); len(parts) > 1 {
			words := []string{clause(parts[0], holds)}
			for _, part := range parts[1:] {
				words = append(words, map[bool]string{true: "or", false: "and"}[holds == (i == 0)], clause(part, holds))
			}
			return sentence(words...)
		}
	}
	if tokens[0] == "!" || tokens[0] == "not" {
		return clause(tokens[1:], !holds)
	}
	for _, operator := range tokens {
		if sides := split(tokens, operator); len(sides) == 2 && relations[operator] != (relation{}) {
			return comparison(sides[0], operator, sides[1], holds)
		}
	}
	return predicate(tokens, holds)
}

func comparison(left []string, operator string, right []string, holds bool) string {
	r, other := relations[operator], term(right)
	if name, args := call(left); name == "len" && len(args) == 1 && other == "0" && slices.Contains([]string{"==", "!=", ">"}, operator) {
		return sentence(term(args[0]), equal.words(holds == (operator == "==")), "empty")
	}
	if other == "''" {
		other = "empty"
	} else if other == term(left) { // as in a.size == b.size
		return ""
	}
	return sentence(term(left), r.words(holds), other)
}

func predicate(tokens []string, holds bool) string {
	name, args := call(tokens)
	if verb, rest, _ := strings.Cut(term(tokens), " "); name == "" && rest != "" && asking[verb] != (relation{}) {
		return sentence("it", asking[verb].words(holds), rest)
	} else if name == "" {
		return sentence(term(tokens), equal.words(holds), map[bool]string{true: "set"}[len(tokens) == 1])
	}
	owner, method := "", name
	if i := strings.LastIndex(name, "."); i >= 0 {
		owner, method = name[:i], name[i+1:]
	}
	r, relates := predicates[method]
	if wanted := map[bool]int{true: 2, false: 1}[relates]; len(args) < wanted {
		args = slices.Insert(args, 0, []string{owner})
	}
	switch what := asksWhat.FindStringSubmatch(method); {
	case relates && len(args) == 2:
		return sentence(term(args[0]), r.words(holds), term(args[1]))
	case what != nil && !relates:
		return sentence(term(args[0]), equal.words(holds), spaced(what[1]))
	}
	return ""
}

func term(tokens []string) string {
	name, args := call(tokens)
	switch {
	case name == "len" && len(args) == 1:
		return sentence("the length of", term(args[0]))
	case name != "" && len(args) == 0:
		return spaced(name)
	case len(tokens) == 2 && tokens[0] == "-":
		return "-" + tokens[1]
	case len(tokens) != 1:
		return ""
	case identifier.MatchString(tokens[0]):
		return spaced(tokens[0])
	}
	return singleQuoted(tokens[0])
}

// spaced makes "free from" of shop.freeFrom.
func spaced(name string) string {
	if name = name[strings.LastIndex(name, ".")+1:]; name == "None" || name == "NaN" {
		return name
	}
	return Words(name)
}

// call gives no name for what is not one call of a named function.
func call(tokens []string) (name string, args [][]string) {
	if len(tokens) < 3 || !identifier.MatchString(tokens[0]) || !isWrapped(tokens[1:]) {
		return "", nil
	} else if len(tokens) == 3 {
		return tokens[0], nil
	}
	return tokens[0], split(tokens[2:len(tokens)-1], ",")
}

func isWrapped(tokens []string) bool {
	depth := 0
	return len(tokens) > 1 && tokens[0] == "(" && slices.IndexFunc(tokens, func(t string) bool {
		depth += nesting[t]
		return depth == 0
	}) == len(tokens)-1
}

func unwrapped(tokens []string) []string {
	for isWrapped(tokens) {
		tokens = tokens[1 : len(tokens)-1]
	}
	return tokens
}

var nesting = map[string]int{"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

// split cuts at the operators that lie in no brackets.
func split(tokens []string, operators ...string) (parts [][]string) {
	depth, start := 0, 0
	for i, t := range tokens {
		if depth += nesting[t]; depth == 0 && slices.Contains(operators, t) {
			parts, start = append(parts, tokens[start:i]), i+1
		}
	}
	return append(parts, tokens[start:])
}
