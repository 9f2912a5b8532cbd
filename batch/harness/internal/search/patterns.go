package search

import (
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// withMatches adds, for each text that is a regular expression, a few plain ones that it matches.
func withMatches(texts []value.Value) []value.Value {
	const variants = 3
	all := slices.Clone(texts)
	for _, text := range texts {
		pattern, err := syntax.Parse(string(text.Text), syntax.Perl)
		if err != nil || !strings.ContainsAny(string(text.Text), `[(\$`) || len(text.Text) < len("[a-z]") {
			continue
		}
		for variant := range variants {
			match := value.Of(matchOf(pattern, variant))
			if !slices.ContainsFunc(all, func(known value.Value) bool { return known.Text == match.Text }) {
				all = append(all, match)
			}
		}
	}
	return all
}

// matchOf takes the same turn wherever the pattern has a choice.
func matchOf(pattern *syntax.Regexp, variant int) string {
	switch pattern.Op {
	case syntax.OpLiteral:
		if pattern.Flags&syntax.FoldCase != 0 {
			return strings.ToLower(string(pattern.Rune))
		}
		return string(pattern.Rune)
	case syntax.OpCharClass:
		return memberOf(pattern.Rune, variant)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpAlternate:
		return matchOf(pattern.Sub[variant%len(pattern.Sub)], variant)
	case syntax.OpQuest, syntax.OpStar:
		return strings.Repeat(matchOf(pattern.Sub[0], variant), 1-variant%2)
	case syntax.OpRepeat:
		return strings.Repeat(matchOf(pattern.Sub[0], variant), min(max(pattern.Min, 1), longestList))
	}
	var text strings.Builder
	for _, part := range pattern.Sub {
		text.WriteString(matchOf(part, variant))
	}
	return text.String()
}

// memberOf takes a class as pairs of first and last characters.
func memberOf(class []rune, variant int) string {
	var members []string
	for _, c := range "etaoinsrlcdhumbfgpvwxyzkjq1234567890ETAOINS -_.,/:" {
		for pair := range slices.Chunk(class, 2) {
			if pair[0] <= c && c <= pair[1] {
				members = append(members, string(c))
			}
		}
	}
	if len(members) == 0 {
		return string(class[:min(len(class), 1)])
	}
	return members[variant%len(members)]
}
