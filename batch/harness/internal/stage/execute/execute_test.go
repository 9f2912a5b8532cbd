package execute

import (
	"context"
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// refusingUnit does not compile bad_test.go. The real printer is not known to write such a file.
type refusingUnit struct{ adapter.Unit }

func (refusingUnit) Build(_ context.Context, tests adapter.Selection) (adapter.Suite, error) {
	if slices.ContainsFunc(tests.Generated, func(f adapter.File) bool { return f.Path == "bad_test.go" }) {
		return nil, &adapter.BuildError{Output: "undefined: x"}
	}
	return struct{ adapter.Suite }{}, nil
}

func TestAFileThatDoesNotCompileCostsNoOtherItsResult(t *testing.T) {
	head := &pass{outcomes: map[string]runs.Outcome{}}
	e := &execution{passes: map[string]*pass{runs.RunHead: head}}
	u := &testedUnit{Unit: refusingUnit{}, files: []adapter.File{{Path: "bad_test.go", Tests: []string{"TestBad"}}, {Path: "good_test.go"}}}
	if _, err := e.buildGenerated(t.Context(), u); err != nil || u.suite == nil || len(u.files) != 1 || u.files[0].Path != "good_test.go" {
		t.Errorf("built %+v, %v", u.files, err)
	}
	if want := []runs.Gap{{Subject: "bad_test.go", Reason: "undefined: x"}}; head.outcomes["TestBad"] != runs.DidNotCompile || !slices.Equal(e.results.Gaps, want) {
		t.Errorf("outcomes %v, gaps %v", head.outcomes, e.results.Gaps)
	}
}
