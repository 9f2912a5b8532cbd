package story

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// Enough to see what kind of release it is; usage.json has them all.
const breaksShown = 30

func dependencyLead(p *runs.Package) Line {
	lead := line(code(p.Package + " " + p.Version))
	switch {
	case p.OldVersion != "":
		lead = line(lead, " was ", p.Change, " from ", p.OldVersion, ", and")
	case p.Change == runs.ChangeAdded:
		lead = line(lead, " is new, and")
	}
	drafts := p.Drafts()
	cleared := figures.CountIf(drafts, func(x runs.Exposure) bool { return !x.Left && figures.IsCleared(x.Advisory, x) })
	counts := figures.Exposure{Known: true, Open: len(p.Advisories) - cleared, Cleared: cleared}
	if lead = line(lead, " has ", link(counts.String(), p.Path(runs.ExposuresFile)), "."); p.Advisories == nil {
		lead = line(lead[:len(lead)-2], "unknown advisories.")
	}
	if isMalicious(p) {
		lead = line(Span{Text: "Malicious.", Tone: Bad}, " Remove it, and look at every machine that has installed it. ",
			lead)
	}
	if fixed := figures.CountIf(drafts, func(x runs.Exposure) bool { return x.Status == runs.VEXFixed }); fixed > 0 {
		lead = line(lead, " Tests prove that the upgrade fixes ",
			link(words.Count(fixed, "advisory"), p.Path(runs.ProofsFile)), ".")
	}
	if len(drafts) > 0 && p.VEX != nil {
		lead = line(lead, " Confirm or correct ", link("the draft VEX statements", p.Path(runs.VEXFile)), ".")
	}
	if p.Results != nil {
		lead = line(lead, " ", packageLead(p))
	}
	return lead
}

func isMalicious(p *runs.Package) bool {
	return slices.ContainsFunc(p.Drafts(), func(x runs.Exposure) bool { return x.Malicious && !x.Left })
}

func dependencyBlocks(p *runs.Package) []Block {
	var blocks []Block
	if p.Proofs != nil {
		for _, attempt := range p.Proofs.Attempts {
			blocks = append(blocks, attemptBlock(attempt))
		}
	}
	if p.Usage == nil {
		return blocks
	}
	if diff := p.Usage.Diff; diff != nil {
		var rows [][]Line
		for _, change := range diff.Breaking {
			if change.Called || len(rows) < breaksShown {
				rows = append(rows, row(code(change.Symbol), change.Change, map[bool]string{true: "yes"}[change.Called]))
			}
		}
		blocks = append(blocks, paragraph("Since ", p.OldVersion, " its API has ",
			link(words.Count(len(diff.Breaking), "breaking change"), p.Path(runs.UsageFile)), " and ",
			words.Count(len(diff.Added), "addition"), ", and the code of ", words.Count(diff.Edited, "declaration"),
			" differs."), fold("Breaking changes", table(rows, "Symbol", "Change", "Called here")))
	}
	var sites [][]Line
	for _, site := range p.Usage.CallSites {
		sites = append(sites, row(code(site.Package+"."+site.Symbol), code(fmt.Sprint(site.File, ":", site.Line))))
	}
	return append(blocks, fold(words.Count(len(sites), "call site"), table(sites, "Symbol", "Place")))
}

func attemptBlock(a runs.Attempt) Block {
	var rows [][]Line
	for _, t := range a.Tests {
		o := t.Outcomes
		rows = append(rows, row(code(t.Name), t.Kind, o.Vulnerable, o.LastVulnerable, o.Fixed, o.Reverted, o.Upgraded,
			t.Verdict))
	}
	about := line(a.Basis)
	if len(a.Reverted) > 0 {
		about = line(about, " The revert check put back ", code(strings.Join(a.Reverted, ", ")), ".")
	}
	if len(a.Borrowed) > 0 {
		about = line(about, " The vulnerable version was lent ", code(strings.Join(a.Borrowed, ", ")), ".")
	}
	if a.RunID != "" {
		about = line(about, " The work was done by run ", code(a.RunID), ", at ", words.Moment(a.At), ".")
	}
	return fold(a.Advisory+": "+a.Outcome, paragraph(about),
		table(rows, "Test", "Kind", a.Vulnerable, a.LastVulnerable, a.Fixed, a.Fixed+" reverted", a.Upgraded, "Verdict"))
}
