package lockfile

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// requirements are the fields that package.json and the lock files of npm and Bun share.
type requirements struct {
	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]string
}

func (r requirements) declared() (all []declared) {
	add := func(specs map[string]string, development, optional bool) {
		for _, name := range slices.Sorted(maps.Keys(specs)) {
			spec := specs[name]
			_, mayFail := r.OptionalDependencies[name]
			d := declared{name: name, spec: spec, scope: scopeIf(development), optional: optional || mayFail, local: isFolder(spec)}
			target, version := name, spec
			if alias, is := strings.CutPrefix(spec, "npm:"); is {
				target, version = cutVersion(alias)
			}
			if exact := exactSemver.FindStringSubmatch(version); exact != nil {
				d.pin = declaredPin{target, exact[1]}
			}
			all = append(all, d)
		}
	}
	add(r.Dependencies, false, false)
	add(r.DevDependencies, true, false)
	add(r.OptionalDependencies, false, true)
	add(r.PeerDependencies, false, true)
	return all
}

var (
	exactSemver = regexp.MustCompile(`^\s*=?\s*v?(\d+\.\d+\.\d+(?:-[\w.-]+)?(?:\+[\w.-]+)?)\s*$`)
	localSpec   = regexp.MustCompile(`^(workspace:|file:|link:|portal:|root:|\.\.?/|/)`)
	archiveSpec = regexp.MustCompile(`\.(tgz|tar|tar\.gz)([#:?(]|$)`)
	gitSpec     = regexp.MustCompile(`^(git[+:@]|(ssh|github|gitlab|bitbucket|gist):|[\w-][\w.-]*/[\w.-]+(#|$))|\.git(#|$)|#commit=|//codeload\.`)
)

func isFolder(spec string) bool { return localSpec.MatchString(spec) && !archiveSpec.MatchString(spec) }

// sourceOf says where a package comes from that is asked for by spec. It is empty for the registry and for a folder.
func sourceOf(spec string) string {
	switch {
	case isFolder(spec):
	case gitSpec.MatchString(spec):
		return fromGit
	case localSpec.MatchString(spec), strings.HasPrefix(spec, "http:"), strings.HasPrefix(spec, "https:"):
		return fromArchive
	}
	return ""
}

// cutVersion splits name@version, where a name can start with @ too.
func cutVersion(text string) (name, version string) {
	if at := strings.Index(text[min(1, len(text)):], "@"); at >= 0 {
		return text[:at+1], text[at+2:]
	}
	return text, ""
}

func readPackageJSON(in input, m *manifest) error {
	var file struct {
		requirements
		Name       string
		Workspaces json.RawMessage
	}
	if err := json.Unmarshal([]byte(in.text), &file); err != nil {
		return err
	}
	m.name, m.declared = file.Name, file.declared()
	var yarnForm struct{ Packages []string }
	if json.Unmarshal(file.Workspaces, &m.members) != nil && json.Unmarshal(file.Workspaces, &yarnForm) == nil {
		m.members = yarnForm.Packages
	}
	return nil
}
