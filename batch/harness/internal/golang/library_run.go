package golang

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/outline"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/testrun"
	"github.com/fleetproof/fleetproof/runs"
)

// A testBinary is as many of a package's own tests as compile.
type testBinary struct {
	gotool.Binary
	texts map[string]string // of the tests that are left, by name
}

func (b *moduleBuild) Run(ctx context.Context, tests []adapter.LibraryTest) ([]adapter.LibraryResult, error) {
	results, byFolder := make([]adapter.LibraryResult, len(tests)), map[string][]int{}
	for i, test := range tests {
		results[i].Outcome, byFolder[path.Dir(test.File)] = runs.DidNotCompile, append(byFolder[path.Dir(test.File)], i)
	}
	for _, dir := range slices.Sorted(maps.Keys(byFolder)) {
		binary, err := b.compile(ctx, dir)
		scratch, scratchErr := b.workshop.NewScratch()
		localhost, hostsErr := b.workshop.Localhost()
		if err := errors.Join(err, scratchErr, hostsErr); err != nil {
			return nil, err
		}
		compiled := slices.DeleteFunc(byFolder[dir], func(i int) bool { return binary.texts[tests[i].Name] == "" })
		var processes []gotool.Process
		for _, i := range compiled {
			processes = append(processes,
				gotool.Process{Args: append(binary.selection(tests[i].Declaration), hooks.FramingFlag), Time: tests[i].Time})
		}
		exits, err := b.workshop.RunMany(ctx, binary.Binary, scratch, processes, localhost)
		if err != nil {
			return nil, err
		}
		for n, i := range compiled {
			results[i] = resultOf(tests[i].Name, exits[n])
		}
	}
	return results, nil
}

// selection knows the two common kinds of suite, whose tests are methods that an ordinary test runs.
func (t *testBinary) selection(test adapter.Declaration) []string {
	suite, method, isMethod := strings.Cut(test.Name, ".")
	mentioning := func(word string) string {
		names, pattern := slices.Sorted(maps.Keys(t.texts)), regexp.MustCompile(`\b`+regexp.QuoteMeta(word)+`\b`)
		return strings.Join(slices.DeleteFunc(names, func(name string) bool {
			return strings.Contains(name, ".") || !pattern.MatchString(t.texts[name])
		}), "|")
	}
	switch {
	case test.Kind == adapter.KindBenchmark:
		return []string{"-test.run=^$", "-test.bench=^" + test.Name + "$", "-test.benchtime=1x"}
	case !isMethod:
		return []string{"-test.run=^" + test.Name + "$"}
	case mentioning("TestingT") != "":
		return []string{"-test.run=^(" + mentioning("TestingT") + ")$", "-check.f=^" + suite + `\.` + method + "$",
			"-check.vv"}
	}
	return []string{"-test.run=^(" + mentioning(suite) + ")$/^" + method + "$"}
}

var (
	outOfMemory = regexp.MustCompile(`fatal error: (runtime: )?(out of memory|cannot allocate memory)`)
	crashed     = regexp.MustCompile(`(?m)^(panic: |fatal error: |PANIC: )`)
)

// progressOf says whether a test, benchmark or method of a suite began, and whether it was skipped.
func progressOf(name string, output *testrun.Output) (began, skipped bool) {
	short := printer.NativeName(name)
	outcome, began := output.Began[short]
	for subtest, ending := range output.Began {
		if _, method, _ := strings.Cut(subtest, "/"); method == short && short != name {
			outcome, began = ending, true
		}
	}
	// gopkg.in/check.v1 has lines of its own.
	checkSaid := func(word string) bool {
		return regexp.MustCompile(`(?m)^` + word + `: .*\.` + regexp.QuoteMeta(short) + `\s`).Match(output.Text)
	}
	return began || checkSaid("START"), outcome == runs.Skipped || checkSaid("SKIP")
}

func resultOf(name string, exit gotool.Exit) adapter.LibraryResult {
	result := adapter.LibraryResult{Outcome: runs.Fail, Failure: adapter.ByAssertion, Duration: exit.Duration}
	switch began, skipped := progressOf(name, testrun.Read(exit.Output)); {
	case !began:
		result.Outcome, result.Failure = runs.NotRun, ""
	case skipped:
		result.Outcome, result.Failure = runs.Skipped, ""
	case exit.TimedOut:
		result.Failure = adapter.ByTime
	case exit.ExitCode == 0:
		result.Outcome, result.Failure = runs.Pass, ""
	case outOfMemory.Match(exit.Output):
		result.Failure = adapter.ByMemory
	case crashed.Match(exit.Output):
		result.Failure = adapter.ByCrash
	}
	return result
}

// Each round cuts what the compiler names, which can leave other declarations without what they use.
const mendingRounds = 12

func (b *moduleBuild) compile(ctx context.Context, dir string) (*testBinary, error) {
	if b.binaries[dir] != nil {
		return b.binaries[dir], nil
	}
	binary := &testBinary{texts: map[string]string{}}
	files, _ := fs.Glob(os.DirFS(b.dir), path.Join(dir, "*_test.go")) // a folder with an odd name has no tests
	if err := b.fetch(ctx, "-test", "./"+dir); err != nil {
		return nil, err
	}
	b.binaries[dir] = binary
	for range mendingRounds {
		var err error
		binary.Binary, err = b.workshop.BuildTests(ctx, b.module, dir, nil, "-gcflags=-e")
		fault, isFault := errors.AsType[*adapter.BuildError](err)
		if !isFault {
			return binary, errors.Join(err, b.listTests(binary, files))
		}
		if mended, err := b.mend(fault.Whole); err != nil || !mended {
			return binary, err
		}
	}
	return binary, nil
}

func (b *moduleBuild) listTests(binary *testBinary, files []string) error {
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(b.dir, file))
		if err != nil {
			return err
		}
		for _, d := range outline.File(b.module.Path, file, content) {
			if d.Kind == adapter.KindTest || d.Kind == adapter.KindBenchmark {
				binary.texts[d.Name] = string(content[d.Start:d.End])
			}
		}
	}
	return nil
}

var complaint = regexp.MustCompile(`(?m)^(?:/src/)?(\S+\.go):(\d+):(?:\d+:)? (.*)`)

// mend drops the unused imports that a compiler's output names, and in test files whatever else it names.
func (b *moduleBuild) mend(output []byte) (mended bool, err error) {
	lines := map[string][]int{}
	for _, match := range complaint.FindAllStringSubmatch(string(output), -1) {
		if file := path.Clean(match[1]); strings.HasSuffix(file, "_test.go") || strings.Contains(match[3], "imported") &&
			strings.HasSuffix(match[3], "and not used") {
			line, _ := strconv.Atoi(match[2])
			lines[file] = append(lines[file], line)
		}
	}
	edits := map[string][]byte{}
	for file, named := range lines {
		if content, err := fs.ReadFile(os.DirFS(b.dir), file); err == nil {
			if cut := outline.Without(content, named); cut != nil {
				edits[file] = cut
			}
		}
	}
	return len(edits) > 0, folder.Edit(b.dir, edits)
}
