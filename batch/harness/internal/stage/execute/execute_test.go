package execute

import (
	"context"
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

// refusingUnit does not compile bad_test.go. The real printer is not known to write such a file.
type refusingUnit struct{ adapter.Unit }

type emptyBuild struct{ adapter.Mutated }

func (emptyBuild) Reads() []string { return nil }
func (emptyBuild) Close() error    { return nil }

func (refusingUnit) Instrument(_ context.Context, files []adapter.File) (adapter.Mutated, error) {
	if slices.ContainsFunc(files, func(f adapter.File) bool { return f.Path == "bad_test.go" }) {
		return nil, &adapter.BuildError{Output: "undefined: x"}
	}
	return emptyBuild{}, nil
}

func (r refusingUnit) Build(ctx context.Context, files []adapter.File) (adapter.Tests, error) {
	return r.Instrument(ctx, files)
}

func TestAFileThatDoesNotCompileCostsNoOtherItsResult(t *testing.T) {
	files := []adapter.File{{Path: "bad_test.go", Tests: []string{"TestBad"}}, {Path: "good_test.go"}}
	u := &testedUnit{Unit: refusingUnit{}, Result: &unit.Result{}, files: files}
	if built, err := u.instrument(t.Context()); err != nil || built == nil || len(u.files) != 1 || u.files[0].Path != "good_test.go" {
		t.Errorf("built %+v, %v", u.files, err)
	}
	ran, want := u.Executed, []runs.Gap{{Subject: "bad_test.go", Reason: "undefined: x"}}
	if ran.Head.Outcomes["TestBad"] != runs.DidNotCompile || !slices.Equal(ran.Gaps, want) {
		t.Errorf("outcomes %v, gaps %v", ran.Head.Outcomes, ran.Gaps)
	}
}
