package maven

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// commitFolder is the value of basedir at the top of the commit. No path of the machine is given to a POM.
const commitFolder = "/<commit>"

// The reactor is all of the commit's POMs, whether or not one of them aggregates the others.
type reactor struct {
	source   fs.FS
	profiles map[string]bool // what the settings turn on or off
	poms     []*pom
	files    memo[string, result[pom]]
}

type result[T any] struct {
	value *T
	err   error
}

// findReactor looks beyond the given files, since a run may be about one folder whose modules use their siblings.
func findReactor(source fs.FS, files []string, profiles map[string]bool) *reactor {
	r, files := &reactor{source: source, profiles: profiles}, slices.Clone(files)
	_ = fs.WalkDir(source, ".", func(file string, entry fs.DirEntry, err error) error { // a folder that cannot be read has no siblings to give
		switch name := path.Base(file); {
		case err == nil && entry.IsDir() && file != "." && (name[0] == '.' || slices.Contains([]string{"node_modules", "target", "testdata", "vendor"}, name)):
			return fs.SkipDir
		case Lister{}.Language(file) != "":
			files = append(files, file)
		}
		return nil
	})
	for _, file := range r.withModules(files) {
		if p, err := r.read(file); err == nil {
			r.poms = append(r.poms, p)
		}
	}
	return r
}

func (r *reactor) read(file string) (*pom, error) {
	read := r.files.once(file, func() result[pom] {
		p, err := readXML[pom](r.source, file)
		if err == nil {
			p.file = file
		}
		return result[pom]{p, err}
	})
	return read.value, read.err
}

// beside gives the file that a POM means by a path, which is a POM or its folder.
func (r *reactor) beside(p *pom, relative string) string {
	file := path.Join(path.Dir(p.file), strings.ReplaceAll(relative, `\`, "/"))
	if info, err := fs.Stat(r.source, file); err == nil && !info.IsDir() || path.Ext(file) == ".xml" {
		return file
	}
	return path.Join(file, pomName)
}

// withModules adds the modules that files name, which may be absent or have any file name.
func (r *reactor) withModules(files []string) []string {
	var all []string
	seen := map[string]bool{}
	for queue := slices.Clone(files); len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		all, seen[queue[0]] = append(all, queue[0]), true
		if p, err := r.read(queue[0]); err == nil {
			b := r.build(p)
			own := p.withProfiles(b)
			for _, module := range own.Modules {
				queue = append(queue, r.beside(p, layers{b.properties, own.Properties}.expand(module)))
			}
		}
	}
	return all
}

// build has the options of the nearest .mvn/maven.config, and the profiles that the settings turn on.
func (r *reactor) build(p *pom) build {
	if p.file == "" {
		return build{}
	}
	top := path.Dir(p.file)
	for top != "." && !r.has(path.Join(top, ".mvn")) {
		top = path.Dir(top)
	}
	config, _ := readFile(r.source, path.Join(top, ".mvn/maven.config")) // without it, its properties are reported as having no value
	b := build{options: parseOptions(string(config))}
	maps.Copy(b.profiles, r.profiles)
	b.properties["maven.multiModuleProjectDirectory"] = commitFolder + "/" + top
	b.exists = func(file string) bool {
		file = layers{projectProperties(p, "", "project."), b.properties, p.Properties}.expand(file)
		if inCommit, ok := strings.CutPrefix(file, commitFolder); ok {
			return r.has(path.Join(".", inCommit))
		}
		return !path.IsAbs(file) && r.has(path.Join(path.Dir(p.file), file))
	}
	return b
}

func (r *reactor) has(file string) bool {
	_, err := fs.Stat(r.source, file)
	return err == nil
}

// parent returns nil if a POM's parent is not in the commit. Versions are compared before properties are known.
func (r *reactor) parent(child *pom, want coordinates) *pom {
	matches := func(p *pom) bool {
		got := p.identity()
		return p != child && got.name() == want.name() && (admits(want.Version, got.Version) || strings.Contains(got.Version+want.Version, "${"))
	}
	relative := ".."
	if child.Parent.Path != nil {
		relative = *child.Parent.Path
	}
	if child.file != "" {
		if p, err := r.read(r.beside(child, relative)); err == nil && matches(p) {
			return p
		}
	}
	if i := slices.IndexFunc(r.poms, func(p *pom) bool { return matches(p) && (child.file != "" || p.identity() == want) }); i >= 0 {
		return r.poms[i]
	}
	return nil
}
