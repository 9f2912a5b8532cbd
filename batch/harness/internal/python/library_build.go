package python

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

// Describing a library imports each of its modules, which for the largest would take most of a night's time.
const mostLibraryModules = 400

type libraryBuild struct {
	*library
	own *ownPackage
}

func (r *release) Build(
	ctx context.Context, edits map[string][]byte, testsOf adapter.Release,
) (_ adapter.Build, err error) {
	own := &ownPackage{layout: layout{dir: ".", modules: map[string]string{}}, workspace: r.workspace, name: r.name,
		workshop: r.workshop, installable: true, metadata: r.workspace.Source}
	if own.environment, err = r.environment(ctx, testsOf.(*release)); err != nil {
		return nil, err
	}
	own.workspace.Source, err = folder.Edited(r.dir, r.workspace.Scratch, edits)
	return libraryBuild{r.library, own}, err
}

// environment has the release's own requirements, and as many of the tests' as resolve together with them.
func (r *release) environment(ctx context.Context, testsOf *release) (dir string, err error) {
	if r.environments[testsOf] != "" {
		return r.environments[testsOf], nil
	}
	resolve := func(forTests []string) ([]pytool.Package, error) {
		return r.workshop.Resolve(ctx,
			pytool.Wanted{Production: []string{r.pin}, Development: forTests, Tools: []string{pytestRequirement}})
	}
	resolved, err := resolve(testsOf.testsNeed)
	if reason, _ := adapter.Fault(err); reason != "" && len(testsOf.testsNeed) > 0 {
		var fitting []string
		for _, pinned := range testsOf.testsNeed {
			// An old pin seldom has a wheel, and then any version has to do.
			for _, need := range slices.Compact([]string{pinned, requirementName.FindString(pinned)}) {
				if _, err := resolve(append(fitting, need)); err == nil {
					fitting = append(fitting, need)
					break
				}
			}
		}
		testsOf.testsNeed = fitting // so that other releases need not find out again
		resolved, err = resolve(fitting)
	}
	if err != nil {
		return "", err
	}
	if dir, err = r.workshop.Install(ctx, slices.DeleteFunc(resolved, func(p pytool.Package) bool {
		return p.Name == r.name
	})); err == nil {
		r.environments[testsOf] = dir
	}
	return dir, err
}

func (b libraryBuild) Run(ctx context.Context, tests []adapter.LibraryTest) ([]adapter.LibraryResult, error) {
	// These mirror running/library.py.
	type test struct {
		ID      string  `json:"id"`
		Seconds float64 `json:"seconds"`
	}
	request := struct {
		Tests     []test   `json:"tests"`
		TestFiles []string `json:"test_files"`
		Workers   int      `json:"workers"`
	}{TestFiles: b.filesWith(b.own.workspace.Source, adapter.TestCode), Workers: pytool.Workers()}
	var response []struct {
		adapter.LibraryResult
		Seconds float64
	}
	limit := traceTime
	for _, t := range tests {
		request.Tests, limit = append(request.Tests,
			test{t.File + "::" + strings.ReplaceAll(t.Name, ".", "::"), t.Time.Seconds()}), limit+t.Time
	}
	ended, err := b.workshop.Sealed(ctx,
		pytool.Command{Name: "running.library", Body: request, Roots: []string{"."}, Time: limit, Mounts: []sandbox.Mount{
			{Host: b.own.workspace.Source, Inside: pytool.SourceInside},
			{Host: b.own.environment, Inside: pytool.PackagesInside},
		}}, &response)
	failures := map[string]string{"assertion": adapter.ByAssertion, "crash": adapter.ByCrash, "time": adapter.ByTime,
		"memory": adapter.ByMemory}
	results := slices.Repeat([]adapter.LibraryResult{{Outcome: runs.NotRun,
		Failure: pytool.LastLines(append(ended.Stdout, ended.Stderr...), 2)}}, len(tests))
	for i, r := range response[:min(len(response), len(tests))] {
		if slices.Contains([]runs.Outcome{runs.Pass, runs.Fail, runs.Skipped, runs.DidNotCompile}, r.Outcome) {
			results[i] = adapter.LibraryResult{Outcome: r.Outcome, Failure: failures[r.Failure],
				Duration: time.Duration(min(r.Seconds, limit.Seconds()) * float64(time.Second))}
		}
	}
	_, fatal := adapter.Fault(err) // tests that stop at start-up have not run
	return results, fatal
}

func (b libraryBuild) Component(ctx context.Context, importPaths []string) (adapter.Component, error) {
	if own := b.own; own.component == nil {
		own.isDependency = true
		own.files = slices.DeleteFunc(b.filesWith(own.workspace.Source, adapter.Code), func(file string) bool {
			top, _, _ := strings.Cut(strings.TrimSuffix(file, ".py"), "/")
			return !slices.ContainsFunc(importPaths, func(importPath string) bool {
				return strings.HasPrefix(importPath+".", top+".")
			})
		})
		own.files = append(own.files, b.filesWith(own.workspace.Source, adapter.TestCode)...)
		if own.sort(os.DirFS(own.workspace.Source)); len(own.modules) > mostLibraryModules {
			own.problem = fmt.Errorf("it has more than %d modules", mostLibraryModules)
		}
	}
	return b.own.describeOnce(ctx)
}
