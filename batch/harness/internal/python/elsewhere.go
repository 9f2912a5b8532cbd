package python

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// testedElsewhere reports whether tests that are not a project's own may run its code: there are some, and they or
// another project import one of its top-level names.
func (p *project) testedElsewhere(own *ownPackage) bool {
	source, tops := os.DirFS(p.workspace.Source), own.topNames()
	var imported, hasTests bool
	// A folder that cannot be read has no tests that could run.
	_ = fs.WalkDir(source, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && file != "." && foreignName.MatchString(entry.Name()) {
			return fs.SkipDir
		}
		if path.Ext(file) != ".py" || !entry.Type().IsRegular() || slices.Contains(own.files, file) {
			return nil
		}
		var shadowed []string
		isTest := testFile.MatchString(entry.Name()) || testFolder.MatchString(file)
		if i := slices.IndexFunc(p.packages, func(o *ownPackage) bool { return slices.Contains(o.files, file) }); i >= 0 {
			shadowed = p.packages[i].topNames()
		} else if !isTest {
			return nil
		}
		hasTests = hasTests || isTest
		content, _ := fs.ReadFile(source, file) // as above
		for _, match := range importLine.FindAllSubmatch(content, -1) {
			name := string(match[1])
			imported = imported || slices.Contains(tops, name) && !slices.Contains(shadowed, name)
		}
		return nil
	})
	return imported && hasTests
}

func (l *layout) topNames() (tops []string) {
	for module := range l.modules {
		if top, _, _ := strings.Cut(module, "."); !slices.Contains(tops, top) {
			tops = append(tops, top)
		}
	}
	return tops
}
