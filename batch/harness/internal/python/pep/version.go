package pep

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"deps.dev/util/semver"
)

// Compare orders versions as PEP 440 does, and by their text if one is no version.
func Compare(a, b string) int {
	x, errX := semver.PyPI.Parse(a)
	y, errY := semver.PyPI.Parse(b)
	if errX != nil || errY != nil {
		return strings.Compare(a, b)
	}
	return x.Compare(y)
}

var (
	clauses = regexp.MustCompile(`([\^~<>=!]*)\s*v?(\d[\w.*+!-]*)`)
	release = regexp.MustCompile(`^\d+(\.\d+)*`)
)

// Allows reports whether a specifier admits a version. As in Poetry, a bar parts alternatives.
func Allows(specifier, version string) bool {
	return slices.ContainsFunc(strings.Split(strings.ReplaceAll(specifier, "||", "|"), "|"), func(alternative string) bool {
		return !slices.ContainsFunc(clauses.FindAllStringSubmatch(alternative, -1), func(c []string) bool { return !compares(version, c[1], c[2]) })
	})
}

func compares(version, operator, bound string) bool {
	if !strings.Contains(bound, "+") {
		version, _, _ = strings.Cut(version, "+")
	}
	prefix, wild := strings.CutSuffix(bound, ".*")
	order := Compare(version, prefix)
	equal := order == 0 || wild && startsWith(version, numbers(prefix))
	switch operator {
	case "!=":
		return !equal
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "~=":
		parts := numbers(prefix)
		return order >= 0 && startsWith(version, parts[:max(0, len(parts)-1)])
	}
	return equal
}

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(release.FindString(version), ".") {
		n, _ := strconv.Atoi(part) // one that is absent is zero
		parts = append(parts, n)
	}
	return parts
}

func startsWith(version string, prefix []int) bool {
	return slices.Equal(append(numbers(version), make([]int, len(prefix))...)[:len(prefix)], prefix)
}

// FromPoetry rewrites carets, tildes and bare versions as a specifier.
func FromPoetry(constraint string) string {
	var alternatives []string
	for _, alternative := range strings.FieldsFunc(constraint, func(r rune) bool { return r == '|' }) {
		var all []string
		for _, c := range clauses.FindAllStringSubmatch(alternative, -1) {
			switch operator, version := c[1], c[2]; operator {
			case "^", "~":
				all = append(all, ">="+strings.TrimSuffix(version, ".*"), "<"+ceiling(operator, numbers(version)))
			case "", "=":
				all = append(all, "=="+version)
			default:
				all = append(all, operator+version)
			}
		}
		alternatives = append(alternatives, strings.Join(all, ","))
	}
	return strings.Join(alternatives, "|")
}

func ceiling(operator string, parts []int) string {
	raised := slices.IndexFunc(parts, func(n int) bool { return n > 0 })
	if operator == "~" {
		raised = min(1, len(parts)-1)
	} else if raised < 0 {
		raised = len(parts) - 1
	}
	parts[raised]++
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(parts[:raised+1]), "[]"), " ", ".")
}
