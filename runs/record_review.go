package runs

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Where tests are offered. One request holds many packages, so these name the folders of its records.
const (
	ToRepository = "repository"
	ToOverlay    = "overlay" // a repository for the tests of dependencies
)

// An Offer is proposal.json: tests that were pushed to a branch for a person to decide on.
type Offer struct {
	Status      string        `json:"status"` // opened, updated or pushed
	Branch      string        `json:"branch"`
	Base        string        `json:"base"`
	Commit      string        `json:"commit"`
	Number      int           `json:"number,omitempty"`
	PullRequest string        `json:"pull_request,omitempty"`
	Files       []string      `json:"files"`
	Tests       []OfferedTest `json:"tests"`
	Kills       []string      `json:"kills"` // digests of edits, which stay the same when lines move
	At          time.Time     `json:"at"`
	// Sequence is one more than that of the repository's offer before, so that offers keep their order when a clock is wrong.
	Sequence int `json:"sequence,omitempty"`
}

// An OfferedTest holds all that feedback needs of a test, so that its run may be pruned meanwhile.
type OfferedTest struct {
	Rejection
	Maker
	Name   string `json:"name"`
	File   string `json:"file"`
	TestID string `json:"test_id"`
	Digest string `json:"text_sha256"` // whatever its name and layout
	// The UDLM record that proposed it.
	IntentID   string `json:"intent_uuid"`
	IntentHead string `json:"intent_head"`
}

// What became of a request, and of a test in it.
const (
	Merged = "merged"
	Closed = "closed"

	Accepted = "accepted"
	Edited   = "edited"
	Rejected = "rejected"
)

// Acceptance is acceptance.json: what a person decided.
type Acceptance struct {
	Outcome   string         `json:"outcome"`
	Commit    string         `json:"commit,omitempty"` // the one that was read
	Decided   time.Time      `json:"decided"`
	Counts    DecisionCounts `json:"counts"`
	Decisions []Decision     `json:"decisions"`
}

// A Decision is on one test.
type Decision struct {
	OfferedTest
	Decision string `json:"decision"`
}

// DecisionCounts sums up decisions.
type DecisionCounts struct {
	Accepted int `json:"accepted"`
	Edited   int `json:"edited"`
	Rejected int `json:"rejected"`
}

// Add counts one more.
func (c *DecisionCounts) Add(decision string) {
	switch decision {
	case Accepted:
		c.Accepted++
	case Edited:
		c.Edited++
	case Rejected:
		c.Rejected++
	}
}

// A Review is an offer, and the answer once there is one.
type Review struct {
	Dir         string // of the run
	Destination string
	Offer       Offer
	Acceptance  *Acceptance
}

// Reviews returns those of a repository's runs under root, oldest first. It passes over one that cannot be read.
func Reviews(root, repository string) []Review {
	var all []Review
	entries, _ := os.ReadDir(filepath.Join(root, repository)) // it may never have been run
	for _, entry := range entries {
		if dir := filepath.Join(root, repository, entry.Name()); !hidden(dir) && exists(dir, ProposeFolder) {
			all = append(all, Examine(dir).Reviews...)
		}
	}
	slices.SortStableFunc(all, func(a, b Review) int {
		return cmp.Or(a.Offer.Sequence-b.Offer.Sequence, a.Offer.At.Compare(b.Offer.At))
	})
	return all
}

// Rejections lists what was turned down in some reviews since a time.
func Rejections(reviews []Review, since time.Time) []Rejection {
	var all []Rejection
	for _, review := range reviews {
		for _, d := range cmp.Or(review.Acceptance, &Acceptance{}).Decisions {
			if d.Decision == Rejected && !review.Acceptance.Decided.Before(since) && !slices.Contains(all, d.Rejection) {
				all = append(all, d.Rejection)
			}
		}
	}
	return all
}
