package change

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// advisories adds those that the head has gained, unless the run has cleared them.
func (c *conclusion) advisories() {
	run := c.env.Run
	for _, item := range run.Worklist.Dependencies() {
		for _, a := range stage.Gained(run.Lookup, item) {
			var draft runs.Exposure
			for _, p := range run.Packages {
				if i := slices.IndexFunc(p.Drafts(), func(x runs.Exposure) bool { return x.ID == a.ID && x.About(item, item.Version) }); i >= 0 {
					draft = p.Drafts()[i]
				}
			}
			if draft.Status != runs.VEXNotAffected || a.Malicious {
				file, line := c.placeOfPackage(item)
				c.add(runs.ChangeFinding{
					Kind: runs.KindAdvisory, Subject: item.Package, Before: item.OldVersion, After: item.Version,
					Advisory: &a, Reached: draft.Status == runs.VEXAffected, File: file, Line: line,
				})
			}
		}
	}
	c.unknownAdvisories()
}

// unknownAdvisories says nothing of a gap that the base has too, in a file that the change leaves alone.
func (c *conclusion) unknownAdvisories() {
	run, hides := c.env.Run, []runs.ChangeKind{runs.KindAdvisory}
	for _, gap := range run.Worklist.Gaps {
		old := slices.ContainsFunc(run.Worklist.BaseGaps, func(was runs.Gap) bool { return was.Subject == gap.Subject })
		if !old || slices.Contains(c.env.Base.Files, gap.Subject) {
			c.unknown(runs.ChangeGap{Gap: runs.Gap{Subject: "the dependencies in " + gap.Subject, Reason: gap.Reason}, Hides: hides})
		}
	}
	if i := slices.IndexFunc(c.env.Focus.Dependencies, func(item runs.Item) bool { return item.Advisories == nil }); i >= 0 {
		reason := run.Lookup.Error
		for _, gap := range run.Lookup.Gaps {
			reason = cmp.Or(reason, gap.Reason)
		}
		c.unknown(runs.ChangeGap{Gap: runs.Gap{Subject: "the advisories of " + c.env.Focus.Dependencies[i].Package, Reason: reason}, Hides: hides})
	}
}

// placeOfPackage is a changed line of a dependency file that names it, or else the first changed line of such a file.
func (c *conclusion) placeOfPackage(item runs.Item) (file string, line int) {
	for _, f := range c.env.Run.Worklist.Files {
		content, _ := fs.ReadFile(c.env.Source, f.Path) // one that cannot be read has no place to point to
		lines := strings.Split(string(content), "\n")
		for _, number := range c.env.Base.Changed[f.Path] {
			if number <= len(lines) && strings.Contains(adapter.Canonical(lines[number-1]), adapter.Canonical(item.Package)) {
				return f.Path, number
			} else if file == "" && f.Ecosystem == item.Ecosystem {
				file, line = f.Path, number
			}
		}
	}
	return file, line
}
