package report_test

import (
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func TestAnUnreadIncludeQualifiesTheCountOfGaps(t *testing.T) {
	s := newSubject()
	wantPhrases(t, s.story(nil), nil, []string{"there may be more gaps"})
	s.Pipeline.Unread = []runs.Gap{{Subject: "team/ci/deploy.yml", Reason: "it is in another project"}}
	wantPhrases(t, s.story(nil), []string{"could not read 1 CI definition, so there may be more gaps", "`team/ci/deploy.yml` was not read: it is in another project."}, nil)
}
