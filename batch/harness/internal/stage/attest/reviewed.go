package attest

import (
	"cmp"
	"errors"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence/udlm"
	"github.com/fleetproof/fleetproof/runs/seed"
)

type (
	reviewFields struct {
		TestID  string `yaml:"test_id"`
		File    string `yaml:"file_path"`
		Request string `yaml:"request_ref"`
	}
	decisionOutputs struct{ Decision, Commit string }
)

// Reviewed continues each offered test's chain of records: it was put to a person, and if they merged it, it has landed.
func Reviewed(run runs.Record, review runs.Review) ([]udlm.Record, error) {
	s, err := seed.Parse(run.Seed)
	l := &ledger{run: run, seed: s, pkg: &runs.Package{}, files: map[string][]udlm.Record{}}
	for _, d := range review.Acceptance.Decisions {
		fields := reviewFields{d.TestID, d.File, cmp.Or(review.Offer.PullRequest, review.Offer.Branch)}
		requested := l.add(testEvidence, "Requested", d.TestID, review.Offer.At, fields)
		requested.IntentRef = d.IntentID
		err = errors.Join(err, requested.Seal(&udlm.Record{Integrity: &udlm.Integrity{Head: d.IntentHead}}))
		if previous := *requested; d.Decision != runs.Rejected {
			realized := l.add(testEvidence, "Realized", d.TestID, review.Acceptance.Decided, fields)
			realized.IntentRef, realized.RequestedRef, realized.Provider = d.IntentID, previous.RecordUUID, "fleetproof"
			realized.Outputs = decisionOutputs{d.Decision, review.Acceptance.Commit}
			err = errors.Join(err, realized.Seal(&previous))
		}
	}
	return l.files[testEvidence.file], err
}
