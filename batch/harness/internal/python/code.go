package python

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/sandbox"
)

// ReadCode implements adapter.CodeReader. It leaves out a project that has no interpreter.
func (p *project) ReadCode(ctx context.Context) (map[string][]adapter.CodeLine, error) {
	code := map[string][]adapter.CodeLine{}
	for _, own := range p.packages {
		if own.workshop == nil {
			continue
		}
		_, err := own.workshop.Sealed(ctx, pytool.Command{
			Name: "reading.lines", Body: slices.Sorted(maps.Values(own.modules)), Time: readingTime,
			Mounts: []sandbox.Mount{{Host: own.workspace.Source, Inside: pytool.SourceInside}},
		}, &code)
		if _, fatal := adapter.Fault(err); fatal != nil { // its files then count as ones that cannot be compared
			return nil, fatal
		}
	}
	return code, nil
}

// IsTest implements adapter.CodeReader.
func (*project) IsTest(file string) bool {
	name := path.Base(file)
	return path.Ext(file) == ".py" && (testFile.MatchString(name) || name == "conftest.py")
}
