package generate

import (
	"context"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/carve"
)

// carve notes the real calls of a unit's functions. A unit that will get no test needs none, unless a check compares its edits, and tests that do not build
// have none to give.
func (g *generation) carve(ctx context.Context, s *searched) error {
	calls := g.replayed
	if seen := g.nightsCalls(s); len(seen) > 0 && g.env.Replayed == nil {
		calls = seen
	} else if carver, carves := s.Unit.(adapter.Carver); carves && g.env.Replayed == nil && (len(g.aimed(s)) > 0 || g.env.Focus != nil && !s.whole) {
		var inexact bool
		var err error
		calls, inexact, err = carver.Carve(ctx)
		if _, fatal := adapter.Fault(err); fatal != nil {
			return fatal
		} else if inexact {
			s.Generated.Inexact = append(s.Generated.Inexact, "the clock stopped the tests that show how "+s.Name()+" is called")
		}
	}
	s.Generated.Real = carve.Calls{}
	for _, target := range s.Targets() {
		for _, args := range calls[target.Symbol] {
			if target.Admits(args.Items) {
				s.Generated.Real[target.Symbol] = append(s.Generated.Real[target.Symbol], args)
			}
		}
	}
	return nil
}
