package measure

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
)

// A turn is one suite's part of the measurement. Suites that execute the same mutants face them one after another:
// each gets only those that are still alive, and the result must not depend on which was quicker.
type turn struct {
	adapter.OwnSuite
	reaches    []string // units, sorted
	after      []*turn  // the earlier ones that link any of those
	othersWait bool
	reached    *promise[[]string] // the mutants that its tests execute, sorted
	verdicts   *promise[map[string]mutation.Verdict]
	result     *unit.Suite   // nil if it was late
	relevance  time.Duration // what that took
}

func newTurn(suite adapter.OwnSuite) *turn {
	return &turn{
		OwnSuite: suite, reaches: slices.Sorted(slices.Values(suite.Reaches())),
		reached: newPromise[[]string](), verdicts: newPromise[map[string]mutation.Verdict](),
	}
}

// wait returns the verdicts of the earlier suites that execute any of the same mutants.
func (t *turn) wait(ctx context.Context, reached []string) (earlier []map[string]mutation.Verdict, _ error) {
	reached = slices.Sorted(slices.Values(reached))
	t.reached.set(reached)
	for _, other := range t.after {
		if overlap(other.reached.get(ctx), reached) {
			earlier = append(earlier, other.verdicts.get(ctx))
		}
	}
	return earlier, ctx.Err()
}

func overlap(names, sorted []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return found
	})
}

// A promise keeps the first value that it is set to.
type promise[T any] struct {
	once  sync.Once
	kept  chan struct{}
	value T
}

func newPromise[T any]() *promise[T] { return &promise[T]{kept: make(chan struct{})} }

func (p *promise[T]) set(value T) {
	p.once.Do(func() {
		p.value = value
		close(p.kept)
	})
}

// get returns the zero value if ctx ends first.
func (p *promise[T]) get(ctx context.Context) (value T) {
	select {
	case <-p.kept:
		return p.value
	case <-ctx.Done():
		return value
	}
}
