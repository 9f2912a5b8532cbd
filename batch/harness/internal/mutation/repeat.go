package mutation

import (
	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A kill by a test that fails now and then hardly ever repeats, so a few repeats show such a test where many runs
// with no mutant on would not. A test repeats its first kills and then every fourth, or all once one did not repeat.
const (
	firstRepeats = 6
	laterRepeats = 4
)

func (s *Suite) toRepeat(notices []notice) (repeated []notice) {
	for _, n := range notices {
		if n.by == nil || s.Result.Verdicts[n.site.ID].Status != runs.Killed {
			continue
		}
		if n.by.kills++; n.by.unsteady || n.by.kills <= firstRepeats || n.by.kills%laterRepeats == 0 {
			repeated = append(repeated, n)
		}
	}
	return repeated
}

// voidUnrepeated leaves a mutant whose kill did not repeat to the other tests, and unknown if none of them kills it.
// The test may be flaky, or the mutant may have made the code so.
func (s *Suite) voidUnrepeated(repeated []notice, results []adapter.TrialResult) {
	r := &s.Result
	for i, n := range repeated {
		if Status(results[i]) != runs.Survived {
			continue
		}
		s.unrepeated[n.site] = append(s.unrepeated[n.site], n.by)
		r.Verdicts[n.site.ID], r.Doubted = Verdict{}, append(r.Doubted, n.site.ID)
		if !n.by.unsteady {
			n.by.unsteady = true
			for _, site := range s.sitesWith(func(v Verdict) bool { return v.By == n.by.name }) {
				r.Verdicts[site.ID] = Verdict{}
			}
		}
	}
}
