package depfile

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// A Kind is what a file is for, by its name.
type Kind int

// The kinds.
const (
	Other Kind = iota
	Locked
	Requirements
	Conda
	Manifest
	Constraints
)

var kinds = []struct {
	Kind
	*regexp.Regexp
}{
	{Locked, regexp.MustCompile(`(^|/)((uv|poetry|pdm|pdm\.[^/]+|Pipfile|pixi|[^/]+\.py)\.lock|pylock(\.[^/]+)?\.toml|[^/]*conda-lock\.ya?ml)$`)},
	{Manifest, regexp.MustCompile(`(^|/)(pyproject\.toml|setup\.py|setup\.cfg|Pipfile|pixi\.toml)$`)},
	{Conda, regexp.MustCompile(`(^|/)(([^/]*[-_.])?environment([-_.][^/]*)?|conda([-_]env)?)\.ya?ml$`)},
	{Constraints, regexp.MustCompile(`(?i)(^|/)(([^/]*[-_.])?constraints([-_.][^/]*)?|constraints/[^/]+)\.(txt|in)$`)},
	{Requirements, regexp.MustCompile(`(?i)requirements[^/]*\.(txt|in|lock|pip)$|(^|/)(([^/]*[-_.])?requirements([-_.][^/]*)?/([^/]+/)?[^/]+|reqs|requirement)\.(txt|in|pip)$`)},
}

var prose = regexp.MustCompile(`(?i)^(readme|license|notice|cmakelists|manifest)\.|\.(rst|md)\.txt$`)

// KindOf is Other for a file that says nothing about Python's dependencies.
func KindOf(file string) Kind {
	for _, k := range kinds {
		if k.MatchString(file) && !prose.MatchString(path.Base(file)) {
			return k.Kind
		}
	}
	return Other
}

// Home is the folder of the project that a file belongs to.
func Home(file string) string {
	dir := path.Dir(file)
	if path.Base(dir) == "requirements" && KindOf(file) != Manifest {
		return path.Dir(dir)
	}
	return dir
}

var (
	production  = regexp.MustCompile(`^(|base|common|main|default|prod|production)$`)
	deployed    = regexp.MustCompile(`^(main|default|prod|production|deploy|deployment|server|runtime)$`)
	forTests    = regexp.MustCompile(`^(tests?|testing|dev|develop|development)$`)
	development = regexp.MustCompile(`(^|[-_./])(tests?|testing|dev|develop|development|docs?|documentation|lint|linting|linters?|typing|mypy|coverage|benchmarks?|ci|github|tox)($|[-_./])`)
	formatWords = regexp.MustCompile(`requirements?|reqs|environment|pylock|\.\w+$`)
)

// purpose is what a file's name says beyond its format: "dev" for requirements-dev.txt.
func purpose(file string) string {
	return strings.Trim(formatWords.ReplaceAllString(strings.ToLower(path.Base(file)), ""), "-_.")
}

// scopeOfFile is empty where the name does not tell.
func scopeOfFile(file string) string {
	switch {
	case development.MatchString(purpose(file)):
		return runs.ScopeDevelopment
	case production.MatchString(purpose(file)):
		return runs.ScopeProduction
	}
	return ""
}

// A folder named dev or ci is not among these, since it may describe a deployment.
var asideFolder = regexp.MustCompile(`^(docs?|tests?|\.github)(/|$)|/(docs?|tests?)$|/tests/`)

// Scope is what a file's path says of all that it lists.
func (r *Reader) Scope(file string) string {
	if r.isAside(file) {
		return runs.ScopeDevelopment
	} else if kind := KindOf(file); kind == Manifest || kind == Locked {
		return runs.ScopeProduction
	}
	return scopeOfFile(file)
}

func (r *Reader) isAside(file string) bool {
	return asideFolder.MatchString(Home(file)) && !slices.Contains(r.projects, Home(file))
}

// scopeOfExtra is production unless its name says otherwise, since users install extras.
func scopeOfExtra(name string) string {
	if development.MatchString(name) {
		return runs.ScopeDevelopment
	}
	return runs.ScopeProduction
}

// Wider returns the scope that is the nearer to production.
func Wider(a, b string) string {
	if a == runs.ScopeDevelopment || b == runs.ScopeProduction {
		return b
	}
	return a
}

// ForTests reports whether a project's tests need it: it is always needed, or its group is named for them.
func (n Need) ForTests() bool { return n.Group == "" || forTests.MatchString(n.Group) }
