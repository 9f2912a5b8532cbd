package mutation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// Verdicts gathers what the repository's suites say, one after another, and writes it into the sites.
type Verdicts struct {
	sites   *Sites
	Draw    *Draw
	reached map[*Site]bool
	tried   map[*Site]bool  // false once a suite that reaches it has given no verdict
	linked  map[string]bool // the units that some suite could run
	entered map[string]bool
}

// NewVerdicts starts with no suite.
func NewVerdicts(sites *Sites, draw *Draw) *Verdicts {
	return &Verdicts{
		sites: sites, Draw: draw,
		reached: map[*Site]bool{}, tried: map[*Site]bool{}, linked: map[string]bool{}, entered: map[string]bool{},
	}
}

// Open returns, by rank, the drawn mutants that a suite reaches, that no earlier one noticed and that it has not judged.
func (v *Verdicts) Open(r *SuiteResult, earlier []map[string]Verdict) []*Site {
	var open []*Site
	for _, id := range r.Reached {
		notices := func(verdicts map[string]Verdict) bool { return noticed(verdicts[id].Status) }
		if _, judged := r.Verdicts[id]; !judged && !slices.ContainsFunc(earlier, notices) {
			open = append(open, v.sites.ByID[id])
		}
	}
	return v.Draw.Drawn(open)
}

// Add takes the result of a suite that can run the code of some units.
func (v *Verdicts) Add(r *SuiteResult, reaches []string) {
	for _, id := range r.Reached {
		site := v.sites.ByID[id]
		verdict, judged := r.Verdicts[id]
		v.tried[site], v.reached[site] = judged && (v.tried[site] || !v.reached[site]), true
		switch {
		case !judged || site.Noticed() || verdict.Status == runs.Survived:
		case verdict.Status == "":
			site.Doubt = cmp.Or(site.Doubt, doubtSetAside)
		default:
			site.BaselineStatus, site.BaselineKilledBy = verdict.Status, verdict.By
		}
	}
	for _, unit := range reaches {
		v.linked[unit] = true
		for _, site := range v.sites.ByUnit[unit] {
			site.Doubt = cmp.Or(site.Doubt, r.Doubt)
		}
	}
	for _, id := range r.Doubted {
		v.sites.ByID[id].Doubt = cmp.Or(v.sites.ByID[id].Doubt, doubtSetAside)
	}
	for _, function := range r.Entered {
		v.entered[function] = true
	}
}

// Conclude calls a mutant alive only where every test that could notice it has had its turn.
func (v *Verdicts) Conclude() {
	for _, site := range v.sites.All {
		mayRun := site.Switch == 0 && v.linked[site.Unit] && (site.Function == "" || v.entered[site.Function])
		switch {
		case !v.Draw.Has(site) && v.reached[site]: // whether it was judged before the budget ended is chance
			site.BaselineStatus, site.BaselineKilledBy = "", ""
		case site.Noticed():
			site.Doubt = ""
		case site.Doubt != "":
		case mayRun:
			site.Doubt = doubtFixed
		case !v.reached[site]:
			site.BaselineStatus, site.BaselineUnreached = runs.Survived, true
		case v.tried[site]:
			site.BaselineStatus = runs.Survived
		}
	}
}

// Strength counts the drawn mutants. byPatch has the ids of those that a test of the patch kills.
func (v *Verdicts) Strength(byPatch map[string]bool) *runs.Strength {
	s, causes := &runs.Strength{}, map[string]int{}
	for _, site := range v.sites.All {
		if !v.Draw.Has(site) {
			continue
		}
		switch s.Sites++; site.BaselineStatus {
		case "":
			s.Unknown++
			causes[cmp.Or(site.Doubt, DoubtLate)]++
		case runs.Killed:
			s.Own++
			s.WithPatch++
		case runs.Survived:
			if byPatch[site.ID] {
				s.WithPatch++
			}
			if site.BaselineUnreached {
				s.Unreached++
			}
		default:
			s.Stopped++
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(causes)) {
		s.Causes = append(s.Causes, runs.Doubt{Reason: reason, Mutants: causes[reason]})
	}
	slices.SortStableFunc(s.Causes, func(a, b runs.Doubt) int { return b.Mutants - a.Mutants })
	s.Sample = v.Draw.sample(s.Sites)
	return s
}
