package report

import (
	"github.com/fleetproof/fleetproof/report/internal/fleet"
	"github.com/fleetproof/fleetproof/runs"
)

// BatchSentence says how a batch went.
func BatchSentence(b *runs.Batch) string {
	return fleet.BatchSentence(b)
}

// A BatchDigest is what the model needs of a batch's record: who was planned, and who got no run.
// The runs speak for themselves.
type BatchDigest = fleet.BatchDigest

// DigestOfBatch reduces a record to its digest.
func DigestOfBatch(b *runs.Batch) BatchDigest {
	return fleet.DigestOfBatch(b)
}

// Regressed reports whether a goal went from met to a verdict that no longer shows it.
func Regressed(before, after runs.Verdict) bool {
	return fleet.Regressed(before, after)
}

// A Digest is what pages about many runs need of one.
type Digest = fleet.Digest

// An OpenAdvisory is one that a run found, with its draft VEX status and the outcome of the attempt at a proof.
type OpenAdvisory = fleet.OpenAdvisory

// A Finding is a possible defect, a gap in a pipeline or a failing suite.
type Finding = fleet.Finding

// DigestOf reduces a run to its digest, which has no Page yet.
func DigestOf(run *runs.Run, verification runs.Verification) Digest {
	return fleet.DigestOf(run, verification)
}

// A View is when and where an estate is shown.
type View = fleet.View

// An Estate is the model of a fleet: who was in it on each day, which run stood for each, and what was open.
// It is computed once. Every page, badge, feed and gate about more than one run reads it, and none decides these
// things again.
type Estate = fleet.Estate

// NewEstate is EstateOf for runs without their batches' records.
func NewEstate(digests []Digest, view View) Estate {
	return fleet.NewEstate(digests, view)
}

// EstateOf computes the model from the digests of all runs and batches.
func EstateOf(digests []Digest, batches []BatchDigest, view View) Estate {
	return fleet.EstateOf(digests, batches, view)
}

// A Member is what the model says of one repository.
type Member = fleet.Member

// An Interval is how long an advisory, a regression or a finding was open. It has a Reason once it is closed.
type Interval = fleet.Interval

// A Regression is a goal that one finished run met and the repository's next did not.
type Regression = fleet.Regression

// A Reason says why an interval was closed.
type Reason = fleet.Reason

// The reasons.
const (
	Upgraded     = fleet.Upgraded
	Removed      = fleet.Removed
	Withdrawn    = fleet.Withdrawn
	Cleared      = fleet.Cleared
	Repaired     = fleet.Repaired
	Inapplicable = fleet.Inapplicable
	NotFound     = fleet.NotFound
	LeftTheFleet = fleet.LeftTheFleet
)

// A State says whether a run stands for a repository, or why none does.
type State = fleet.State

// The states. In all but the first and the last, the repository is unknown.
const (
	Current    = fleet.Current
	Stale      = fleet.Stale
	NotRun     = fleet.NotRun
	Unfinished = fleet.Unfinished
	Unverified = fleet.Unverified
	Retired    = fleet.Retired
)

// Fleet is the repositories that are not retired, those that most need attention first.
type Fleet = fleet.Fleet

// A Standing is a repository as it is known now.
type Standing = fleet.Standing

// A Judgement is the decisions on one maker's tests in one request.
type Judgement = fleet.Judgement

// Marks is a set of names, each as a short hash.
// A site keeps the digest of every run, and whole inventories would not fit.
type Marks = fleet.Marks

// A Part is the repositories of one team, one language, or both.
type Part = fleet.Part

// A Filter leads from one part to those that differ from it in one respect.
type Filter = fleet.Filter

// A Choice is a value of a filter.
type Choice = fleet.Choice

// PruningRecord is what must outlive a run's bulky files. The caller adds those files.
func PruningRecord(run *runs.Run, verification runs.Verification) runs.Pruned {
	return fleet.PruningRecord(run, verification)
}

// Decided puts counts of decisions in words.
func Decided(c runs.DecisionCounts) string {
	return fleet.Decided(c)
}

// A Day is the estate at the end of one day in UTC, or now for today.
type Day = fleet.Day

// A Tally counts repositories by their verdict on one goal.
type Tally = fleet.Tally
