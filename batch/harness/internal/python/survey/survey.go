// Package survey accounts for every Python dependency file of a commit. Each requirement is settled by a lock, by the
// environment of a tested project or by a resolution of its own, or else its file is partial.
package survey

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/runs"
)

// A Survey gathers the graph of one commit.
type Survey struct {
	Reader       *depfile.Reader
	Interpreters pytool.Interpreters
	workspace    adapter.Workspace

	graph
	outcomes map[key]*outcome
	unbuilt  map[string]error   // why a folder's package was not built
	projects map[string]project // the tested ones, by folder
	locks    []*depfile.File    // those that gave a package
	locked   map[*depfile.Package]*node
	scoped   map[*depfile.Package]bool
	apart    apart
}

type project struct {
	workshop  *pytool.Workshop
	installed []pytool.Package
}

// A key is a requirement as one file writes it, whoever includes that file.
type key struct{ file, group, text, marker, url string }

type outcome struct {
	settled bool
	scope   string // the widest for which it was settled
	cause   error  // the first reason why it was not
	stale   string // the lock that lacks it
	version *node
}

// New takes a reader of the workspace's source.
func New(ctx context.Context, workspace adapter.Workspace, reader *depfile.Reader) *Survey {
	return &Survey{
		Reader: reader, Interpreters: pytool.Discover(ctx, workspace.Toolchains), workspace: workspace,
		graph:    graph{releases: map[string][]*node{}, folders: map[string]*node{}},
		outcomes: map[key]*outcome{}, unbuilt: map[string]error{}, projects: map[string]project{},
		locked: map[*depfile.Package]*node{}, scoped: map[*depfile.Package]bool{},
	}
}

// Tests names a project that is to be tested.
func (s *Survey) Tests(dir, name string) {
	n := s.own(dir, name)
	n.dir, n.complete = dir, true
}

// Unbuilt notes why a project's build told nothing.
func (s *Survey) Unbuilt(dir string, cause error) { s.unbuilt[dir] = cause }

// Installed notes a tested project's environment.
func (s *Survey) Installed(dir string, workshop *pytool.Workshop, packages []pytool.Package) {
	s.projects[dir] = project{workshop, packages}
	for _, p := range packages {
		if p.Depth > 0 {
			s.release(p.Name, p.Version).installed = true
		}
	}
}

// Resolved notes what pip chose for some needs.
func (s *Survey) Resolved(needs []depfile.Need, packages []pytool.Package) {
	widest := runs.ScopeDevelopment
	for _, need := range needs {
		widest = depfile.Wider(widest, need.Scope)
	}
	packages = slices.DeleteFunc(slices.Clone(packages), func(p pytool.Package) bool { return p.Depth == 0 })
	chosen, required := map[string]*node{}, map[string]bool{}
	for _, p := range packages {
		chosen[p.Name] = s.release(p.Name, p.Version)
		chosen[p.Name].widen(map[bool]string{true: widest, false: runs.ScopeDevelopment}[p.Production])
	}
	for _, p := range packages {
		chosen[p.Name].complete = true
		for _, name := range p.Requires {
			chosen[p.Name].requires, required[name] = append(chosen[p.Name].requires, chosen[name]), required[name] || name != p.Name
		}
	}
	for _, need := range needs {
		if n := chosen[need.Name]; n != nil {
			// Of a list that does not tell, what nothing else requires is direct. A marker may hide what does.
			need.Indirect = need.Indirect && (required[need.Name] || need.Marker != "" && !strings.Contains(need.Marker, "python_"))
			s.settle(need, n)
		}
	}
}

// Failed notes why some needs did not resolve.
func (s *Survey) Failed(needs []depfile.Need, cause error) {
	for _, need := range needs {
		s.outcome(need).cause = cmp.Or(s.outcome(need).cause, cause)
	}
}

func (s *Survey) outcome(need depfile.Need) *outcome {
	k := key{need.File, need.Group, need.String(), need.Marker, need.URL}
	if s.outcomes[k] == nil {
		s.outcomes[k] = &outcome{scope: runs.ScopeDevelopment}
	}
	return s.outcomes[k]
}

func (s *Survey) isSettled(need depfile.Need) bool {
	o := s.outcome(need)
	return o.settled && depfile.Wider(o.scope, need.Scope) == o.scope
}

// settle says that the graph has all that a need brings. n is nil if that is nothing.
func (s *Survey) settle(need depfile.Need, n *node) {
	o := s.outcome(need)
	o.settled, o.scope = true, depfile.Wider(o.scope, need.Scope)
	s.attach(need, n)
}

// attach makes n a dependency of the project in or above the folder where the need is written.
func (s *Survey) attach(need depfile.Need, n *node) {
	if n == nil {
		return
	}
	if s.outcome(need).version = n; need.Indirect {
		return
	}
	n.direct = true
	for dir := range depfile.Upward(depfile.Home(need.File)) {
		if owner := s.own(dir, s.Reader.Name(dir)); owner != nil {
			owner.requires = append(owner.requires, n)
			return
		}
	}
}

// Finish accounts for files, beyond what has been noted.
func (s *Survey) Finish(ctx context.Context, paths []string) (adapter.Inventory, error) {
	var files []*depfile.File
	for _, file := range paths {
		files = append(files, s.Reader.Read(file))
	}
	// What matters most gets the resolutions that there are, and a file that includes others settles those too.
	scopes := []string{runs.ScopeProduction, "", runs.ScopeDevelopment}
	slices.SortStableFunc(files, func(a, b *depfile.File) int {
		return cmp.Or(slices.Index(scopes, s.Reader.Scope(a.Path))-slices.Index(scopes, s.Reader.Scope(b.Path)),
			int(depfile.KindOf(a.Path)-depfile.KindOf(b.Path)), len(b.Includes)-len(a.Includes))
	})
	for _, f := range files {
		if f.Lock != nil {
			s.addLock(f)
		}
	}
	for _, f := range files {
		if err := s.account(ctx, f); err != nil {
			return adapter.Inventory{}, err
		}
	}
	s.joinLocked()
	for _, f := range files {
		s.addConstraints(f)
	}
	inventory := s.inventory()
	inventory.Files, inventory.Resolver = s.verdicts(files), s.resolver()
	return inventory, ctx.Err()
}

func (s *Survey) needs(f *depfile.File) []depfile.Need { return s.Reader.Expand(s.Reader.Placed(f)) }

func (s *Survey) account(ctx context.Context, f *depfile.File) error {
	home, needs := depfile.Home(f.Path), s.needs(f)
	if depfile.KindOf(f.Path) == depfile.Manifest {
		if n := s.own(home, s.Reader.Name(home)); n != nil {
			n.complete = true
		}
	}
	if f.Lock != nil {
		return nil
	}
	python, _ := s.Reader.Python(home)
	made, nearby := s.Reader.LockOf(f.Path), s.locksOf(home)
	for _, need := range needs {
		switch {
		case made != nil && s.takeFrom(made, need, true):
		case made != nil && made.MustHave(need):
			s.outcome(need).stale = made.Path
		case need.Folder != "" && len(s.Reader.Manifests(need.Folder)) > 0:
			s.settle(need, s.own(need.Folder, s.Reader.Name(need.Folder)))
		case s.isSettled(need) || !need.IsRelease():
		case !pep.Possible(need.Marker, python...):
			s.settle(need, nil)
		default:
			s.takeFromAny(nearby, need)
		}
	}
	err := s.resolveApart(ctx, f, needs)
	for _, need := range needs {
		if need.IsRelease() && need.Pin() != "" && !s.isSettled(need) {
			s.attach(need, s.pinned(need))
		}
	}
	return err
}

func (s *Survey) pinned(need depfile.Need) *node {
	n := s.release(need.Name, need.Pin())
	n.widen(need.Scope)
	return n
}

// addConstraints looks up their pins too, since a command that we do not see may install any of them.
func (s *Survey) addConstraints(f *depfile.File) {
	for _, need := range f.Constraints {
		if need.IsRelease() && need.Pin() != "" {
			s.attach(need, s.release(need.Name, need.Pin()))
		}
	}
}

func (s *Survey) resolver() string {
	var used []string
	for _, p := range s.projects {
		used = append(used, p.workshop.Interpreter.Version)
	}
	used = slices.Compact(slices.SortedFunc(slices.Values(append(used, s.apart.pythons...)), pep.Compare))
	switch pip := "pip, for Python " + strings.Join(used, ", "); {
	case len(used) == 0:
		return "Python's lock files and pins"
	case len(s.locks) == 0:
		return pip
	default:
		return "Python's lock files, and " + pip
	}
}
