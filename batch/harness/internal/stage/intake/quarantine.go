package intake

import (
	"context"
	"fmt"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// quarantine keeps all code of an ecosystem from running while its graph has a malicious package, since any import could start that.
func quarantine(project adapter.Project, items []runs.Item, lookup runs.Lookup) adapter.Project {
	return quarantined{project, malicious(items, lookup)}
}

// malicious gives a reason for each type of package of which one is.
func malicious(items []runs.Item, lookup runs.Lookup) map[string]error {
	reasons := map[string]error{}
	for _, item := range items {
		for _, a := range lookup.Advisories {
			if a.Malicious && a.About(item, item.Version) {
				reasons[item.Type()] = fmt.Errorf("nothing was run, because %s reports %s %s as malicious", a.ID, a.Package, a.Version)
			}
		}
	}
	return reasons
}

type quarantined struct {
	adapter.Project
	reasons map[string]error
}

func (q quarantined) Component(ctx context.Context, item runs.Item) (adapter.Component, error) {
	if reason := q.reasons[item.Type()]; reason != nil {
		return adapter.Unbuilt(item.Package, reason), nil
	}
	return q.Project.Component(ctx, item)
}

func (q quarantined) Usage(ctx context.Context, item runs.Item) (adapter.Usage, error) {
	if _, barred := q.reasons[item.Type()]; barred {
		return adapter.Usage{Unread: true}, nil
	}
	return adapter.UsageOf(ctx, q.Project, item)
}

func (q quarantined) Library(item runs.Item) (adapter.Library, error) {
	if _, barred := q.reasons[item.Type()]; barred {
		return nil, nil
	}
	return adapter.LibraryOf(q.Project, item)
}

// LowestBringing runs no code, so nothing bars it.
func (q quarantined) LowestBringing(ctx context.Context, direct runs.Item, wanted runs.Move) (string, error) {
	return adapter.LowestBringing(ctx, q.Project, direct, wanted)
}

// ReadCode runs none either.
func (q quarantined) ReadCode(ctx context.Context) (map[string][]adapter.CodeLine, error) {
	return adapter.ReadCode(ctx, q.Project)
}

func (q quarantined) IsTest(file string) bool { return adapter.IsTest(q.Project, file) }
