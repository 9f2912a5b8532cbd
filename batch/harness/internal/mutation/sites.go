// Package mutation tries tests against mutants: the repository's own suites, and generated tests. It knows no language.
package mutation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A Site is a mutant, with what is known of it so far.
type Site struct {
	runs.Mutant
	Unit   string
	Switch int    // 0 if it cannot be switched at run time
	Doubt  string // why the verdict of the repository's suite is unknown, if it is
}

// Noticed reports whether a test of the repository is known to fail or to hang under it.
func (s *Site) Noticed() bool { return noticed(s.BaselineStatus) }

func noticed(status string) bool { return status != "" && status != runs.Survived }

// Sites are all mutants and statements of a component.
type Sites struct {
	All       []*Site
	ByUnit    map[string][]*Site
	ByID      map[string]*Site
	Blocks    map[string][]adapter.Block // by unit
	Invalid   int
	Uncounted []runs.Gap // the units whose mutants could not be listed
	narrowed  bool
	bySwitch  map[int]*Site
	blockAt   map[int]blockPlace
}

type blockPlace struct {
	unit  string
	index int
}

// List finds the mutants of some units.
func List(units []adapter.Unit) (*Sites, error) {
	s := &Sites{
		ByUnit: map[string][]*Site{}, ByID: map[string]*Site{}, Blocks: map[string][]adapter.Block{},
		bySwitch: map[int]*Site{}, blockAt: map[int]blockPlace{},
	}
	for _, unit := range units {
		mutants, err := unit.Mutants()
		if reason, fatal := adapter.Fault(err); fatal != nil {
			return nil, fatal
		} else if err != nil {
			s.Uncounted = append(s.Uncounted, runs.Gap{Subject: "the mutants of " + unit.Name(), Reason: reason})
			continue
		}
		s.add(unit.Name(), mutants)
	}
	return s, nil
}

func (s *Sites) add(unit string, mutants adapter.Mutants) {
	var sites []*Site
	for _, mutant := range mutants.Switchable {
		site := &Site{Mutant: mutant.Mutant, Unit: unit, Switch: mutant.Switch}
		sites, s.bySwitch[site.Switch] = append(sites, site), site
	}
	for _, mutant := range mutants.SetAside {
		sites = append(sites, &Site{Mutant: mutant, Unit: unit})
	}
	identify(sites)
	for _, site := range sites {
		s.ByID[site.ID] = site
	}
	for i, block := range mutants.Blocks {
		s.blockAt[block.Switch] = blockPlace{unit, i}
	}
	s.All, s.ByUnit[unit], s.Blocks[unit] = append(s.All, sites...), sites, mutants.Blocks
	s.Invalid += mutants.Invalid
}

// Narrow forgets all but some sites. Those keep their ids.
func (s *Sites) Narrow(keep func(*Site) bool) {
	drop := func(site *Site) bool { return !keep(site) }
	s.All, s.narrowed = slices.DeleteFunc(s.All, drop), true
	for unit, sites := range s.ByUnit {
		s.ByUnit[unit] = slices.DeleteFunc(sites, drop)
	}
	maps.DeleteFunc(s.ByID, func(_ string, site *Site) bool { return drop(site) })
	maps.DeleteFunc(s.bySwitch, func(_ int, site *Site) bool { return drop(site) })
}

// BlocksOf returns the blocks among some switches.
func (s *Sites) BlocksOf(switches []int) (blocks []adapter.Block) {
	for _, number := range switches {
		if at, isBlock := s.blockAt[number]; isBlock {
			blocks = append(blocks, s.Blocks[at.unit][at.index])
		}
	}
	return blocks
}

// missedBy reports whether a run that covered some blocks can have executed none of the narrowed sites.
// A site in no block, such as a variable's first value, runs at start-up.
func (s *Sites) missedBy(covered []int) bool {
	ran := s.BlocksOf(covered)
	return s.narrowed && !slices.ContainsFunc(s.All, func(site *Site) bool {
		holds := func(b adapter.Block) bool { return b.File == site.File && b.First <= site.Line && site.Line <= b.Last }
		return slices.ContainsFunc(ran, holds) || !slices.ContainsFunc(s.Blocks[site.Unit], holds)
	})
}

// identify sorts a unit's sites, and names each by its function, its operator and its place among such sites.
// So an id survives any edit outside its function.
func identify(sites []*Site) {
	slices.SortStableFunc(sites, func(a, b *Site) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	before := map[string]int{}
	for _, site := range sites {
		kind := fmt.Sprintf("%q%q%q", site.Unit, cmp.Or(site.Function, site.File), site.Operator)
		site.ID = "m" + strings.TrimPrefix(runs.Digest(fmt.Append(nil, kind, before[kind])), "sha256:")[:12]
		before[kind]++
	}
}

// IDs names the mutants among some switches, sorted and once each.
func (s *Sites) IDs(switches ...[]int) (ids []string) {
	for _, number := range slices.Concat(switches...) {
		if site := s.bySwitch[number]; site != nil {
			ids = append(ids, site.ID)
		}
	}
	return sortedSet(ids)
}

// Fit reports whether a stored result speaks only of these sites. It does not if a unit's could not be listed this time.
func (s *Sites) Fit(r *SuiteResult) bool {
	for unit, places := range r.Covered {
		if slices.Max(places) >= len(s.Blocks[unit]) {
			return false
		}
	}
	return !slices.ContainsFunc(slices.Concat(r.Reached, r.Doubted), func(id string) bool { return s.ByID[id] == nil })
}

// Coverage gives, by unit, the places in its Blocks of those that ran.
type Coverage map[string][]int

// Coverage translates switches, which may change with other units, into places, which do not.
func (s *Sites) Coverage(switches []int) Coverage {
	coverage := Coverage{}
	for _, number := range sortedSet(switches) {
		if at, isBlock := s.blockAt[number]; isBlock {
			coverage[at.unit] = append(coverage[at.unit], at.index)
		}
	}
	return coverage
}

// Ran says of every block whether one of some runs covered it.
func (s *Sites) Ran(coverages ...Coverage) map[adapter.Block]bool {
	ran := map[adapter.Block]bool{}
	for _, blocks := range s.Blocks {
		for _, block := range blocks {
			ran[block] = false
		}
	}
	for _, coverage := range coverages {
		for unit, places := range coverage {
			for _, i := range places {
				ran[s.Blocks[unit][i]] = true
			}
		}
	}
	return ran
}

func sortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
