// Package depfile reads Python's manifests and lock files. It needs no interpreter and no network.
package depfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
	"github.com/fleetproof/fleetproof/runs"
)

// A Need is a requirement, with who has it and why.
type Need struct {
	pep.Requirement
	File     string // where it is written
	Group    string // its extra or group; empty if it is always needed
	Scope    string
	When     string // the marker of the first-party need that brought it
	Folder   string // of the repository, if it is first-party
	Foreign  bool   // it comes from git, a URL or an archive
	Indirect bool   // a lock lists it, perhaps only for another package's sake
}

// A Problem is why a part of a file is not understood.
type Problem struct{ File, Cause string }

// A File is a manifest, a lock file or both, with all that it includes.
type File struct {
	Path               string
	Name               string // of its project
	Python             string // the versions that it allows
	Prefers            string // the version of Python that it asks for
	Needs, Constraints []Need
	Includes           []string
	Problems           []Problem
	Computed           bool // only a build tells all that it needs
	Module             bool // it is code that happens to be named setup.py
	Build              *Backend
	Lock               *Lock

	sources  map[string]Need // uv's, by name
	members  []string        // patterns of a workspace's folders
	included []string        // so that a circle of includes ends
}

// A Backend is what builds a project's wheel.
type Backend struct {
	Requires []string `json:"requires" toml:"requires"`
	Backend  string   `json:"backend" toml:"build-backend"`
	Path     []string `json:"backend_path" toml:"backend-path"`
}

// A Reader reads each file of a repository once.
type Reader struct {
	source   fs.FS
	projects []string
	files    map[string]*File
	placed   map[string]map[string]Need // by folder and name
}

// NewReader takes a file system that follows no link out of the repository, and the folders that have production code.
func NewReader(source fs.FS, projects ...string) *Reader {
	return &Reader{source, projects, map[string]*File{}, map[string]map[string]Need{}}
}

// Read takes a path whose kind is not Other. What is wrong with the file is among its Problems.
func (r *Reader) Read(file string) *File {
	if r.files[file] != nil {
		return r.files[file]
	}
	f := &File{Path: file}
	r.files[file] = f
	text, err := r.text(file)
	if err == nil {
		err = r.parse(f, text)
	}
	if err != nil {
		f.Lock = nil
		f.problem(file, "it cannot be read: %v", err)
	} else if f.Lock != nil {
		f.finishLock()
	}
	if r.isAside(file) {
		f.setAside()
	}
	return f
}

func (f *File) setAside() {
	for i := range f.Needs {
		f.Needs[i].Scope = runs.ScopeDevelopment
	}
	for _, p := range cmp.Or(f.Lock, &Lock{}).Packages {
		p.Scope = runs.ScopeDevelopment
	}
}

func (r *Reader) parse(f *File, text string) error {
	switch kind := KindOf(f.Path); {
	case kind == Locked && strings.TrimSpace(text) == "":
		return errors.New("it is empty")
	case kind == Locked:
		return f.readLock(text)
	case kind == Conda:
		return r.readEnvironment(f, text)
	case kind == Requirements || kind == Constraints:
		r.readRequirements(f, text)
		return nil
	}
	switch path.Base(f.Path) {
	case "pyproject.toml":
		return r.readPyproject(f, text)
	case "setup.cfg":
		r.readSetupCfg(f, text)
	case "setup.py":
		f.readSetupPy(text, r.exists(path.Join(path.Dir(f.Path), "__init__.py")))
	case "Pipfile":
		return f.readPipfile(text)
	default:
		return errors.New("fleetproof does not know its format")
	}
	return nil
}

func (r *Reader) text(file string) (string, error) { return adapter.ReadText(r.source, file) }

func (r *Reader) exists(file string) bool {
	_, err := fs.Stat(r.source, file)
	return err == nil
}

func (f *File) problem(file, format string, args ...any) {
	if p := (Problem{file, fmt.Sprintf(format, args...)}); !slices.Contains(f.Problems, p) {
		f.Problems = append(f.Problems, p)
	}
}

// add takes requirements as a manifest writes them. like gives all but the requirement.
func (f *File) add(like Need, texts ...string) {
	for _, text := range texts {
		if need, ok := parseNeed(like, text, path.Dir(f.Path)); ok {
			f.Needs = append(f.Needs, need)
		} else if strings.TrimSpace(text) != "" {
			f.problem(like.File, "%q is not a requirement that names a package", shown(text))
		}
	}
}

// shown ends before a URL's credentials could begin.
func shown(text string) string {
	text, _, _ = strings.Cut(strings.TrimSpace(text), ":")
	return fmt.Sprintf("%.60s", text)
}

var (
	location = regexp.MustCompile(`^(?:(?:-e|--editable)[ =]*(\S+?)|(\.\S*?|[^\s@;\[]*[/\\:]\S*?|\S+\.(?:whl|zip|tar\.gz)))(?:\[([^\]]*)\])?\s*(?:;(.*))?$`)
	eggName  = regexp.MustCompile(`[#&]egg=([\w.-]+)`)
	fileURL  = regexp.MustCompile(`^(file:(//)?(/?\$\{PROJECT_ROOT\}/?)?|\{root:uri\}/?)`)
	archive  = regexp.MustCompile(`\.(whl|zip|tar\.\w+|tgz)$`)
)

// parseNeed also takes what pip does beyond PEP 508: a path, which is relative to dir, or a URL.
func parseNeed(need Need, text, dir string) (_ Need, ok bool) {
	if match := location.FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		need.Requirement = pep.Requirement{URL: match[1] + match[2], Extras: pep.Names(match[3]), Marker: match[4]}
		if egg := eggName.FindStringSubmatch(need.URL); egg != nil {
			need.Name = pep.Names(egg[1])[0]
		}
	} else if need.Requirement, ok = pep.Parse(strings.TrimPrefix(text, "-e ")); !ok {
		return need, false
	}
	if need.URL != "" {
		need.Folder, need.Foreign = locate(dir, need.URL)
	}
	return need, true
}

// locate tells a folder, which may lie outside the repository, from what is foreign.
func locate(dir, where string) (folder string, foreign bool) {
	where, _, _ = strings.Cut(strings.ReplaceAll(fileURL.ReplaceAllString(where, ""), `\`, "/"), "#")
	switch {
	case strings.Contains(where, ":") || archive.MatchString(where):
		return "", true
	case path.IsAbs(where):
		return path.Join("..", path.Base(where)), false
	}
	return path.Join(dir, where), false
}
