package python

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	suiteTime = 10 * time.Minute
	traceTime = 2 * time.Minute
)

// A start says how tests are started. It mirrors testing/plan.py.
type start struct {
	Dir          string   `json:"dir"`
	Runners      runners  `json:"runners"`
	Ignore       []string `json:"ignore"`
	Writable     bool     `json:"writable"`
	Instrumented bool     `json:"instrumented"`
	Ask          string   `json:"ask"`
	Answer       string   `json:"answer"`
	Service      bool     `json:"service"` // these are the generated tests of one
	CheapHashes  bool     `json:"cheap_hashes"`
	// Manage is set for generated tests that need Django's settings and test databases.
	Manage   string `json:"manage"`
	ownSuite bool
}

// A build is some tests, ready to start. Nothing is compiled for it: one instrumented copy serves all builds.
type build struct {
	*ownPackage
	start     start
	source    string // the repository with the generated files
	generated []adapter.File
	service   *served // set for the generated tests of one
	onlyFile  string  // if set, the one file whose mutants and blocks are reported

	mu      sync.Mutex
	reads   map[string]bool
	startUp traced            // as last seen
	alone   map[string]traced // the tests that passed by themselves
}

// An answer is what every command of the package testing says.
type answer struct {
	Cause string // why no test could start
	Reads []string
}

func (own *ownPackage) newBuild(s start, generated []adapter.File, onlyFile string) (*build, error) {
	b := &build{ownPackage: own, source: own.workspace.Source, generated: generated, onlyFile: onlyFile}
	s.Dir = path.Join(pytool.SourceInside, own.dir)
	for _, other := range own.nested {
		s.Ignore = append(s.Ignore, within(own.dir, other))
	}
	files := map[string][]byte{}
	for _, file := range generated {
		if files[file.Path] = file.Content; len(file.Tests) > 0 {
			s.Runners = s.Runners.with(within(own.dir, file.Path), file.Content)
		}
	}
	b.start, b.reads, b.alone = s, map[string]bool{}, map[string]traced{}
	var err error
	if len(files) > 0 {
		b.source, err = folder.Edited(own.workspace.Source, own.workspace.Scratch, files)
	}
	return b, err
}

func (b *build) Close() error {
	if b.source == b.workspace.Source {
		return nil
	}
	return folder.Remove(b.source)
}

func (b *build) Reads() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(maps.Keys(b.reads))
}

// makeWritable gives a command a copy of the repository, and the folders that programs expect to write to.
func (own *ownPackage) makeWritable(c *pytool.Command) (remove func(), _ error) {
	var dirs []string
	remove = func() {
		for _, dir := range dirs {
			_ = folder.Remove(dir) // what stays goes with the workspace
		}
	}
	c.Dir, c.Mounts[0].Inside = ".", pytool.OriginalInside
	for _, inside := range []string{pytool.SourceInside, "/tmp", "/dev/shm"} {
		dir, err := own.workshop.NewScratch()
		if err != nil {
			return nil, err
		}
		dirs, c.Mounts = append(dirs, dir), append(c.Mounts, sandbox.Mount{Host: dir, Inside: inside, Writable: true})
	}
	return remove, nil
}

// perform runs a command in a sandbox, with its own view of the repository if the tests may write.
func (b *build) perform(ctx context.Context, c pytool.Command, response any, said *answer) (sandbox.Result, error) {
	if b.start.Writable {
		remove, err := b.makeWritable(&c)
		if err != nil {
			return sandbox.Result{}, err
		}
		defer remove()
	}
	var filledBy []string
	if b.service != nil {
		b.service.giveEnvironment(&c)
	} else if b.start.ownSuite {
		c.Environment, c.Read = b.workspace.Environment, func(paths []string) { filledBy = paths }
	}
	result, err := b.workshop.Sealed(ctx, c, response)
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, read := range filledBy {
		b.reads[read] = true
	}
	if err != nil {
		b.reads[everything] = true // it did not say what it read
	}
	for _, read := range validPaths(said.Reads) {
		if !slices.ContainsFunc(b.generated, func(file adapter.File) bool { return file.Path == read }) {
			b.reads[read] = true
		}
	}
	if err == nil && said.Cause != "" {
		err = &adapter.BuildError{Output: strings.Join(strings.Fields(pytool.LastLines([]byte(said.Cause), 4)), " ")}
	}
	return result, err
}

func (b *build) Run(ctx context.Context, options adapter.RunOptions) (adapter.SuiteRun, error) {
	// These mirror testing/run.py.
	request := struct {
		Start     start    `json:"start"`
		Backwards bool     `json:"backwards"`
		Seconds   float64  `json:"seconds"`
		Patience  float64  `json:"patience"`
		Without   []string `json:"without"`
	}{b.start, options.Disturbed, suiteTime.Seconds(), options.Patience.Seconds(), options.Without}
	var response struct {
		answer
		adapter.SuiteRun
		Blocks []int
	}
	command := b.command("testing.run", b.source, suiteTime+traceTime, request)
	if options.Disturbed {
		command.HashSeed, command.Elsewhere = disturbedHashSeed, driver.West
	}
	result, err := b.perform(ctx, command, &response, &response.answer)
	run := response.SuiteRun
	run.Output, run.Covered = append(result.Stdout, result.Stderr...), nil
	run.TimedOut = run.TimedOut || result.Exceeded == sandbox.TimeLimit
	for _, block := range b.blocks(response.Blocks) {
		if block.Statements > 0 && b.reports(block) {
			run.Covered = append(run.Covered, block.Switch)
		}
	}
	slices.Sort(run.Covered)
	if response.Cause != "" && err != nil { // as if one file held them all, and could not be loaded
		run.Failures, run.Output = map[string]string{b.name: err.Error()}, fmt.Appendln(run.Output, err)
		return run, nil
	} else if cause, isFault := errors.AsType[*adapter.BuildError](err); isFault {
		cause.Whole = run.Output
	} else if run.Ended {
		b.noteUncollected(&run)
	}
	return run, err
}

// disturbedHashSeed is none of those under which the search confirms a case.
const disturbedHashSeed = 101

// noteUncollected names the generated files that the team's own command would pass over.
func (b *build) noteUncollected(run *adapter.SuiteRun) {
	for _, file := range b.generated {
		name := within(b.dir, file.Path)
		listed := slices.ContainsFunc(run.Listed, func(test string) bool { return strings.HasPrefix(test, name+"::") })
		if len(file.Tests) > 0 && !listed && run.Failures != nil && run.Failures[name] == "" {
			run.Failures[name] = "The project's settings for pytest do not collect this file."
		}
	}
}

// blocks looks up the numbers that a sandbox gave.
func (own *ownPackage) blocks(numbers []int) (found []*block) {
	for _, n := range numbers {
		if n >= 0 && n < len(own.described.Blocks) {
			found = append(found, &own.described.Blocks[n])
		}
	}
	return found
}

func (b *build) reports(block *block) bool { return b.onlyFile == "" || block.File == b.onlyFile }
