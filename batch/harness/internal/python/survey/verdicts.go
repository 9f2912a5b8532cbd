package survey

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/runs"
)

// An account is what one file gave, and what it did not.
type account struct {
	gave    map[*node]bool
	causes  []string
	passing bool // of some cause
	// Names of needs, by why they are missing.
	foreign, outside  []string
	stale, unresolved map[string][]string
}

type ledger map[string]*account

func (l ledger) of(file string) *account {
	if l[file] == nil {
		l[file] = &account{gave: map[*node]bool{nil: true}, stale: map[string][]string{}, unresolved: map[string][]string{}}
	}
	return l[file]
}

// verdicts also has the files that these include or depend on.
func (s *Survey) verdicts(files []*depfile.File) (verdicts []runs.DependencyFile) {
	l := ledger{}
	for _, f := range slices.Concat(files, s.locks) {
		s.enterFile(l, f)
		if f.Lock != nil {
			for _, p := range f.Lock.Packages {
				l.of(f.Path).gave[s.locked[p]] = true
			}
			continue
		}
		for _, need := range s.needs(f) {
			s.enterNeed(l, need)
		}
		for _, need := range f.Constraints {
			l.of(need.File).gave[s.outcome(need).version] = true
		}
	}
	for _, file := range slices.Sorted(maps.Keys(l)) {
		if cause, packages := l[file].cause(), len(l[file].gave)-1; cause == "" {
			verdicts = append(verdicts, adapter.Whole(file, packages))
		} else {
			verdicts = append(verdicts, adapter.Partial(file, packages, cause))
			verdicts[len(verdicts)-1].Passing = l[file].passing
		}
	}
	return verdicts
}

func (s *Survey) enterFile(l ledger, f *depfile.File) {
	for _, file := range append([]string{f.Path}, f.Includes...) {
		l.of(file)
	}
	for _, problem := range f.Problems {
		l.of(problem.File).causes = append(l.of(problem.File).causes, problem.Cause)
	}
	if home := depfile.Home(f.Path); f.Computed && s.Reader.LockOf(path.Join(home, "pyproject.toml")) == nil {
		a, cause := l.of(f.Path), cmp.Or(s.unbuilt[home], errors.New("only a project that is tested is built"))
		a.causes = append(a.causes, "its build computes its requirements, and only those that are written out are known: "+cause.Error())
		a.passing = a.passing || fault.IsPassing(cause)
	}
}

func (s *Survey) enterNeed(l ledger, need depfile.Need) {
	a, o := l.of(need.File), s.outcome(need)
	if need.Folder != "" {
		for _, f := range s.Reader.Manifests(need.Folder) {
			s.enterFile(l, f)
		}
	}
	switch a.gave[o.version] = true; {
	case o.stale != "":
		a.stale[o.stale] = append(a.stale[o.stale], need.Name)
	case s.isSettled(need):
	case need.Foreign:
		a.foreign = append(a.foreign, need.Name)
	case need.Folder != "":
		a.outside = append(a.outside, path.Base(need.Folder))
	default:
		cause := cmp.Or(o.cause, errors.New("it was not resolved"))
		a.unresolved[cause.Error()], a.passing = append(a.unresolved[cause.Error()], need.Name), a.passing || fault.IsPassing(cause)
	}
}

func (a *account) cause() string {
	causes := slices.Compact(slices.Sorted(slices.Values(a.causes)))
	for _, lock := range slices.Sorted(maps.Keys(a.stale)) {
		causes = append(causes, "it declares "+depfile.Some(a.stale[lock])+", which "+lock+" lacks")
	}
	if a.foreign != nil && !slices.Contains(causes, depfile.ForeignCause(a.foreign)) { // a lock has said so itself
		causes = append(causes, depfile.ForeignCause(a.foreign))
	}
	if a.outside != nil {
		causes = append(causes, "it requires a folder that is no package in the repository: "+depfile.Some(a.outside))
	}
	for _, cause := range slices.Sorted(maps.Keys(a.unresolved)) {
		causes = append(causes, "of "+depfile.Some(a.unresolved[cause])+", only exact pins are known, without what they require: "+cause)
	}
	const most = 6
	if len(causes) > most {
		causes = append(causes[:most], "and more")
	}
	return strings.Join(causes, "; ")
}
