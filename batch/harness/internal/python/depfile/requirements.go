package depfile

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
)

var (
	include = regexp.MustCompile(`^(-r|-c|--requirement|--constraint)[ =]*(.+)`)
	// The operator's configuration of pip decides where packages come from.
	indexOption = regexp.MustCompile(`^(-i|-f|--(index-url|extra-index-url|find-links|trusted-host|no-|only-|pre|require-|use-))`)
	lineNoise   = regexp.MustCompile(`(^|\s)#.*|\s--(hash|config-settings|global-option|install-option)[ =]\S+|\\$`)
)

func (r *Reader) readRequirements(f *File, text string) {
	like := Need{File: f.Path, Scope: scopeOfFile(f.Path)}
	r.addLines(f, like, text, KindOf(f.Path) == Constraints)
	if KindOf(f.Path) == Requirements {
		f.readCompiled(text)
	}
}

func (r *Reader) addLines(f *File, like Need, text string, constraints bool) {
	for whole := range strings.SplitSeq(strings.ReplaceAll(uncontinueComments(text), "\\\n", ""), "\n") {
		line := strings.TrimSpace(lineNoise.ReplaceAllString(whole, ""))
		if line == "" || indexOption.MatchString(line) {
			continue
		}
		if match := include.FindStringSubmatch(line); match != nil {
			r.include(f, like, strings.Trim(match[2], `"'`), constraints || strings.Contains(match[1], "-c"))
			continue
		}
		need, ok := parseNeed(like, line, Home(f.Path))
		if ok && need.Folder != "" && len(r.Manifests(need.Folder)) == 0 {
			// pip takes a path from where it is run, and people run it in the file's folder or at the top.
			for _, dir := range []string{".", path.Dir(like.File)} {
				if other, _ := parseNeed(like, line, dir); len(r.Manifests(other.Folder)) > 0 {
					need = other
				}
			}
		}
		switch {
		case !ok:
			f.problem(like.File, "%q is not a requirement that names a package", shown(line))
		case constraints:
			need.Extras, need.Indirect = nil, true
			f.Constraints = append(f.Constraints, need)
		default:
			f.Needs = append(f.Needs, need)
		}
	}
}

var continuedComment = regexp.MustCompile(`(?m)^(\s*#.*)\\$`)

// uncontinueComments is as pip has it: a backslash does not join the next line to a comment.
func uncontinueComments(text string) string { return continuedComment.ReplaceAllString(text, "$1") }

// include adds a file of requirements that like.File names.
func (r *Reader) include(f *File, like Need, target string, constraints bool) {
	file := path.Join(path.Dir(like.File), strings.ReplaceAll(target, `\`, "/"))
	key := file + map[bool]string{true: " as constraints"}[constraints] + " for " + like.Group
	if slices.Contains(f.included, key) || file == f.Path {
		return
	}
	text, err := r.text(file)
	if strings.Contains(target, "://") {
		f.problem(like.File, "it includes a file from a URL, which is not fetched")
		return
	} else if err != nil {
		f.problem(like.File, "it includes %s, which cannot be read: %v", path.Base(file), err)
		return
	}
	if KindOf(file) == Requirements && like.Group == "" {
		like.Scope = Wider(like.Scope, scopeOfFile(file))
	}
	like.File, f.Includes, f.included = file, append(f.Includes, file), append(f.included, key)
	first := len(f.Needs)
	r.addLines(f, like, text, constraints)
	if added := f.Needs[first:]; isCompiled(text, added) {
		for i := range added {
			added[i].Indirect = true
		}
	}
}

var (
	generated = regexp.MustCompile(`(?im)^[^#]*\s--hash[ =]|^#.*generated (by|with|via) (pip-compile|uv|pdm|rye)|^#\s+pip-compile`)
	via       = regexp.MustCompile(`#(?: via\b|  )[ \t]*(.*)`)
	parent    = regexp.MustCompile(`^[\w.-]+$`)
)

// isCompiled reports whether a resolver wrote a file: all is pinned, and it has hashes, a tool's header or a source for each pin.
func isCompiled(text string, needs []Need) bool {
	return (generated.MatchString(text) || strings.Count(text, "  # via") >= max(2, len(needs))) &&
		!slices.ContainsFunc(needs, func(n Need) bool { return n.Pin() == "" && n.URL == "" })
}

// readCompiled makes a lock of such a file, with the edges that its comments give.
func (f *File) readCompiled(text string) {
	if !isCompiled(text, f.Needs) {
		return
	}
	f.Lock = &Lock{}
	for i, need := range f.Needs {
		f.Needs[i].Indirect = true
		f.Lock.Packages = append(f.Lock.Packages, &Package{Name: need.Name, Version: need.Pin(), Marker: need.Marker, Scope: need.Scope, Folder: need.Folder, Foreign: need.Foreign})
	}
	named := map[string][]*Package{}
	for _, p := range f.Lock.Packages {
		named[p.Name] = append(named[p.Name], p)
	}
	var last pep.Requirement
	for line := range strings.SplitSeq(strings.ReplaceAll(uncontinueComments(text), "\\\n", ""), "\n") {
		if code := strings.TrimSpace(lineNoise.ReplaceAllString(line, "")); code != "" || line == "" {
			last, _ = pep.Parse(code) // comments after any other line are about no package
		}
		comment := via.FindStringSubmatch(line)
		if comment == nil || last.Name == "" {
			continue
		}
		f.Lock.HasEdges = len(f.Includes) == 0
		for source := range strings.SplitSeq(comment[1], ",") {
			switch source = strings.TrimSpace(source); {
			case source == "" || strings.HasPrefix(source, "-c"):
			case parent.MatchString(source) && named[pep.Names(source)[0]] != nil:
				for _, p := range named[pep.Names(source)[0]] {
					p.Needs = append(p.Needs, Need{Requirement: last})
				}
			default: // an input file, or the project
				f.Lock.Direct = append(f.Lock.Direct, Need{Requirement: last})
			}
		}
	}
}
