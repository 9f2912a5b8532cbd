package golang

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/ccompiler"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/testrun"
)

// listWithCgo also downloads what only files with cgo import. Listing runs no C compiler.
func (m *module) listWithCgo(ctx context.Context) {
	if slices.ContainsFunc(m.tested, m.workshop.LeftOutCgo) {
		withCgo := *m
		withCgo.Cgo = true
		m.testedWithCgo, m.problem = withCgo.listPackages(ctx, "-test", "./...")
	}
}

// buildAsNeeded uses cgo for a suite that has C in it, as `go test` does. Failing that it builds without, which many
// packages allow for, and every failure then says so.
func (s *suite) buildAsNeeded(build func(*suite) (*testrun.Tests, error)) (*testrun.Tests, error) {
	why := "this machine has no gcc or clang in /usr/bin"
	if len(s.cgo) == 0 || ccompiler.Find().Program != "" {
		tests, err := build(s)
		fault, _ := errors.AsType[*adapter.BuildError](err)
		if err == nil {
			return tests, nil
		} else if len(s.cgo) == 0 || fault == nil {
			return nil, err
		}
		why = "the build with cgo failed: " + fault.Output
	}
	handicap := fmt.Sprintf("%s needs cgo, and %s\n", strings.Join(s.cgo, ", "), why)
	if s.withoutCgo == nil {
		return nil, &adapter.BuildError{Output: handicap}
	}
	tests, err := build(s.withoutCgo)
	if fault, _ := errors.AsType[*adapter.BuildError](err); fault != nil && !strings.HasSuffix(why, fault.Output) {
		return nil, &adapter.BuildError{Output: handicap + fault.Output}
	} else if err != nil {
		return nil, err // cgo is not to blame for what fails in the same way without it
	}
	tests.Handicap = handicap
	return tests, nil
}
