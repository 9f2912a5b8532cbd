package python

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/service"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

const readingTime = 20 * time.Minute

// A description is what the syntax trees show. It mirrors reading/describe.py.
type description struct {
	Unreadable map[string]string
	Behaviours []behaviour
	Mutants    []adapter.Mutant
	SetAside   []runs.Mutant `json:"set_aside"`
	Blocks     []block
	Branches   []struct {
		adapter.Branch
		Block int
	}
	Needs       map[string][]string
	Runners     runners
	Imports     []string
	CallSites   []runs.CallSite     `json:"call_sites"`
	TestClasses map[string][]string `json:"test_classes"`
	// Of web applications. Manage is the manage.py of Django's, and Variables are those that a conftest.py sets.
	Applications []service.Candidate
	Manage       string
	Variables    map[string]string
	Clues        []service.FunctionClue
	Bodies       []string // the JSON objects that its tests spell out

	program string      // the host folder of the instrumented copy
	blockOf map[int]int // by a mutant's switch
}

// A block is known in the sandbox by its place in the description.
type block struct {
	adapter.Block
	Mutants []int    // the switches of those that lie in it
	Enters  []string // if it begins a function, the names of that
}

type behaviour struct {
	runs.Behaviour
	Plan *plan.Plan
	// Private marks a helper that no other function's test could reach. It gets a test, and is no behaviour.
	Private bool
	Reach   string
	// Callable names one that a scenario could call, and NeedsApplication says that some calls fail without that.
	Callable         service.Wanted
	NeedsApplication bool `json:"needs_application"`
}

// command runs with the project on its import path. source is the repository, with or without generated tests.
func (own *ownPackage) command(name, source string, limit time.Duration, body any) pytool.Command {
	return pytool.Command{Name: name, Body: body, Dir: own.dir, Roots: own.roots, Time: limit, Mounts: []sandbox.Mount{
		{Host: source, Inside: pytool.SourceInside}, {Host: own.environment, Inside: pytool.PackagesInside},
		{Host: own.metadata, Inside: pytool.ProjectInside}, {Host: own.described.program, Inside: pytool.ProgramInside},
	}}
}

func (own *ownPackage) describeOnce(ctx context.Context) (adapter.Component, error) {
	own.describing.Lock()
	defer own.describing.Unlock()
	if own.component == nil {
		component, err := adapter.Component{}, own.problem
		if err == nil {
			component, err = own.describe(ctx)
		}
		if _, isFault := errors.AsType[*adapter.BuildError](err); isFault || own.problem != nil {
			component = adapter.Unbuilt(own.name, err)
		} else if err != nil {
			return component, err
		}
		own.component = &component
	}
	return *own.component, nil
}

func (own *ownPackage) describe(ctx context.Context) (component adapter.Component, err error) {
	d := &description{}
	if d.program, err = own.workshop.NewScratch(); err != nil {
		return component, err
	}
	// With nothing of the project or its dependencies on the path, what comes back is fleetproof's own word.
	_, err = own.workshop.Sealed(ctx, pytool.Command{
		Name: "reading.describe", Time: readingTime, Scratch: d.program,
		Mounts: []sandbox.Mount{{Host: own.workspace.Source, Inside: pytool.SourceInside}, {Host: own.environment, Inside: "/dependencies"}},
		Body: struct {
			Modules map[string]string `json:"modules"`
			Tests   []string          `json:"tests"`
			Dir     string            `json:"dir"`
			Files   []string          `json:"files"`
		}{own.modules, own.tests, own.dir, own.files},
	}, d)
	if err != nil {
		return component, err
	}
	own.described, d.blockOf = d, map[int]int{}
	for number, block := range d.Blocks {
		for _, mutant := range block.Mutants {
			d.blockOf[mutant] = number
		}
	}
	if own.unimportable, err = own.probe(ctx); err != nil {
		return component, err
	}
	s, gaps, err := own.findService(ctx)
	if err != nil {
		return component, err
	}
	component.API = runs.API{Behaviours: []runs.Behaviour{}, Excluded: own.excluded, Gaps: gaps}
	if s != nil {
		s.adopt(d, &component.API)
		own.variables = s.app.Settings
	}
	for _, name := range slices.Sorted(maps.Keys(own.modules)) {
		own.list(&component.API, name, s.loads(name))
	}
	if component.Units, err = own.newUnits(s); err != nil {
		return component, err
	}
	suite := ownSuite{ownPackage: own}
	for _, unit := range component.Units {
		suite.units = append(suite.units, unit.Name())
	}
	if s != nil {
		s.units, suite.service, component.Units = suite.units, []string{s.Name()}, append(component.Units, s)
	}
	if d.Runners.haveTests() {
		component.Suites = []adapter.OwnSuite{suite}
	} else if !own.isDependency {
		component.Joint = joint{suite, s}
	}
	return component, nil
}

var onlyInApplication = runs.Obstacle{
	Reason: runs.ReasonNotChecked, Detail: "It needs the running application, and no kept test of that killed a mutant in it.",
}

// list adds a module's behaviours. served means that the module works once the application has started.
func (own *ownPackage) list(api *runs.API, name string, served bool) {
	d, file, obstacle := own.described, own.modules[name], own.unimportable[name]
	switch {
	case d.Unreadable[file] != "":
		api.Gaps = append(api.Gaps, runs.Gap{Subject: name, Reason: d.Unreadable[file]})
	case obstacle.Reason == runs.ReasonNeedsNetwork, obstacle.Reason == "", served:
		api.Built = append(api.Built, name)
	default:
		api.Gaps = append(api.Gaps, runs.Gap{Subject: name, Reason: obstacle.Detail})
	}
	for i := range d.Behaviours {
		b := &d.Behaviours[i]
		if b.File != file {
			continue
		}
		if obstacle.Reason != "" {
			b.Plan, b.Obstacle = nil, cmp.Or(map[bool]runs.Obstacle{true: b.Obstacle}[b.Obstacle.Reason == runs.ReasonNeedsNetwork], obstacle)
		}
		needsOthers := b.Obstacle.Reason == runs.ReasonNeedsNetwork && !strings.Contains(b.Obstacle.Detail, "through sqlalchemy")
		if served && b.Plan == nil && !needsOthers {
			b.Obstacle = onlyInApplication
		}
		if listed := b.Behaviour; !b.Private {
			if b.Plan != nil { // its calls are judged one by one
				listed.Obstacle = runs.Obstacle{}
			}
			api.Behaviours = append(api.Behaviours, listed)
		}
	}
}

// probe imports each module by itself, so that one which cannot be costs no other its tests.
func (own *ownPackage) probe(ctx context.Context) (obstacles map[string]runs.Obstacle, err error) {
	request := struct {
		Modules      []string `json:"modules"`
		Dependencies []string `json:"dependencies"`
		Workers      int      `json:"workers"`
	}{Modules: slices.Sorted(maps.Keys(own.modules)), Workers: pytool.Workers()}
	for _, r := range own.resolved {
		request.Dependencies = append(request.Dependencies,
			slices.DeleteFunc(own.provided(r.Name), func(module string) bool {
				return !slices.Contains(own.described.Imports, module) || own.modules[module] != ""
			})...)
	}
	var response struct {
		Obstacles map[string]runs.Obstacle
		Reads     map[string][]string
	}
	_, err = own.workshop.Sealed(ctx, own.command("running.probe", own.workspace.Source, readingTime, request), &response)
	obstacles, own.importReads = response.Obstacles, response.Reads
	for name, reads := range own.importReads {
		own.importReads[name] = validPaths(reads)
	}
	for name, obstacle := range obstacles {
		if own.described.Manage != "" && strings.Contains(obstacle.Detail, "DJANGO_SETTINGS_MODULE") {
			obstacle.Detail = "It can be imported only once Django has started."
		}
		if obstacle.Reason != runs.ReasonNeedsNetwork {
			obstacles[name] = runs.Obstacle{Reason: runs.ReasonDidNotBuild, Detail: obstacle.Detail}
		}
	}
	return obstacles, err
}
