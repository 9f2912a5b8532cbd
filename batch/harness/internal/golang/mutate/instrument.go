package mutate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// Imports are the packages that the hooks need, which a module must be loaded with.
var Imports = []string{"cmp", "fmt", "os", "runtime", "slices", "strconv", "strings", "sync", "sync/atomic", "time"}

// Instrumented is a package's source with every mutant switchable.
type Instrumented struct {
	Files   map[string][]byte // by path in the repository
	Mutants adapter.Mutants
	Entries map[int]string // the function that each entry mark stands for
}

// Instrument rewrites a package. A site that the rewritten source cannot hold is set aside, and costs no other.
func Instrument(p *source.Package, guards api.Guards) (*Instrumented, error) {
	result := &Instrumented{Entries: map[int]string{}}
	nextID := 1
	sites := map[*source.File][]*site{}
	for _, file := range p.Files {
		if !ast.IsGenerated(file.Syntax) {
			f := find(p, file, guards, &nextID)
			sites[file] = f.sites
			result.Mutants.Invalid += f.invalid
		}
	}
	if nextID >= hooks.MaxID {
		return nil, &adapter.BuildError{Output: fmt.Sprintf("it has more than the limit of %d sites", hooks.MaxID)}
	}
	var err error
	if result.Files, err = settle(p, sites); err != nil {
		return nil, &adapter.BuildError{Output: "it cannot be instrumented: " + err.Error()}
	}
	for _, file := range p.Files {
		for _, s := range sites[file] {
			result.collect(p, s)
		}
	}
	return result, nil
}

func (r *Instrumented) collect(p *source.Package, s *site) {
	switch {
	case s.fixed:
		r.Mutants.SetAside += len(s.edits)
	case s.isEntry:
		r.Entries[s.id] = functionName(p, s.function)
	default:
		for i, e := range s.edits {
			r.Mutants.Switchable = append(r.Mutants.Switchable, adapter.Mutant{Mutant: s.mutant(p, e), Switch: s.id + i})
		}
	}
}

// CountInvalid returns how many mutants of a snippet would not compile, or -1 if it does not itself.
func CountInvalid(snippet string) int {
	p, err := source.Snippet(snippet)
	if err != nil {
		return -1
	}
	return find(p, p.Files[0], api.Guards{}, new(1)).invalid
}

// settle renders and type-checks until the sites that remain all compile.
func settle(p *source.Package, sites map[*source.File][]*site) (map[string][]byte, error) {
	const attempts = 20
	hooksPath := sealed.ImportPath(p.Module.Path, sealed.Hooks)
	hooksPackage, problems := check(&source.Package{Module: p.Module, ImportPath: hooksPath}, p.Module, sealed.Files(p.Module.Path, sealed.Hooks))
	if len(problems) > 0 {
		return nil, problems[0]
	}
	importer := withPackage{p.Module, hooksPackage}
	for range attempts {
		files, spans := map[string][]byte{}, map[string][]span{}
		for _, file := range p.Files {
			files[file.Path], spans[file.Path] = render(file, sites[file], hooksPath)
		}
		if _, problems = check(p, importer, files); len(problems) == 0 {
			return files, nil
		}
		progress := false
		for _, problem := range problems {
			if located, ok := errors.AsType[types.Error](problem); ok {
				at := located.Fset.PositionFor(located.Pos, false)
				progress = setAside(spans[at.Filename], files[at.Filename], at.Offset) || progress
			}
		}
		if !progress {
			break
		}
	}
	return nil, problems[0]
}

type withPackage struct {
	types.Importer
	extra *types.Package
}

func (w withPackage) Import(path string) (*types.Package, error) {
	if path == w.extra.Path() {
		return w.extra, nil
	}
	return w.Importer.Import(path)
}

func check(p *source.Package, importer types.Importer, files map[string][]byte) (*types.Package, []error) {
	fset := token.NewFileSet()
	var syntax []*ast.File
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := p.Reparse(fset, name, files[name])
		if err != nil {
			return nil, []error{err}
		}
		syntax = append(syntax, file)
	}
	var problems []error
	config := types.Config{Importer: importer, Sizes: p.Module.Sizes, Error: func(err error) { problems = append(problems, err) }}
	checked, _ := config.Check(p.ImportPath, fset, syntax, nil) // every error has gone to problems
	return checked, slices.DeleteFunc(problems, func(err error) bool { return p.Excuses(err, syntax) })
}

// A span is where a site lies in the rendered file.
type span struct {
	site       *site
	start, end int
}

// setAside gives up the innermost site around an error or, failing that, those on its line.
func setAside(spans []span, rendered []byte, offset int) bool {
	var innermost *site
	for _, s := range spans {
		if s.start <= offset && offset < s.end {
			innermost = s.site
		}
	}
	if innermost != nil {
		innermost.fixed = true
		return true
	}
	found := false
	for _, s := range spans {
		if len(s.site.edits) > 0 && !bytes.ContainsRune(rendered[min(offset, s.start):max(offset, s.start)], '\n') {
			s.site.fixed, found = true, true
		}
	}
	return found
}

// render applies the patches of the sites, which come outermost first.
func render(file *source.File, sites []*site, hooksPath string) ([]byte, []span) {
	type placed struct {
		patch
		index int
	}
	var patches []placed
	var spans []span
	for _, s := range sites {
		if !s.fixed {
			for _, p := range s.patches {
				patches = append(patches, placed{p, len(spans)})
			}
			spans = append(spans, span{site: s, start: -1})
		}
	}
	if len(patches) == 0 {
		return file.Content, nil
	}
	order := func(p placed) int {
		if p.closes {
			return -1 - p.index
		}
		return p.index
	}
	slices.SortStableFunc(patches, func(a, b placed) int { return cmp.Or(a.start-b.start, order(a)-order(b)) })

	done := int(file.Syntax.Name.End() - file.Syntax.FileStart)
	rendered := fmt.Appendf(slices.Clone(file.Content[:done]), "; import %s %q", hooksName, hooksPath)
	for _, p := range patches {
		rendered = append(rendered, file.Content[done:p.start]...)
		s := &spans[p.index]
		if s.start < 0 {
			s.start = len(rendered)
		}
		rendered, done = append(rendered, p.text...), p.end
		s.end = len(rendered)
	}
	return append(rendered, file.Content[done:]...), spans
}
