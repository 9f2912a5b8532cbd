// Package pep reads the standard notations of Python's packaging: requirements, version specifiers and markers.
package pep

import (
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// A Requirement is as in PEP 508. Names are canonical.
type Requirement struct {
	Name              string
	Extras            []string
	Specifier, Marker string
	URL               string
}

const clause = `(?:===|[=!~<>]=|[<>])\s*[\w.*+!-]+`

var (
	requirement = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[([\w.,\s-]*)\])?\s*(?:@\s*([^\s;]+)|\(?\s*((?:` + clause + `\s*,?\s*)*)\)?)\s*(?:;(.*))?$`)
	name        = regexp.MustCompile(`[\w.-]+`)
)

// Parse reports false for text that is no requirement.
func Parse(text string) (Requirement, bool) {
	match := requirement.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return Requirement{}, false
	}
	specifier := strings.TrimSuffix(strings.Join(strings.Fields(match[4]), ""), ",")
	return Requirement{Name: adapter.Canonical(match[1]), Extras: Names(match[2]), URL: match[3], Specifier: specifier, Marker: strings.TrimSpace(match[5])}, true
}

// Names returns the canonical names in some texts.
func Names(texts ...string) (names []string) {
	for _, found := range name.FindAllString(strings.Join(texts, ","), -1) {
		names = append(names, adapter.Canonical(found))
	}
	return names
}

// String is what pip is asked for. It has no URL, which pip would build, and of Poetry's alternatives only the last.
func (r Requirement) String() string {
	text := r.Name
	if len(r.Extras) > 0 {
		text += "[" + strings.Join(r.Extras, ",") + "]"
	}
	return text + r.Specifier[strings.LastIndex(r.Specifier, "|")+1:]
}

var pin = regexp.MustCompile(`^(?:[^|]*,)?===?v?(\d[\w.+!-]*)(?:,[^|]*)?$`)

// Pin is the one version that it allows, or empty.
func (r Requirement) Pin() string {
	if match := pin.FindStringSubmatch(r.Specifier); match != nil {
		return match[1]
	}
	return ""
}
