package lockfile

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// A yarnPackage stands under the descriptors that resolve to it, such as `a@^1, a@^1.2`.
type yarnPackage struct {
	Version      string
	Resolution   string // since Yarn 2
	Dependencies map[string]string
	Optional     map[string]string `yaml:"optionalDependencies"`
}

func readYarn(in input, l *lock) error {
	text := in.text
	if !strings.Contains(text, "\n__metadata:") && !strings.HasPrefix(text, "__metadata:") {
		text = classicAsYAML(text)
	}
	var packages map[string]yarnPackage
	if err := yaml.Unmarshal([]byte(text), &packages); err != nil {
		return err
	}
	if packages == nil && !strings.Contains(text, "yarn lockfile v1") {
		return adapter.Limitation("it lists nothing, and lacks Yarn's header")
	}
	delete(packages, "__metadata")
	l.linked = true
	keys, entries, named := slices.Sorted(maps.Keys(packages)), map[string]*entry{}, map[string][]*entry{}
	for _, key := range keys {
		descriptors := strings.Split(key, ", ")
		entries[key] = packages[key].addTo(l, descriptors[0])
		for _, descriptor := range descriptors {
			name, spec := cutVersion(descriptor)
			l.provided[descriptor], l.provided[name+"@"+strings.TrimPrefix(spec, "npm:")] = entries[key], entries[key]
			l.provided[name] = cmp.Or(l.provided[name], entries[key])
			if !slices.Contains(named[name], entries[key]) {
				named[name] = append(named[name], entries[key])
			}
		}
	}
	for _, key := range keys {
		e, specs := entries[key], map[string]string{}
		maps.Copy(specs, packages[key].Dependencies)
		maps.Copy(specs, packages[key].Optional)
		for _, name := range slices.Sorted(maps.Keys(specs)) {
			// A resolution in package.json replaces the descriptor. Yarn 1 lists no member of a workspace, so none is missed.
			candidates := named[name]
			if exact := l.provided[name+"@"+specs[name]]; exact != nil {
				candidates = []*entry{exact}
			}
			for _, to := range candidates {
				l.require(e, edge{name: name, to: to}, false)
			}
			if _, optional := packages[key].Optional[name]; len(candidates) == 0 && !optional {
				l.dangling = append(l.dangling, name)
			}
			e.guessed = e.guessed || len(candidates) > 1
		}
	}
	return nil
}

func (p yarnPackage) addTo(l *lock, descriptor string) *entry {
	name, spec := cutVersion(cmp.Or(p.Resolution, descriptor))
	if dir, is := strings.CutPrefix(spec, "workspace:"); is {
		project := l.project(dir)
		if dir != "." {
			project.name = name
		}
		return project
	}
	if alias, is := strings.CutPrefix(spec, "npm:"); is && p.Resolution == "" && packageAlias.MatchString(alias) {
		name, spec = cutVersion(alias)
	}
	e := &entry{name: name, version: p.Version, own: isFolder(spec)}
	if !strings.HasPrefix(spec, "npm:") && !strings.HasPrefix(spec, "patch:") {
		e.from = sourceOf(spec)
	}
	return l.list(e)
}

var (
	packageAlias = regexp.MustCompile(`^.+@|^[a-zA-Z@]`)
	classicField = regexp.MustCompile(`^( +)("[^"]+"|\S*[^\s:]) +(.*)$`)
)

// classicAsYAML adds the colons and quotes that Yarn 1's own syntax lacks.
func classicAsYAML(text string) string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.TrimRight(line, " \t")
		if descriptors, is := strings.CutSuffix(line, ":"); is && line[0] != ' ' && line[0] != '#' {
			line = fmt.Sprintf("? %q\n:", strings.ReplaceAll(descriptors, `"`, "")) // a plain key may not be long
		} else if parts := classicField.FindStringSubmatch(line); parts != nil && parts[2][0] != '#' {
			line = fmt.Sprintf("%s%q: %q", parts[1], strings.Trim(parts[2], `"`), strings.Trim(parts[3], `"`))
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
