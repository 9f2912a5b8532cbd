package survey

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/runs"
)

// Limits on resolving what no project installs, for which pip downloads every wheel that it considers.
const (
	mostFiles   = 8
	mostMinutes = 5
	mostDropped = 12 // each package without a wheel costs another resolution
)

// apart is what has been spent on that.
type apart struct {
	files   int
	time    time.Duration
	pythons []string
}

// resolveApart resolves what is left of a file's needs, from wheels alone, and installs nothing.
func (s *Survey) resolveApart(ctx context.Context, f *depfile.File, all []depfile.Need) error {
	releases := slices.DeleteFunc(slices.Clone(all), func(need depfile.Need) bool { return !need.IsRelease() })
	if !slices.ContainsFunc(releases, func(need depfile.Need) bool { return !s.isSettled(need) }) {
		return nil
	}
	home, isManifest := depfile.Home(f.Path), depfile.KindOf(f.Path) == depfile.Manifest
	workshop, wanted, err := s.workshop(home)
	if _, fatal := adapter.Fault(err); err != nil {
		s.Failed(releases, err)
		return fatal
	}
	python := cmp.Or(wanted.Python, workshop.Interpreter.Version)
	here, elsewhere := s.divide(releases, pep.Linux(python), isManifest)
	if len(here)+len(elsewhere) == 0 {
		return nil
	}
	if s.apart.files++; s.apart.files > mostFiles {
		s.Failed(releases, fmt.Errorf("only %d files that are neither locked nor installed are resolved; lock this one", mostFiles))
		return nil
	}
	s.workspace.Progress("resolving " + f.Path)
	s.apart.pythons, wanted.Own, wanted.Constraints = append(s.apart.pythons, python), OwnNames("", all), Constraints([]*depfile.File{f}, pep.Linux(python))
	preferred := Replayed(s.workspace.Resolved)
	if isManifest {
		wanted.Own = OwnNames(s.Reader.Name(home), all)
	}
	if isManifest || len(wanted.Own) > 0 {
		preferred = append(preferred, s.pinsOf(home)...) // it is installed beside the project
	}
	started := time.Now()
	limited, cancel := context.WithTimeout(ctx, mostMinutes*time.Minute-s.apart.time)
	defer cancel()
	for _, needs := range [][]depfile.Need{here, elsewhere} {
		if err = s.resolve(limited, workshop, wanted, needs, preferred); err != nil && limited.Err() == nil {
			return err
		} else if err != nil {
			s.Failed(needs, fmt.Errorf("what is neither locked nor installed gets %d minutes to resolve, which did not suffice; lock this file", mostMinutes))
		}
	}
	s.apart.time += time.Since(started)
	return ctx.Err()
}

// workshop falls back on any interpreter, since pip can resolve for a version that is not installed.
func (s *Survey) workshop(home string) (_ *pytool.Workshop, wanted pytool.Wanted, _ error) {
	if p, tested := s.projects[home]; tested {
		return p.workshop, wanted, nil
	}
	required, preferred := s.Reader.Python(home)
	fitting, err := s.Interpreters.Fitting(required, preferred)
	if err != nil {
		if fitting, wanted.Python = s.Interpreters, pytool.Target(required, preferred); len(fitting) == 0 {
			return nil, wanted, err
		}
	}
	workshop, err := pytool.NewWorkshop(fitting[0], s.workspace)
	return workshop, wanted, err
}

// divide returns the needs to resolve for this environment, and those that only another has.
// A list of requirements is installed as a whole, and so its settled needs take part.
func (s *Survey) divide(needs []depfile.Need, env pep.Environment, isManifest bool) (here, elsewhere []depfile.Need) {
	for _, need := range needs {
		switch applies := need.Applies(env); {
		case applies && (!isManifest || !s.isSettled(need)):
			here = append(here, need)
		case s.isSettled(need):
		case need.Pin() != "":
			s.settle(need, s.pinned(need))
		case slices.ContainsFunc(needs, func(other depfile.Need) bool { return other.Name == need.Name && other.Applies(env) }),
			slices.ContainsFunc(elsewhere, func(other depfile.Need) bool { return other.Name == need.Name }):
			s.settle(need, nil) // another line gives the package's version
		default:
			elsewhere = append(elsewhere, need)
		}
	}
	if !slices.ContainsFunc(here, func(need depfile.Need) bool { return !s.isSettled(need) }) {
		here = nil
	}
	return here, elsewhere
}

// resolve goes on without a package that has no wheel, so that it costs the others nothing.
func (s *Survey) resolve(ctx context.Context, workshop *pytool.Workshop, wanted pytool.Wanted, needs []depfile.Need, preferred []string) error {
	for dropped := 0; len(needs) > 0; {
		attempt := Want(wanted, needs)
		attempt.Constraints = slices.Concat(wanted.Constraints, preferred)
		packages, missing, err := workshop.ResolveWheels(ctx, attempt)
		_, fatal := adapter.Fault(err)
		others := slices.DeleteFunc(slices.Clone(needs), func(need depfile.Need) bool { return need.Name == missing })
		switch {
		case err == nil:
			s.Resolved(needs, packages)
			return nil
		case fatal != nil:
			return fatal
		case len(others) < len(needs) && dropped < mostDropped:
			s.Failed(slices.DeleteFunc(slices.Clone(needs), func(need depfile.Need) bool { return need.Name != missing }), fmt.Errorf("no wheel was found: %w", err))
			needs, dropped = others, dropped+1
		case len(preferred) > 0:
			preferred = nil
		default:
			s.Failed(needs, err)
			return nil
		}
	}
	return nil
}

// pinsOf returns what the project in or above a folder has installed or locked.
func (s *Survey) pinsOf(home string) (pins []string) {
	for dir := range depfile.Upward(home) {
		for _, p := range s.projects[dir].installed {
			if p.Depth > 0 {
				pins = append(pins, p.Name+"=="+p.Version)
			}
		}
		if f := s.Reader.ProjectLock(dir); f != nil {
			for _, p := range f.Lock.Packages {
				if p.Folder == "" && !p.Foreign && len(f.Lock.Find(depfile.Need{Requirement: pep.Requirement{Name: p.Name}})) == 1 {
					pins = append(pins, p.Name+"=="+p.Version)
				}
			}
		}
		if pins != nil {
			break
		}
	}
	return pins
}

// Want adds needs to a request.
func Want(wanted pytool.Wanted, needs []depfile.Need) pytool.Wanted {
	for _, need := range needs {
		list := map[bool]*[]string{true: &wanted.Development, false: &wanted.Production}[need.Scope == runs.ScopeDevelopment]
		if !slices.Contains(*list, need.String()) {
			*list = append(*list, need.String())
		}
	}
	return wanted
}

// OwnNames returns the names of a project, if it has one, and of its first-party needs.
func OwnNames(project string, needs []depfile.Need) []string {
	names := pep.Names(project)
	for _, need := range needs {
		if need.Folder != "" && need.Name != "" {
			names = append(names, need.Name)
		}
	}
	return names
}

// Constraints returns those of some files that hold in an environment.
func Constraints(files []*depfile.File, env pep.Environment) (texts []string) {
	for _, f := range files {
		for _, need := range f.Constraints {
			if need.IsRelease() && need.Applies(env) {
				texts = append(texts, need.String())
			}
		}
	}
	return texts
}

// Replayed pins what a replayed run resolved, where it had one version of a package.
func Replayed(items []runs.Item) (pins []string) {
	for _, item := range items {
		other := func(o runs.Item) bool {
			return o.Package == item.Package && o.Ecosystem == Database && o.Version != item.Version
		}
		if item.Ecosystem == Database && !slices.ContainsFunc(items, other) {
			pins = append(pins, item.Package+"=="+item.Version)
		}
	}
	return pins
}
