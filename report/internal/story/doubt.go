package story

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/fleet"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// Doubted stands in for the story of a run that does not verify.
// It says what is wrong and what to do, and repeats nothing that the run says.
func Doubted(run *runs.Run, v runs.Verification) Document {
	d := Document{Title: doubtedTitle(run)}
	cause, remedy := diagnose(run, v)
	var damage []Line
	for _, problem := range run.Damage {
		damage = append(damage, line(Span{Text: "Damaged.", Tone: Bad}, " ", code(problem.File), ": ",
			quotation.ReplaceAllString(problem.Detail, "…"), "."))
	}
	d.Add("outcome", "Outcome", paragraph(cause), Block{List: damage},
		paragraph("This site shows none of the run's results, and has no copy of its files."), paragraph(remedy))
	d.Add("goals", "Goals", paragraph("All goals are ", Span{Text: string(runs.NotMeasured), Tone: Unknown}, "."))
	if !fleet.NeverSigned(run) {
		d.Add("evidence", "Evidence", evidenceBlocks(v)...)
	}
	return d
}

// A decoder's error can quote the record.
var quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func doubtedTitle(run *runs.Run) string {
	d := fleet.DoubtedDigest(run, runs.Verification{})
	if d.Started.IsZero() {
		return d.Repository
	}
	return d.Repository + ", " + words.Moment(d.Started)
}

func diagnose(run *runs.Run, v runs.Verification) (cause, remedy Line) {
	warning := line(Span{Text: "Do not rely on this run.", Tone: Bad}, " ")
	const again, carries = "run the repository again", "This quiet night takes its results from an earlier run, which "
	restoreCarried := line("Restore that run's folder from a copy, or run a batch with ", code("--fresh"), ".")
	own := slices.IndexFunc(v.Problems, func(p runs.Problem) bool { return !strings.HasPrefix(p.File, "../") })
	switch {
	case fleet.NeverSigned(run):
		return line(Span{Text: "Incomplete.", Tone: Unknown},
				" The run was stopped before it was signed, or is still going."),
			line("If it is not still going, ", again, ". The ", code(runs.StoryFile), " in its folder tells how far it got.")
	case len(v.Problems) == 0:
		whose := "It"
		if !slices.ContainsFunc(v.Statements, func(s runs.SignedStatement) bool { return !s.TrustedKey }) {
			whose = "The run that this quiet night carries"
		}
		return line(warning, whose,
				" is signed by someone whom this site does not trust, or on a day for which it does not trust them."),
			line("If the signer is yours, add it to ", code("trusted_keys"), " or ", code("signers"),
				" in the fleet file. Otherwise find out who put the run there, and remove it.")
	case own < 0:
		return line(warning, carries, "does not verify: ", problemLine(v.Problems[0])), restoreCarried
	case len(v.Problems) == 1 && v.Problems[0].File == runs.CarriedFile && signedAsItIs(v, runs.CarriedFile):
		became := map[bool]string{true: "is gone: ", false: "has lost or changed its statement: "}[run.Source == nil]
		return line(warning, carries, became, problemLine(v.Problems[0])), restoreCarried
	case v.Trust == runs.Broken:
		differing := slices.IndexFunc(v.Problems, func(p runs.Problem) bool { return p.Match != runs.Absent })
		return line(warning, "Its evidence is broken: ", problemLine(v.Problems[differing])),
			line("Find out what changed the folder. Then restore it from a copy, or ", again, ".")
	}
	return line(warning, "A part of its evidence is missing: ", problemLine(v.Problems[own])),
		line("Restore the folder from a copy, or ", again, ".")
}

func signedAsItIs(v runs.Verification, file string) bool {
	return slices.ContainsFunc(v.Statements, func(s runs.SignedStatement) bool {
		return slices.Contains(s.Subjects, runs.Subject{Name: file, Match: runs.Matching})
	})
}

func problemLine(problem runs.Problem) Line {
	return line(code(problem.File), " ", problem.Detail, ".")
}

// AssessVerified is Assess for a reader, who may take no verdict from a run that does not verify.
func AssessVerified(run *runs.Run, v runs.Verification) runs.Assessment {
	if v.Holds() {
		return goals.Assess(run, v)
	}
	var assessment runs.Assessment
	for i, goal := range goals.All {
		assessment.Goals = append(assessment.Goals, runs.Goal{
			ID: goals.ID(i), Goal: goal.Title, Verdict: runs.NotMeasured, Evidence: []string{},
			Measurement: "The run does not verify: " + fleet.DoubtOf(run, v) + ".",
		})
	}
	return assessment
}
