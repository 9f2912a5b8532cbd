package report

import (
	"github.com/fleetproof/fleetproof/report/internal/story"
	"github.com/fleetproof/fleetproof/runs"
)

// Index is run-index.json.
func Index(run *runs.Run) runs.Index {
	return story.Index(run)
}

// Recommendation says in a sentence or two what to do about a package.
func Recommendation(p *runs.Package) Line {
	return story.Recommendation(p)
}

// Packet is packet.md: all that a reviewer needs for one package.
func Packet(run *runs.Run, p *runs.Package) Document {
	return story.Packet(run, p)
}

// PullRequest is the text of a request for the packages' tests.
// It links to nothing, since it is read away from the run folder.
func PullRequest(run *runs.Run, packages ...*runs.Package) Document {
	return story.PullRequest(run, packages...)
}

// A Comparison is a run beside its replay.
type Comparison = story.Comparison

// Compare says how a replay's dependencies, tests, verdicts and mutant outcomes differ from the original's.
func Compare(original, replay *runs.Run) Comparison {
	return story.Compare(original, replay)
}

// SeedLines is one seed of the store, for a terminal.
func SeedLines(record runs.SeedRecord) []string {
	return story.SeedLines(record)
}

// Story tells what a run did and found. It works on a run at any stage.
// previous is the run before it, or nil. The digest has no Page yet.
func Story(run *runs.Run, verification runs.Verification, previous *Digest) (Document, Digest) {
	return story.Story(run, verification, previous)
}

// Title names a run.
func Title(run *runs.Run) string {
	return story.Title(run)
}

// Outcome is the run's result in a few sentences.
func Outcome(run *runs.Run) Line {
	return story.Outcome(run)
}

// Doubted stands in for the story of a run that does not verify.
// It says what is wrong and what to do, and repeats nothing that the run says.
func Doubted(run *runs.Run, v runs.Verification) Document {
	return story.Doubted(run, v)
}

// AssessVerified is Assess for a reader, who may take no verdict from a run that does not verify.
func AssessVerified(run *runs.Run, v runs.Verification) runs.Assessment {
	return story.AssessVerified(run, v)
}

// AssessmentText is assess.md.
func AssessmentText(run *runs.Run, assessment runs.Assessment) Document {
	return story.AssessmentText(run, assessment)
}

// Evidence is a run's signatures, with every subject; for a run that does not verify, only with those that are wrong.
func Evidence(run *runs.Run, v runs.Verification) Document {
	return story.Evidence(run, v)
}

// VerificationLines is a verification for a terminal.
func VerificationLines(v runs.Verification) []string {
	return story.VerificationLines(v)
}

// A FoldStory is the one page of all the nights in a fold.
type FoldStory = story.FoldStory

// StoredAssessment is assess.json. That of a night which did no work gives a reason only for a goal that it misses.
func StoredAssessment(run *runs.Run, verification runs.Verification) runs.Assessment {
	return story.StoredAssessment(run, verification)
}
