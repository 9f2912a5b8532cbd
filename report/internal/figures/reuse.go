package figures

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// Reuse sums up what a run took from earlier ones.
type Reuse struct {
	units, suites int // reused or not, in the packages that record any reuse
	all           Origin
	Origins       []*Origin // newest first
}

// An Origin is an earlier run, and the names of what was taken from it.
type Origin struct {
	runs.Origin
	Units, Suites []string
	Traced        []string // the dependencies for whose advisories its call graph was used
}

func (o *Origin) add(r runs.Reused) {
	if r.Unit != "" {
		o.Units = append(o.Units, r.Unit)
	} else {
		o.Suites = append(o.Suites, r.Suite)
	}
}

func (o *Origin) folder() string {
	return runs.FolderName(runs.Record{RunID: o.RunID, Started: o.Started})
}

// ReuseOf is empty for a run that computed everything, and for a pruned one.
func ReuseOf(run *runs.Run) (r Reuse) {
	byID := map[string]*Origin{}
	origin := func(o runs.Origin) *Origin {
		if byID[o.RunID] == nil {
			byID[o.RunID] = &Origin{Origin: o}
		}
		return byID[o.RunID]
	}
	for _, p := range run.Packages {
		if p.Usage != nil && p.Usage.TracedIn != nil {
			from := origin(*p.Usage.TracedIn)
			from.Traced, r.all.Traced = append(from.Traced, p.Package), append(r.all.Traced, p.Package)
		}
		if p.Results == nil || p.Results.Reuse == nil {
			continue
		}
		r.units, r.suites = r.units+p.Results.Reuse.Units, r.suites+p.Results.Reuse.Suites
		for _, reused := range p.Results.Reuse.Reused {
			origin(reused.Origin).add(reused)
			r.all.add(reused)
		}
	}
	r.Origins = slices.SortedFunc(maps.Values(byID), func(a, b *Origin) int {
		return strings.Compare(b.folder(), a.folder())
	})
	return r
}

// Folders names the folders of the origins.
func (r Reuse) Folders() (folders []string) {
	for _, o := range r.Origins {
		folders = append(folders, o.folder())
	}
	return folders
}

// Said links the newest origin, whose folder lies beside the run's own unless it was moved or removed.
func (r Reuse) Said() document.Line {
	if len(r.Origins) == 0 {
		return nil
	}
	var parts []string
	if n := len(r.all.Units); n > 0 {
		parts = append(parts, fmt.Sprintf("%d of %s", n, words.Count(r.units, "unit")))
	}
	if n := len(r.all.Suites); n > 0 {
		parts = append(parts, fmt.Sprintf("%d of %s", n, words.Count(r.suites, "suite")))
	}
	if len(r.all.Traced) > 0 {
		parts = append(parts, "the call graph")
	}
	said := document.Join("reused ", words.List(parts), " from the run of ", r.Origins[0].Link())
	if earlier := len(r.Origins) - 1; earlier > 0 {
		said = document.Join(said, " and ", words.Count(earlier, "earlier run"))
	}
	return said
}

// Link leads to the origin's story.
func (o *Origin) Link() document.Span {
	return document.Link(words.Moment(o.Started), "../"+o.folder()+"/"+runs.StoryFile)
}

// Sentence is empty if nothing was reused.
func (r Reuse) Sentence() document.Line {
	if len(r.Origins) == 0 {
		return nil
	}
	return document.Join("This run ", r.Said(), ", since nothing that bears on those results had changed.")
}
