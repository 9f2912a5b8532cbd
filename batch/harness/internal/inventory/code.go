package inventory

import (
	"context"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// ReadCode implements adapter.CodeReader.
func (p *Project) ReadCode(ctx context.Context) (map[string][]adapter.CodeLine, error) {
	all := map[string][]adapter.CodeLine{}
	for _, tested := range p.tested {
		code, err := adapter.ReadCode(ctx, tested.Project)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, code)
	}
	return all, nil
}

// IsTest implements adapter.CodeReader.
func (p *Project) IsTest(file string) bool {
	return slices.ContainsFunc(p.tested, func(t *Tested) bool { return adapter.IsTest(t.Project, file) })
}
