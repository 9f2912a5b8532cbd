package release

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// Reached returns the edited pieces that some entry points of the newer release lead to, nearest first.
// It goes by names within a package and its imports, so it finds more than is really called.
func (d *Diff) Reached(ctx context.Context, isEntry func(*Piece) bool) ([]*Piece, error) {
	all, err := d.outline(ctx, d.New, d.code)
	if err != nil {
		return nil, err
	}
	type name struct{ pkg, short string }
	declared, imports := map[name][]*Piece{}, map[string][]string{}
	for _, p := range all {
		if key := (name{p.Package, p.shortName()}); p.Kind != adapter.KindImport {
			declared[key] = append(declared[key], p)
		} else if p.Imports != "" {
			imports[p.File] = append(imports[p.File], p.Imports)
		}
	}
	type place struct {
		file  string
		start int
	}
	edited := map[place]*Piece{}
	for _, p := range d.Edited() {
		edited[place{p.File, p.Start}] = p
	}
	var reached []*Piece
	for queue := where(all, isEntry); len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		if found := edited[place{p.File, p.Start}]; found != nil && !slices.Contains(reached, found) {
			reached = append(reached, found)
		}
		for _, short := range namesIn(p.Text) {
			for _, pkg := range append([]string{p.Package}, imports[p.File]...) {
				queue = append(queue, declared[name{pkg, short}]...)
				delete(declared, name{pkg, short})
			}
		}
	}
	return reached, nil
}
