package maven

import (
	"regexp"
	"strings"
)

// options are the parts of a Maven command line that bear on dependencies.
type options struct {
	properties               properties
	profiles                 map[string]bool // false for one that is turned off
	settings, globalSettings string
	offline                  bool
}

var (
	commentLine = regexp.MustCompile(`(?m)^\s*#.*$`)
	option      = regexp.MustCompile(`(?:^|\s)(?:(-D|-P|-s|-gs)\s*|(--define|--activate-profiles|--settings|--global-settings)[=\s]\s*)((?:"[^"]*"|\S)+)`)
	offline     = regexp.MustCompile(`(^|\s)(-o|--offline)(\s|$)`)
)

func parseOptions(line string) options {
	line = commentLine.ReplaceAllString(strings.TrimPrefix(line, "\ufeff"), "")
	o := options{properties: properties{}, profiles: map[string]bool{}, offline: offline.MatchString(line)}
	for _, found := range option.FindAllStringSubmatch(line, -1) {
		switch argument := strings.ReplaceAll(found[3], `"`, ""); found[1] + found[2] {
		case "-D", "--define":
			name, value, hasValue := strings.Cut(argument, "=")
			if o.properties[name] = value; !hasValue {
				o.properties[name] = "true"
			}
		case "-P", "--activate-profiles":
			for id := range strings.SplitSeq(argument, ",") {
				o.profiles[strings.TrimLeft(id, "!-+?")] = strings.TrimLeft(id, "!-") == id
			}
		case "-s", "--settings":
			o.settings = argument
		case "-gs", "--global-settings":
			o.globalSettings = argument
		}
	}
	return o
}
