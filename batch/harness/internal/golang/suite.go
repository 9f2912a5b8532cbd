package golang

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"time"

	"golang.org/x/tools/cover"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	suiteTime   = 10 * time.Minute
	profileName = "cover.out"
)

type suite struct {
	*unit
	binary gotool.Binary
	tests  adapter.Selection
}

func (u *unit) Build(ctx context.Context, tests adapter.Selection) (adapter.Suite, error) {
	overlay := u.overlay(tests)
	u.addTestFile(overlay, "") // with no test file at all, the go command would build nothing
	binary, err := u.workshop.BuildTests(ctx, u.pkg.Module.Module, u.pkg.Dir, overlay, "-cover")
	return suite{u, binary, tests}, err
}

func (s suite) Run(ctx context.Context, disturbed bool) (adapter.SuiteRun, error) {
	scratch, err := s.workshop.NewScratch()
	if err != nil {
		return adapter.SuiteRun{}, err
	}
	process := gotool.Process{Args: []string{"-test.v", "-test.coverprofile=" + path.Join(sandbox.ScratchDir, profileName)}, Time: suiteTime, OtherZone: disturbed}
	if disturbed {
		process.Args = append(process.Args, "-test.shuffle=1")
	}
	if len(s.tests.Without) > 0 {
		process.Args = append(process.Args, "-test.skip="+exactly(s.tests.Without))
	}
	result, stalled, err := s.workshop.RunWatched(ctx, s.binary, scratch, process, s.tests.Patience)
	if err != nil {
		return adapter.SuiteRun{}, err
	}
	run := adapter.SuiteRun{Outcomes: s.outcomes(result.Stdout), Output: append(result.Stdout, result.Stderr...), TimedOut: result.Exceeded == sandbox.TimeLimit}
	if run.Stalled = stalled; stalled {
		run.Hung = s.underWay(result.Stdout)
	}
	run.Failures = s.failures(run.Outcomes, result.Stdout, result.Stderr)
	run.Blocks, err = s.coverage(scratch)
	run.Ended = run.Blocks != nil || lastLine.Match(result.Stdout) // a package may have no statement to cover
	return run, err
}

var stateLine = regexp.MustCompile(`(?:=== (RUN|CONT|PAUSE) +|--- (?:PASS|FAIL|SKIP): )([\pL\pN_]+)\s`)

// underWay returns the tests that had begun, and neither ended nor paused, when the output stopped.
func (u *unit) underWay(output []byte) (tests []string) {
	for _, match := range stateLine.FindAllSubmatch(output, -1) {
		name, state := u.pkg.Qualify(string(match[2])), string(match[1])
		if tests = slices.DeleteFunc(tests, func(test string) bool { return test == name }); state == "RUN" || state == "CONT" {
			tests = append(tests, name)
		}
	}
	return tests
}

// Not anchored, since a test's own output may end without a line break. Names of subtests have a slash.
var outcomeLine = regexp.MustCompile(`--- (PASS|FAIL|SKIP): ([^\s/]+) \(`)

func (u *unit) outcomes(output []byte) map[string]runs.Outcome {
	words := map[string]runs.Outcome{"PASS": runs.Pass, "FAIL": runs.Fail, "SKIP": runs.Skipped}
	outcomes := map[string]runs.Outcome{}
	for _, match := range outcomeLine.FindAllSubmatch(output, -1) {
		if name := u.pkg.Qualify(string(match[2])); outcomes[name] != runs.Fail {
			outcomes[name] = words[string(match[1])]
		}
	}
	return outcomes
}

// coverage returns nil if the run left no readable profile.
func (s suite) coverage(scratch string) (map[adapter.Block]bool, error) {
	folder, err := runs.OpenFolder(scratch)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	data, _ := folder.Read(profileName)
	profiles, _ := cover.ParseProfilesFromReader(bytes.NewReader(data))
	var blocks map[adapter.Block]bool
	for _, profile := range profiles {
		if blocks == nil {
			blocks = map[adapter.Block]bool{}
		}
		for _, b := range profile.Blocks {
			blocks[adapter.Block{
				File:  path.Join(s.pkg.Dir, path.Base(profile.FileName)),
				Range: fmt.Sprint(b.StartLine, b.StartCol, b.EndLine, b.EndCol), Statements: b.NumStmt, First: b.StartLine, Last: b.EndLine,
			}] = b.Count > 0
		}
	}
	return blocks, nil
}
