package story

import (
	"fmt"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// decisions says what the harness chose, once for each kind of choice.
func decisions(run *runs.Run) Block {
	var rows [][]Line
	for _, p := range run.Packages {
		var name Span
		if len(run.Packages) > 1 {
			name = code(p.Package)
		}
		add := func(decision Line, reasons []string) {
			rows = append(rows, row(name, decision, strings.Join(reasons, "; ")))
		}
		if f := p.Facts; f != nil {
			add(line("Gave it a ", f.Risk.Budget.Level, " budget, at ",
				link(fmt.Sprint("risk ", f.Risk.Score), p.Path(runs.FactsFile))), f.Risk.Reasons)
		}
		if cut := cutReasons(p); len(cut) > 0 {
			add(line("Dropped ", link(words.Count(len(cut), "candidate"), p.Path(runs.ManifestFile)), " before execution"),
				tallied(cut))
		}
		if p.Triage == nil {
			continue
		}
		var actions []string
		for _, test := range p.Triage.Tests {
			if test.Fate() == runs.TestAccepted {
				test.Action = test.Verdict
			}
			actions = append(actions, test.Action)
		}
		if len(actions) > 0 {
			add(line("Accepted ", link(fmt.Sprintf("%d of %s", len(p.Accepted()), words.Count(len(actions), "test")),
				p.Path(runs.TriageFile))), tallied(actions))
		}
		if n := figures.CountIf(p.Triage.Findings, func(f runs.Finding) bool { return f.Escalated }); n > 0 {
			add(line("Left ", link(words.Count(n, "finding"), p.Path(runs.TriageFile)), " for a person to decide"),
				[]string{fmt.Sprint("confidence under ", p.Triage.Threshold)})
		}
	}
	return table(rows, "Package", "Decision", "Why")
}

func cutReasons(p *runs.Package) []string {
	if p.Manifest == nil {
		return nil
	}
	var reasons []string
	for _, file := range p.Manifest.Files {
		for _, cut := range file.Cut {
			reasons = append(reasons, cut.Reason)
		}
	}
	for _, discard := range p.Manifest.Discarded {
		if discard.Category != "" {
			reasons = append(reasons, discard.Reason)
		}
	}
	return reasons
}

// tallied gives each distinct phrase once, with how often it occurs.
func tallied(phrases []string) []string {
	times := map[string]int{}
	for _, phrase := range phrases {
		times[phrase]++
	}
	var said []string
	for _, phrase := range phrases {
		if n, first := times[phrase]; first {
			said = append(said, fmt.Sprintf("%s (%d)", phrase, n))
			delete(times, phrase)
		}
	}
	return said
}

// actions says what came out of the run, and what never does.
func actions(run *runs.Run) []Block {
	var taken []Line
	for _, p := range run.Packages {
		name := code(p.Package)
		if p.Packet != nil && len(p.Packet.TestsInPatch) > 0 {
			taken = append(taken, line("Wrote a patch of ",
				link(words.Count(len(p.Packet.TestsInPatch), "test"), p.Path(runs.PacketFile)), " for ", name, "."))
		}
		if p.VEX != nil && len(p.VEX.Statements) > 0 {
			taken = append(taken, line("Drafted ",
				link(words.Count(len(p.VEX.Statements), "VEX statement"), p.Path(runs.VEXFile)), " on ", name, "."))
		}
		if p.Attestation != nil {
			taken = append(taken, line("Signed ", link("a statement", p.Path(runs.AttestationFile)), " on ", name,
				", whose result is ", p.Attestation.Result, "."))
		}
		if p.Proposal != nil {
			taken = append(taken,
				line("Made a proposal for ", name, ", recorded as ", link(p.Proposal.Status, p.Path(runs.ProposalFile)), "."))
		}
	}
	for _, review := range run.Reviews {
		taken = append(taken, line("Pushed ", link("a branch", runs.ProposalFile.In(review.Destination)), " to the ",
			review.Destination, ", when asked to."))
	}
	if len(run.Reviews)+figures.CountIf(run.Packages, func(p *runs.Package) bool { return p.Proposal != nil }) == 0 {
		taken = append(taken, line("No pull request is recorded."))
	}
	return []Block{{List: taken}, paragraph(neverDoes)}
}

const neverDoes = "By design, a run merges nothing, changes no production code, deletes no test and publishes no " +
	"VEX statement."
