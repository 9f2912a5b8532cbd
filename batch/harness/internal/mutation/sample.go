package mutation

import (
	"cmp"
	"math"
	"slices"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// A Draw decides which mutants are judged. Each has a rank between 0 and 1, from the seed and its id alone,
// and is drawn if that is below Chance. So a lower chance only takes mutants out of the sample.
type Draw struct {
	Seed   seed.Seed
	Chance float64
	ranks  map[*Site]float64
}

// NewDraw ranks some sites.
func NewDraw(s seed.Seed, chance float64, sites []*Site) *Draw {
	d := &Draw{Seed: s, Chance: chance, ranks: map[*Site]float64{}}
	for _, site := range sites {
		d.ranks[site] = float64(s.Stream("sample", site.ID).Uint64()>>11) / (1 << 53)
	}
	return d
}

// Has reports whether a site is drawn.
func (d *Draw) Has(site *Site) bool { return d.ranks[site] < d.Chance }

// Drawn returns those of some sites that are drawn, by rank.
func (d *Draw) Drawn(sites []*Site) []*Site {
	sites = slices.DeleteFunc(slices.Clone(sites), func(site *Site) bool { return !d.Has(site) })
	slices.SortFunc(sites, func(a, b *Site) int { return cmp.Compare(d.ranks[a], d.ranks[b]) })
	return sites
}

// StopAt takes a site out of the sample, and all that rank after it.
func (d *Draw) StopAt(site *Site) { d.Chance = min(d.Chance, d.ranks[site]) }

// sample is nil if all were drawn.
func (d *Draw) sample(drawn int) *runs.Sample {
	if drawn == len(d.ranks) {
		return nil
	}
	return &runs.Sample{Of: len(d.ranks), Seed: d.Seed.String(), Chance: d.Chance, Margin: margin(drawn, len(d.ranks))}
}

// margin is for a share of one half, where it is widest, so that it holds for every share of the sample.
func margin(drawn, all int) float64 {
	const z95 = 1.96
	if drawn == 0 {
		return 1
	}
	finite := float64(all-drawn) / float64(all-1)
	return math.Ceil(z95*math.Sqrt(0.25/float64(drawn)*finite)*1e4) / 1e4
}
