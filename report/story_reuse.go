package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// reuse sums up what a run took from earlier ones.
type reuse struct {
	units, suites int // reused or not, in the packages that record any reuse
	all           origin
	origins       []*origin // newest first
}

// An origin is an earlier run, and the names of what was taken from it.
type origin struct {
	runs.Origin
	units, suites []string
}

func (o *origin) add(r runs.Reused) {
	if r.Unit != "" {
		o.units = append(o.units, r.Unit)
	} else {
		o.suites = append(o.suites, r.Suite)
	}
}

func (o *origin) folder() string {
	return runs.FolderName(runs.Record{RunID: o.RunID, Started: o.Started})
}

func reuseOf(run *runs.Run) (r reuse) {
	byID := map[string]*origin{}
	for _, p := range run.Packages {
		if p.Results == nil || p.Results.Reuse == nil {
			continue
		}
		r.units, r.suites = r.units+p.Results.Reuse.Units, r.suites+p.Results.Reuse.Suites
		for _, reused := range p.Results.Reuse.Reused {
			if byID[reused.RunID] == nil {
				byID[reused.RunID] = &origin{Origin: reused.Origin}
			}
			byID[reused.RunID].add(reused)
			r.all.add(reused)
		}
	}
	r.origins = slices.SortedFunc(maps.Values(byID), func(a, b *origin) int {
		return strings.Compare(b.folder(), a.folder())
	})
	return r
}

func (r reuse) folders() (folders []string) {
	for _, o := range r.origins {
		folders = append(folders, o.folder())
	}
	return folders
}

// said links the newest origin, whose folder lies beside the run's own unless it was moved or removed.
func (r reuse) said() Line {
	if len(r.origins) == 0 {
		return nil
	}
	var parts []string
	if n := len(r.all.units); n > 0 {
		parts = append(parts, fmt.Sprintf("%d of %s", n, Count(r.units, "unit")))
	}
	if n := len(r.all.suites); n > 0 {
		parts = append(parts, fmt.Sprintf("%d of %s", n, Count(r.suites, "suite")))
	}
	said := line("reused ", strings.Join(parts, " and "), " from the run of ", r.origins[0].link())
	if earlier := len(r.origins) - 1; earlier > 0 {
		said = line(said, " and ", Count(earlier, "earlier run"))
	}
	return said
}

func (o *origin) link() Span { return link(moment(o.Started), "../"+o.folder()+"/"+runs.StoryFile) }

func (r reuse) sentence() Line {
	if len(r.origins) == 0 {
		return nil
	}
	return line("This run ", r.said(), ", since nothing that they depend on had changed.")
}

func reuseBlocks(r reuse) []Block {
	if len(r.origins) == 0 {
		return nil
	}
	var rows [][]Line
	var names []Line
	for _, o := range r.origins {
		rows = append(rows, row(o.link(), code(o.RunID), code(ShortCommit(o.Head)), len(o.units), len(o.suites)))
		for _, unit := range o.units {
			names = append(names, line("The generated tests of ", code(unit), ", from ", code(o.RunID)))
		}
		for _, suite := range o.suites {
			names = append(names, line("The results of the suite ", code(suite), ", from ", code(o.RunID)))
		}
	}
	return []Block{
		paragraph("A unit is code that gets its generated tests together. A suite is tests of the repository that start ",
			"together. These were not run again here; a replay does run them."),
		table(rows, "From the run of", "Run", "Commit", "Units", "Suites"),
		fold(ofWhichTheFirst(Count(len(names), "reused result"), len(names), testsShown),
			Block{List: names[:min(len(names), testsShown)]}),
	}
}
