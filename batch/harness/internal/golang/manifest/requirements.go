package manifest

import (
	"cmp"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
)

// Requirements returns what the files say, in the form of `go list -m all`. incomplete says why a build may have more.
func (m *Mod) Requirements() (selected []gotool.ListedModule, incomplete error) {
	required := map[string]gotool.ListedModule{}
	add := func(wanted module.Version, indirect bool) {
		known, isKnown := required[wanted.Path]
		if !isKnown || semver.Compare(wanted.Version, known.Version) > 0 {
			known.Version = wanted.Version
		}
		required[wanted.Path] = gotool.ListedModule{Path: wanted.Path, Version: known.Version, Indirect: indirect &&
			(!isKnown || known.Indirect)}
	}
	incomplete = m.Problem
	for _, member := range m.members() {
		for _, requirement := range member.parsed.Require {
			if m.excludes(requirement.Mod) {
				incomplete = cmp.Or(incomplete,
					fmt.Errorf("it requires %s, which is excluded, so only the go command can tell the version", requirement.Mod))
			} else {
				add(requirement.Mod, requirement.Indirect || member.File != m.File)
			}
		}
		if version.Compare(member.GoVersion, "go1.17") < 0 && len(member.parsed.Require) > 0 && !m.Vendored() {
			incomplete = cmp.Or(incomplete,
				fmt.Errorf("%s is for a Go before 1.17, so it does not list every indirect dependency", member.File))
		}
	}
	for _, vendored := range m.vendoredModules() {
		add(vendored, true)
	}
	for _, member := range m.members() {
		required[member.Path] = gotool.ListedModule{Path: member.Path, Main: true}
	}
	for _, modulePath := range slices.Sorted(maps.Keys(required)) {
		one := required[modulePath]
		if !one.Main {
			incomplete = cmp.Or(incomplete, m.replace(&one))
		}
		selected = append(selected, one)
	}
	return selected, incomplete
}

func (m *Mod) members() []*Mod {
	if m.Work != nil {
		return m.Work.Members
	}
	return []*Mod{m}
}

func (m *Mod) excludes(wanted module.Version) bool {
	return slices.ContainsFunc(m.members(), func(member *Mod) bool {
		return slices.ContainsFunc(member.parsed.Exclude, func(x *modfile.Exclude) bool { return x.Mod == wanted })
	})
}

// replace prefers a workspace's replacement to a module's, and one for the version to one for all versions.
func (m *Mod) replace(one *gotool.ListedModule) error {
	var files []string
	var replacements [][]*modfile.Replace
	if m.Work != nil {
		files, replacements = append(files, m.Work.File), append(replacements, m.Work.parsed.Replace)
	}
	for _, member := range m.members() {
		files, replacements = append(files, member.File), append(replacements, member.parsed.Replace)
	}
	for i, file := range files {
		for _, old := range []module.Version{{Path: one.Path, Version: one.Version}, {Path: one.Path}} {
			at := slices.IndexFunc(replacements[i], func(r *modfile.Replace) bool { return r.Old == old })
			if at < 0 {
				continue
			}
			target := replacements[i][at].New
			one.Replace = &gotool.ListedModule{Path: target.Path, Version: target.Version}
			if _, err := fs.Stat(m.repository, beside(file, target.Path)); target.Version == "" && err != nil &&
				!m.Vendored() {
				return fmt.Errorf("%s replaces %s by a folder that has no go.mod in the commit", file, one.Path)
			}
			return nil
		}
	}
	return nil
}

// Vendored reports whether the go command builds from a vendor folder.
func (m *Mod) Vendored() bool { return m.vendorList() != nil }

func (m *Mod) vendorList() []byte {
	if version.Compare(m.GoVersion, "go1.14") < 0 {
		return nil
	}
	content, err := fs.ReadFile(m.repository, path.Join(path.Dir(m.Wish().File), "vendor", "modules.txt"))
	if err != nil {
		return nil
	}
	return content
}

func (m *Mod) vendoredModules() (modules []module.Version) {
	for line := range strings.Lines(string(m.vendorList())) {
		if words := strings.Fields(line); len(words) >= 3 && words[0] == "#" && semver.IsValid(words[2]) {
			modules = append(modules, module.Version{Path: words[1], Version: words[2]})
		}
	}
	return modules
}
