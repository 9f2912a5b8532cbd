package sealed

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

const helperPackage = "fleetproof_helper"

const helperHeading = `"""This helper starts the application for a test, and sends it requests.

fleetproof wrote it. It imports only the standard library and your framework.
"""

`

var (
	importStatement = regexp.MustCompile(`(?m)^(?:import (\S+)|from (\S+) import (?:\(([^)]*)\)|(.*)))(.*)\n`)
	framework       = regexp.MustCompile(`^(flask|django|sqlalchemy)\b`)
)

// Helper joins the parts of fleetproof_helper that every service needs, and those for some frameworks.
func Helper(frameworks ...string) string {
	parts, body := []string{"outcomes", "guard", "isolation", "service"}, ""
	for _, name := range frameworks {
		parts = append(parts, "with_"+name)
	}
	plain, from := map[string]bool{}, map[string][]string{}
	for _, part := range parts {
		content, _ := sources.ReadFile(helperPackage + "/" + part + ".py") // it is embedded
		_, code, _ := strings.Cut(string(content), "\"\"\"\n")
		for _, found := range importStatement.FindAllStringSubmatch(code, -1) {
			if found[1] != "" {
				plain[found[1]+found[5]] = true
			} else if !strings.HasPrefix(found[2], helperPackage) {
				from[found[2]] = append(from[found[2]], strings.Fields(strings.ReplaceAll(found[3]+found[4], ",", " "))...)
			}
		}
		body += "\n\n" + strings.TrimLeft(importStatement.ReplaceAllString(code, ""), "\n")
	}
	groups := map[bool]string{}
	for _, module := range slices.Sorted(maps.Keys(plain)) {
		groups[framework.MatchString(module)] += "import " + module + "\n"
	}
	for _, module := range slices.Sorted(maps.Keys(from)) {
		names := slices.Compact(slices.Sorted(slices.Values(from[module])))
		groups[framework.MatchString(module)] += "from " + module + " import " + strings.Join(names, ", ") + "\n"
	}
	return helperHeading + strings.TrimSpace(groups[false]+"\n"+groups[true]) + "\n" + body
}
