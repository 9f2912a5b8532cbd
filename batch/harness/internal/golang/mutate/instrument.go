package mutate

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"hash/crc32"
	"maps"
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// Imports are the packages that the hooks need, which a module must be loaded with.
var Imports = []string{
	"cmp", "fmt", "math", "os", "runtime", "slices", "strconv", "strings", "sync", "sync/atomic", "time",
}

// Instrumented is a package's source with every mutant switchable.
type Instrumented struct {
	Files   map[string][]byte // by path in the repository
	Mutants adapter.Mutants
	Entries map[int]string // the function that each entry mark stands for
}

// An Instrumenter rewrites the packages of one module, and may do several at once.
type Instrumenter struct {
	bases map[*source.Package]int
	hooks func() (*types.Package, error)
}

// New gives each package its range of switches. The range comes from the package's name, so that its instrumented
// source stays the same, and in the build cache, whatever becomes of the others.
func New(m *source.Module) *Instrumenter {
	in := &Instrumenter{bases: map[*source.Package]int{}}
	taken := map[uint32]bool{0: true}
	for _, p := range m.Packages {
		number := crc32.ChecksumIEEE([]byte(p.ImportPath))
		for taken[number] {
			number++
		}
		taken[number], in.bases[p] = true, int(number)<<hooks.PlaceBits
	}
	in.hooks = sync.OnceValues(func() (*types.Package, error) {
		p := &source.Package{Module: m, ImportPath: sealed.ImportPath(m.Path, sealed.Hooks)}
		checked, problems := check(p, m, sealed.Files(m.Path, sealed.Hooks))
		return checked, errors.Join(problems...)
	})
	return in
}

// Instrument rewrites a package. A site that the rewritten source cannot hold is set aside, and costs no other.
func (in *Instrumenter) Instrument(p *source.Package, guards api.Guards) (*Instrumented, error) {
	result := &Instrumented{Entries: map[int]string{}}
	nextID := in.bases[p] + 1
	sites := map[*source.File][]*site{}
	for _, file := range p.Files {
		if !ast.IsGenerated(file.Syntax) {
			f := find(p, file, guards, &nextID)
			sites[file] = f.sites
			result.Mutants.Invalid += f.invalid
		}
	}
	if limit := 1 << hooks.PlaceBits; nextID-in.bases[p] >= limit {
		return nil, &adapter.BuildError{Output: fmt.Sprintf("it has more than the limit of %d sites", limit)}
	}
	hooksPackage, err := in.hooks()
	if err == nil {
		result.Files, err = settle(p, sites, hooksPackage)
	}
	if err != nil {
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
	if len(s.block) > 0 {
		r.Mutants.Blocks = append(r.Mutants.Blocks, s.asBlock(p))
	}
	if s.branch != nil {
		s.branch.Switch = s.id
		r.Mutants.Branches = append(r.Mutants.Branches, *s.branch)
	}
	if s.isEntry {
		r.Entries[s.id] = functionName(p, s.function)
	}
	for i, e := range s.edits {
		if s.fixed {
			r.Mutants.SetAside = append(r.Mutants.SetAside, s.mutant(p, e))
		} else {
			r.Mutants.Switchable = append(r.Mutants.Switchable, adapter.Mutant{Mutant: s.mutant(p, e), Switch: s.id + i})
		}
	}
}

// CountInvalid returns how many mutants of a snippet would not compile, or -1 if it does not itself.
func CountInvalid(snippet string) int {
	p, err := source.Snippet(snippet, nil)
	if err != nil {
		return -1
	}
	return find(p, p.Files[0], api.Guards{}, new(1)).invalid
}

// settle renders and type-checks until the sites that remain all compile.
func settle(p *source.Package, sites map[*source.File][]*site, hooksPackage *types.Package) (map[string][]byte, error) {
	const attempts = 20
	var problems []error
	importer, hooksPath := withPackage{p.Module, hooksPackage}, hooksPackage.Path()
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
	config := types.Config{Importer: importer, Sizes: p.Module.Sizes,
		Error: func(err error) { problems = append(problems, err) }}
	checked, _ := config.Check(p.ImportPath, fset, syntax, nil) // every error has gone to problems
	return checked, slices.DeleteFunc(problems, func(err error) bool { return p.Excuses(err, syntax) })
}
