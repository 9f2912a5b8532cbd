// Package versions orders the versions of packages by the rules of their ecosystems, and reads ranges of them.
package versions

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"deps.dev/util/semver"
)

// By the names that OSV gives. Any other ecosystem is taken to use semantic versions.
var systems = map[string]semver.System{
	"Go": semver.Go, "npm": semver.NPM, "PyPI": semver.PyPI, "Maven": semver.Maven, "crates.io": semver.Cargo,
	"RubyGems": semver.RubyGems, "NuGet": semver.NuGet, "Packagist": semver.Composer,
}

func parse(ecosystem, version string) (*semver.Version, error) {
	if version = strings.TrimPrefix(version, "v"); ecosystem == "Go" {
		version = "v" + strings.TrimPrefix(version, "go")
	}
	return systems[ecosystem].Parse(version)
}

// Compare is false if either is no version in the ecosystem.
func Compare(ecosystem, a, b string) (order int, compared bool) {
	x, errX := parse(ecosystem, a)
	y, errY := parse(ecosystem, b)
	if errX != nil || errY != nil {
		return 0, false
	}
	return x.Compare(y), true
}

// Order sorts versions from the oldest. What is no version comes first.
func Order(ecosystem, a, b string) int {
	rank := func(version string) int {
		_, err := parse(ecosystem, version)
		return map[bool]int{true: 1}[err == nil]
	}
	order, _ := Compare(ecosystem, a, b)
	return cmp.Or(rank(a)-rank(b), order, strings.Compare(a, b))
}

// A Range is conditions that must all hold. The empty one has every version.
type Range []condition

type condition struct{ operator, version string }

var conditionText = regexp.MustCompile(`^(<=|>=|!=|==|<|>|=)?\s*((?:v|go)?\d[\w.+!-]*?)(\.[x*])?(?:[\s,]+|$)`)

// ParseRange reads such as "<1.2.3", ">=1.0, <2.0", "1.2.3" and "1.2.x".
func ParseRange(text string) (r Range, _ error) {
	for rest := strings.TrimSpace(text); rest != ""; {
		match := conditionText.FindStringSubmatch(rest)
		if match == nil || match[3] != "" && strings.Trim(match[1], "=") != "" {
			return nil, fmt.Errorf("%q is not a range of versions; write one such as <1.2.3, >=1.0,<2.0, 1.2.x or 1.2.3", text)
		}
		c := condition{cmp.Or(map[string]string{"==": "="}[match[1]], match[1], "="), match[2]}
		if match[3] != "" {
			c.operator = "starts with"
		}
		r, rest = append(r, c), rest[len(match[0]):]
	}
	return r, nil
}

// Has is true, and not certain, for a version that cannot be compared with the range.
func (r Range) Has(ecosystem, version string) (has, certain bool) {
	certain = true
	for _, c := range r {
		order, compared := Compare(ecosystem, version, c.version)
		holds := map[string]bool{"<": order < 0, "<=": order <= 0, "=": order == 0, "!=": order != 0, ">=": order >= 0, ">": order > 0}[c.operator]
		if c.operator == "starts with" {
			holds, compared = strings.HasPrefix(strings.TrimPrefix(version, "v")+".", strings.TrimPrefix(c.version, "v")+"."), true
		}
		if certain = certain && compared; compared && !holds {
			return false, true
		}
	}
	return true, certain
}
