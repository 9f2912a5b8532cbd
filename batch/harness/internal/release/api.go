package release

import (
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// API says what became of the public declarations.
func (d *Diff) API() *runs.APIDiff {
	api := &runs.APIDiff{}
	public := func(p *Piece) bool { return p.Public && !p.InTest }
	for _, p := range where(d.Gone, public) {
		// Where a module can import a name and offer it again, a declaration that moved is still there.
		if !slices.ContainsFunc(d.Pieces, func(is *Piece) bool {
			return is.Package == p.Package && is.Name == p.owner() && (is.Kind == adapter.KindImport || p.Kind == adapter.KindImport)
		}) {
			api.Breaking = append(api.Breaking, runs.APIBreak{Symbol: p.FullName(), Change: "was removed"})
		}
	}
	for _, p := range where(d.Pieces, func(p *Piece) bool { return public(p) && p.Changed && p.Kind != adapter.KindImport }) {
		if p.Was == nil {
			api.Added = append(api.Added, p.FullName())
		} else if change := breaks(p.Was.Declaration, p.Declaration); change != "" {
			api.Breaking = append(api.Breaking, runs.APIBreak{Symbol: p.FullName(), Change: change})
		}
	}
	api.Edited = len(d.Edited())
	return api
}

func (p *Piece) owner() string {
	owner, _, _ := strings.Cut(p.Name, ".")
	return owner
}

func breaks(was, is adapter.Declaration) string {
	var changes []string
	for _, promise := range was.Promises {
		if !slices.Contains(is.Promises, promise) {
			changes = append(changes, "no longer has "+promise)
		}
	}
	for _, demand := range is.Demands {
		if !slices.Contains(was.Demands, demand) {
			changes = append(changes, "now needs "+demand)
		}
	}
	return strings.Join(changes, "; ")
}

// Edited returns the production code that both releases have, and that differs.
func (d *Diff) Edited() []*Piece {
	return where(d.Pieces, func(p *Piece) bool { return p.Changed && p.Was != nil && !p.InTest && p.Kind != adapter.KindImport })
}
