package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// measureStage has no folder of its own, and earlier versions did not have it.
const measureStage = "measure"

// stages are those that every run goes through, with how to tell what each did.
var stages = []struct {
	folder, title, read string
	did                 func(*runs.Run) Line
}{
	{"selfcheck", "Self-verification", "The failure register", didSelfcheck},
	{"intake", "Intake", "The commit and its manifests", didIntake},
	{"analyze", "Analysis", "The work list and the source", eachPackage(didAnalyze)},
	{measureStage, "Measurement", "The repository's own tests", eachPackage(didMeasure)},
	{"generate", "Generation", "Each package's facts", eachPackage(didGenerate)},
	{"execute", "Execution", "The candidate tests", eachPackage(didExecute)},
	{"triage", "Triage", "The verdicts and crashes", eachPackage(didTriage)},
	{"packet", "Packet", "The decisions and advisories", eachPackage(didPacket)},
	{"attest", "Attestation", "The patch and the results", eachPackage(didAttest)},
}

func hasFolder(run *runs.Run, folder string) bool {
	return slices.ContainsFunc(run.Files, func(file string) bool { return strings.HasPrefix(file, folder+"/") })
}

func stageTable(run *runs.Run) Block {
	var rows [][]Line
	for _, stage := range stages {
		did, took := stage.did(run), Span{}
		for _, timing := range run.Record.Timings {
			if timing.Stage == stage.folder {
				took = Span{Text: words.Seconds(timing.Seconds), Extent: extentOf(timing, run.Record.Timings)}
			}
		}
		if stage.folder == measureStage && len(did) == 0 && took.Text == "" {
			continue
		}
		ended := ""
		if run.Index != nil && !run.Index.Stages[stage.folder].Generated.IsZero() {
			ended = words.Moment(run.Index.Stages[stage.folder].Generated)
		}
		if len(did) == 0 && took.Text != "" {
			did = line("Had nothing to do.")
		} else if len(did) == 0 {
			did = line(Span{Text: "no record", Tone: Unknown})
		}
		rows = append(rows, row(stage.title, stage.read, did, took, ended))
	}
	return table(rows, "Stage", "Read", "Did and wrote", "Timeline", "Ended, by its index")
}

// extentOf places a stage between the start of the first and the end of the last.
func extentOf(stage runs.Timing, all []runs.Timing) *document.Extent {
	start, last := all[0].Started, all[len(all)-1]
	whole := last.Started.Sub(start).Seconds() + last.Seconds
	if whole <= 0 {
		return nil
	}
	const narrowest = 1
	width := max(100*stage.Seconds/whole, narrowest)
	return &document.Extent{From: words.Rounded(max(min(100*stage.Started.Sub(start).Seconds()/whole, 100-width), 0)),
		Width: words.Rounded(width)}
}

func didSelfcheck(run *runs.Run) Line {
	check := run.Selfcheck
	if check == nil {
		return nil
	}
	passed := figures.CountIf(check.Checks, func(c runs.Check) bool { return c.Status == runs.Pass })
	return line("Passed ", link(fmt.Sprintf("%d of %s", passed, words.Count(len(check.Checks), "register check")),
		runs.SelfcheckFile),
		". Sandbox probe: ", check.Sandbox.Status, ". Model probe: ", check.Model.Status, ".")
}

// foreignIntake is what another harness's index says of its work list, or nothing.
func foreignIntake(run *runs.Run) runs.IntakeSummary {
	return cmp.Or(run.Index, &runs.Index{}).Stages["intake"].Summary
}

func didIntake(run *runs.Run) Line {
	if intake := foreignIntake(run); run.Worklist == nil && intake.Rows > 0 {
		return line("Listed ", link(words.Count(intake.Rows, "package"), runs.IndexFile), ", of which ", intake.Changed,
			" changed. The work list is absent.")
	}
	if run.Worklist == nil {
		return nil
	}
	return line("Listed ", link(words.Count(len(run.Worklist.Items), "package"), runs.WorklistFile), "; ",
		figures.ExposureOf(run).Qualified(), ".")
}

func eachPackage(did func(*runs.Package) Line) func(*runs.Run) Line {
	return func(run *runs.Run) Line {
		var all Line
		for _, p := range run.Packages {
			if one := did(p); len(one) > 0 {
				all = append(all, line(code(p.Package), ": ", one, ". ")...)
			}
		}
		return all
	}
}

func didAnalyze(p *runs.Package) Line {
	if p.Facts == nil {
		return nil
	}
	return line(link(fmt.Sprintf("risk %d", p.Facts.Risk.Score), p.Path(runs.FactsFile)), ", ", p.Facts.Risk.Budget.Level,
		" budget")
}

func didMeasure(p *runs.Package) Line {
	if !figures.IsMeasured(p) {
		return nil
	}
	s := p.Mutation.Strength
	killed := link(fmt.Sprintf("%d of %s", s.Own, words.Count(s.Sites, "mutant")), p.Path(runs.MutationFile))
	return line(words.Count(p.Mutation.Baseline.Tests, "test"), " killed ", killed, ", with ", s.Unknown, " unknown")
}

func didGenerate(p *runs.Package) Line {
	if p.Manifest == nil {
		return nil
	}
	tests := 0
	for _, file := range p.Manifest.Files {
		tests += len(file.Tests)
	}
	wrote := line("wrote ", link(words.Count(tests, "test"), p.Path(runs.ManifestFile)))
	if p.Manifest.Tried > 0 {
		wrote = append(wrote, line(" after trying ", words.Count(p.Manifest.Tried, "input"))...)
	}
	return wrote
}

func didExecute(p *runs.Package) Line {
	if p.Results == nil {
		return nil
	}
	c := p.Results.Counts
	if c.Total == 0 && figures.IsMeasured(p) {
		return line("no generated test to run")
	}
	did := line(link(fmt.Sprintf("%d of %s", c.PassOnNew, words.Count(c.Total, "test")), p.Path(runs.ResultsFile)),
		" passed, ", c.Flaky, " flaky")
	if covered := p.Results.Coverage.Covered; covered > 0 {
		did = append(did, line(", covering ", words.Count(covered, "statement"))...)
	}
	if m := p.Mutation; m != nil && m.Valid > 0 {
		did = append(did, line("; ",
			link(fmt.Sprintf("%d of %s", m.Killed, words.Count(m.Valid, "mutant")), p.Path(runs.MutationFile)), " killed")...)
	}
	return did
}

func didTriage(p *runs.Package) Line {
	if p.Triage == nil {
		return nil
	}
	escalated := figures.CountIf(p.Triage.Findings, func(f runs.Finding) bool { return f.Escalated })
	return line(link(words.Count(len(p.Triage.Findings), "finding"), p.Path(runs.TriageFile)), ", ", escalated,
		" left for a person to decide")
}

func didPacket(p *runs.Package) Line {
	if p.Packet == nil {
		return nil
	}
	drafts := 0
	for _, n := range p.Packet.VEXCounts {
		drafts += n
	}
	return line(link(words.Count(len(p.Packet.TestsInPatch), "test"), p.Path(runs.PacketFile)), " offered, ",
		words.Count(drafts, "VEX draft"))
}

func didAttest(p *runs.Package) Line {
	if p.Attestation == nil {
		return nil
	}
	return line("signed ", link(words.Count(p.Attestation.Records, "provenance record"), p.Path(runs.AttestationFile)),
		" as ", p.Attestation.Result)
}
