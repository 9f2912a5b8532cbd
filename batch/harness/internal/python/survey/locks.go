package survey

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
)

// nodeOf is nil for a package that is foreign.
func (s *Survey) nodeOf(f *depfile.File, p *depfile.Package) *node {
	if !slices.Contains(s.locks, f) {
		s.locks = append(s.locks, f)
	}
	if _, seen := s.locked[p]; !seen && p.Folder != "" {
		s.locked[p] = s.own(p.Folder, cmp.Or(s.Reader.Name(p.Folder), p.Name))
	} else if !seen && !p.Foreign {
		s.locked[p] = s.release(p.Name, p.Version)
	}
	if n := s.locked[p]; n != nil && p.Scope != "" {
		n.widen(p.Scope)
		s.scoped[p] = true
	}
	return s.locked[p]
}

// addLock takes all of a lock, whatever needs it.
func (s *Survey) addLock(f *depfile.File) {
	for _, p := range f.Lock.Packages {
		s.nodeOf(f, p)
	}
	for _, need := range f.Lock.Direct {
		need.File = f.Path
		for _, p := range f.Lock.Find(need) {
			s.attach(need, s.locked[p])
		}
	}
}

// locksOf returns the locks that a folder's other files can go by.
func (s *Survey) locksOf(home string) []*depfile.File {
	return slices.DeleteFunc(append([]*depfile.File{s.Reader.ProjectLock(home)}, s.Reader.Files(home)...), func(f *depfile.File) bool {
		return f == nil || f.Lock == nil || strings.HasSuffix(f.Path, ".py.lock") // that of one script
	})
}

// takeFrom settles a need if the lock has its package. A lock that was made from the need's file knows its scope best.
func (s *Survey) takeFrom(f *depfile.File, need depfile.Need, madeFromIt bool) bool {
	found := f.Lock.Find(need)
	if need.Name == "" || len(found) == 0 {
		return false
	}
	for _, p := range f.Lock.Reach(need) {
		if n := s.nodeOf(f, p); n != nil && (p.Scope == "" || !madeFromIt) {
			n.widen(need.Scope)
			s.scoped[p] = true
		}
	}
	for _, p := range found {
		s.settle(need, s.locked[p])
	}
	return true
}

// takeFromAny settles a need by a lock that was not made from it, if one has a version that it allows.
// A lock of a narrower scope serves only if it shows which other packages the need brings.
func (s *Survey) takeFromAny(locks []*depfile.File, need depfile.Need) {
	for _, narrower := range []bool{false, true} {
		for _, f := range locks {
			if slices.ContainsFunc(f.Lock.Find(need), func(p *depfile.Package) bool {
				return (p.Version == "" || pep.Allows(need.Specifier, p.Version)) && (depfile.Wider(p.Scope, need.Scope) == p.Scope || narrower && f.Lock.HasEdges)
			}) {
				s.takeFrom(f, need, false)
				return
			}
		}
	}
}

// joinLocked adds the locks' edges, and says of a package whose use no file tells that it is unknown.
func (s *Survey) joinLocked() {
	for _, f := range s.locks {
		for _, p := range f.Lock.Packages {
			n := s.locked[p]
			if n == nil {
				continue
			}
			if n.complete = n.complete || f.Lock.HasEdges; !s.scoped[p] {
				n.widen("")
			}
			for _, need := range p.Needs {
				for _, required := range f.Lock.Find(need) {
					if s.locked[required] != nil {
						n.requires = append(n.requires, s.locked[required])
					}
				}
			}
		}
	}
}
