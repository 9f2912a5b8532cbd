package fleet

import (
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/words"
)

// lostAccessShownFor outlasts a long weekend. No decision can accept a change, so it must not be told for ever.
const lostAccessShownFor = 7 * day

// lostAccess returns the run that saw routes stop refusing a caller, while the repository's code is still that run's.
func (m *member) lostAccess(now time.Time) *sighting {
	standing := m.now.standing()
	if standing == nil {
		return nil
	}
	i := slices.IndexFunc(m.runs, func(r *sighting) bool {
		return len(r.OpenedRoutes) > 0 && r.counts() && r.Commit == standing.Commit && now.Sub(r.at) <= lostAccessShownFor
	})
	if i < 0 {
		return nil
	}
	return m.runs[i]
}

// lostAccessLine links to the run that has the requests, since a quiet night's page does not repeat them.
func (d Digest) lostAccessLine() Line {
	return line("Since commit ", code(d.Head), ", callers who were refused before can reach ",
		link(words.Count(len(d.OpenedRoutes), "route"), d.Page), ": ", words.Some(d.OpenedRoutes, ", "), ".")
}
