package maven

import (
	"slices"
	"strings"
)

// platform stands for the machine of the build. It is fixed, so that a commit has the same graph on every worker.
var platform = properties{"java.version": "21", "java.specification.version": "21", "os.name": "Linux", "os.arch": "amd64"}

type profile struct {
	ID string `xml:"id"`
	contents
	Activation struct {
		ByDefault string `xml:"activeByDefault"`
		JDK       string `xml:"jdk"`
		OS        string `xml:"os>name"`
		Family    string `xml:"os>family"`
		Arch      string `xml:"os>arch"`
		Property  string `xml:"property>name"`
		Value     string `xml:"property>value"`
		Exists    string `xml:"file>exists"`
		Missing   string `xml:"file>missing"`
	} `xml:"activation"`
}

// A build is what decides which profiles are active.
type build struct {
	options
	exists func(file string) bool // nil for a published POM, which has no folder
}

// split applies Maven's rule that a default profile gives way to any other of the same file.
func (b build) split(profiles []profile) (active, inactive []profile) {
	chosen := func(p profile) bool {
		if on, named := b.profiles[p.ID]; named {
			return on
		}
		return b.meets(p)
	}
	anyChosen := slices.ContainsFunc(profiles, chosen)
	for _, p := range profiles {
		if _, named := b.profiles[p.ID]; chosen(p) || !anyChosen && !named && isTrue(p.Activation.ByDefault) {
			active = append(active, p)
		} else {
			inactive = append(inactive, p)
		}
	}
	return active, inactive
}

// meets is true if a profile has conditions and all of them hold.
func (b build) meets(p profile) bool {
	a := p.Activation
	var results []bool
	check := func(condition string, holds func(string) bool) {
		if positive, negated := strings.CutPrefix(condition, "!"); condition != "" {
			results = append(results, holds(positive) != negated)
		}
	}
	is := func(values ...string) func(string) bool {
		return func(want string) bool { return slices.Contains(values, strings.ToLower(want)) }
	}
	check(a.JDK, func(want string) bool {
		return want == platform["java.version"] || isRange(want) && inRange(want, platform["java.version"])
	})
	check(a.OS, is("linux"))
	check(a.Family, is("unix", "linux"))
	check(a.Arch, is(platform["os.arch"]))
	if value, _ := (layers{b.properties, platform}).value(strings.TrimPrefix(a.Property, "!")); a.Value == "" {
		check(a.Property, func(string) bool { return value != "" })
	} else {
		check(a.Value, func(want string) bool { return value == want })
	}
	check(a.Exists, func(file string) bool { return b.exists != nil && b.exists(file) })
	check(a.Missing, func(file string) bool { return b.exists != nil && !b.exists(file) })
	return len(results) > 0 && !slices.Contains(results, false)
}

func isTrue(value string) bool { return strings.EqualFold(value, "true") }
