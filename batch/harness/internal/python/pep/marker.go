package pep

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// An Environment has the values of markers' variables.
type Environment map[string]string

// Linux is the sandbox with a version of CPython.
func Linux(python string) Environment { return environment(python, "linux", "Linux", "posix") }

func environment(python, platform, system, os string) Environment {
	parts := append(numbers(python), 0)
	return Environment{
		"python_full_version": python, "implementation_version": python, "python_version": fmt.Sprintf("%d.%d", parts[0], parts[1]),
		"sys_platform": platform, "platform_system": system, "os_name": os, "implementation_name": "cpython", "platform_python_implementation": "CPython",
		"platform_machine": cmp.Or(map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH], runtime.GOARCH),
	}
}

// Pythons returns, oldest first, an early and a late release of each Python 3 that all specifiers allow, and any that they name.
func Pythons(specifiers ...string) []string {
	const lastMinor, latePatch = 30, 99
	var versions []string
	for minor := range lastMinor {
		versions = append(versions, fmt.Sprintf("3.%d.0", minor), fmt.Sprintf("3.%d.%d", minor, latePatch))
	}
	for _, c := range clauses.FindAllStringSubmatch(strings.Join(specifiers, ","), -1) {
		if named := release.FindString(c[2]); strings.Contains(named, ".") {
			versions = append(versions, named)
		}
	}
	slices.SortFunc(versions, Compare)
	return slices.DeleteFunc(versions, func(version string) bool { return !AllAllow(specifiers, version) })
}

// AllAllow reports whether each specifier admits a version.
func AllAllow(specifiers []string, version string) bool {
	return !slices.ContainsFunc(specifiers, func(specifier string) bool { return !Allows(specifier, version) })
}

// Possible reports whether a marker holds on Linux, macOS or Windows with any Python that the specifiers allow.
func Possible(marker string, pythons ...string) bool {
	if !strings.Contains(marker, "python_version") && !strings.Contains(marker, "python_full_version") {
		return true
	}
	return slices.ContainsFunc(Pythons(pythons...), func(python string) bool {
		return Linux(python).Holds(marker) || environment(python, "darwin", "Darwin", "posix").Holds(marker) || environment(python, "win32", "Windows", "nt").Holds(marker)
	})
}

// Both joins two markers, of which either may be empty.
func Both(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return "(" + a + ") and (" + b + ")"
}

// ForPython is a marker that holds for the Pythons of a specifier.
func ForPython(specifier string) string {
	var alternatives []string
	for alternative := range strings.SplitSeq(specifier, "|") {
		marker := ""
		for _, c := range clauses.FindAllStringSubmatch(alternative, -1) {
			variable := map[bool]string{false: "python_version", true: "python_full_version"}[len(numbers(c[2])) > 2]
			marker = Both(marker, fmt.Sprintf("%s %s '%s'", variable, c[1], c[2]))
		}
		alternatives = append(alternatives, marker)
	}
	return strings.Join(alternatives, " or ")
}

var selection = regexp.MustCompile(`extra\s*==\s*["']([^"']*)["']|["']([^"']*)["']\s+in\s+(?:extras|dependency_groups)`)

// Selected returns the extras and groups that a marker asks for, and the marker as it is once they are chosen.
func Selected(marker string) (groups []string, chosen string) {
	for _, match := range selection.FindAllStringSubmatch(marker, -1) {
		groups = append(groups, Names(match[1], match[2])...)
	}
	return groups, selection.ReplaceAllString(marker, "'' == ''")
}

var token = regexp.MustCompile(`"[^"]*"|'[^']*'|[()]|[<>=!~]+|not\s+in\b|[\w.]+`)

// Holds evaluates a marker. One that is empty or malformed holds, so that it hides no package.
func (e Environment) Holds(marker string) bool {
	const mostTokens = 1 << 16 // bounds the recursion
	v := &evaluation{Environment: e, tokens: token.FindAllString(marker, mostTokens)}
	return v.or() || v.malformed || len(v.tokens) > 0
}

type evaluation struct {
	Environment
	tokens    []string
	malformed bool
}

func (v *evaluation) accept(word string) bool {
	found := len(v.tokens) > 0 && v.tokens[0] == word
	if found {
		v.tokens = v.tokens[1:]
	}
	return found
}

func (v *evaluation) or() bool {
	result := v.and()
	for v.accept("or") {
		result = v.and() || result
	}
	return result
}

func (v *evaluation) and() bool {
	result := v.comparison()
	for v.accept("and") {
		result = v.comparison() && result
	}
	return result
}

func (v *evaluation) comparison() bool {
	if v.accept("(") {
		result := v.or()
		v.malformed = !v.accept(")") || v.malformed
		return result
	}
	if len(v.tokens) < 3 {
		v.malformed = true
		return true
	}
	left, operator, right := v.value(v.tokens[0]), v.tokens[1], v.value(v.tokens[2])
	v.tokens = v.tokens[3:]
	if strings.HasSuffix(operator, "in") {
		return strings.Contains(right, left) == (operator == "in")
	}
	return compares(left, operator, right)
}

func (v *evaluation) value(word string) string {
	if strings.ContainsAny(word[:1], `"'`) {
		return word[1 : len(word)-1]
	}
	return v.Environment[strings.ReplaceAll(word, ".", "_")]
}
