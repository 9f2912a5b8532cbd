package analyze

import (
	"fmt"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

// A tracer answers from an earlier run's call graph while that holds, since building one can take a minute.
type tracer struct {
	env     *stage.Env
	pkg     *runs.Package
	usage   adapter.Usage
	earlier func() *unit.Traces
	answers map[string]adapter.Reach
	built   bool // some answer is from this run's own graph
}

func newTracer(env *stage.Env, p *runs.Package, usage adapter.Usage) *tracer {
	t := &tracer{env: env, pkg: p, usage: usage, answers: map[string]adapter.Reach{}}
	t.earlier = sync.OnceValue(func() *unit.Traces {
		if stored := env.Reuse.Earlier(p).Traces; stored != nil && stored.Holds(env.Reuse.Head, usage.TraceInputs()) {
			return stored
		}
		return &unit.Traces{}
	})
	return t
}

func (t *tracer) trace(importPath string, symbols []string) adapter.Reach {
	if !t.usage.Imported[importPath] { // that takes no graph
		return t.usage.Trace(importPath, symbols)
	}
	question := fmt.Sprintf("%s %q", importPath, symbols)
	reach, known := t.earlier().Answers[question]
	if !known {
		reach, t.built = t.usage.Trace(importPath, symbols), true
	}
	if reach.Unanalysed == "" {
		t.answers[question] = reach
	}
	return reach
}

// store keeps the answers for later runs, and notes in the usage record where they are from.
func (t *tracer) store() error {
	if len(t.answers) == 0 {
		return nil
	}
	key := t.earlier().Key
	if t.built {
		key = t.env.Key(t.usage.TraceInputs(), nil)
	} else {
		t.pkg.Usage.TracedIn = &key.Origin
	}
	return t.env.WriteStore(t.pkg, unit.Store{Traces: &unit.Traces{Key: key, Answers: t.answers}})
}
