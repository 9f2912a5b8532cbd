package python

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A unit is one module.
type unit struct {
	*ownPackage
	module, file string
	testFile     string // where its generated tests go
	noted        string // the host folder in which its calls note what they read
	behaviours   []behaviour
	targets      []adapter.Target
	plans        map[string]plan.Plan // by symbol
}

// newUnits makes one of each module that parses.
func (own *ownPackage) newUnits(s *served) (units []adapter.Unit, err error) {
	byFile, taken := map[string][]behaviour{}, slices.Clone(own.files)
	for _, b := range own.described.Behaviours {
		byFile[b.File] = append(byFile[b.File], b)
	}
	if s != nil {
		s.testFile = own.freeTestFile("service.routes", taken)
		taken = append(taken, s.testFile)
	}
	for _, module := range slices.Sorted(maps.Keys(own.modules)) {
		u := &unit{ownPackage: own, module: module, file: own.modules[module], plans: map[string]plan.Plan{}}
		if own.described.Unreadable[u.file] != "" {
			continue
		}
		u.behaviours = slices.Concat(byFile[u.file], roundTrips(byFile[u.file]))
		for _, b := range u.behaviours {
			if b.Plan == nil {
				continue
			}
			if u.testFile == "" {
				u.testFile = own.freeTestFile(b.Plan.Module, taken)
				taken = append(taken, u.testFile)
				if u.noted, err = own.workshop.NewScratch(); err != nil {
					return nil, err
				}
			}
			u.addTarget(b)
		}
		units = append(units, u)
	}
	return units, nil
}

func (u *unit) addTarget(b behaviour) {
	target := adapter.Target{
		Function: search.Function{
			Symbol: b.Symbol, Numbers: b.Plan.Constants.Numbers, Texts: b.Plan.Constants.Texts,
			Examples: b.Plan.Examples, Property: b.Plan.Inverse != "",
		},
		Test:     within(u.dir, u.testFile) + "::Test" + camelCase(b.Plan.Path+"_"+b.Plan.Method),
		Rejects:  printer.Rejects,
		Obstacle: b.Obstacle,
		Private:  b.Private,
		Reach:    b.Reach,
		Raises:   true,
		Unfair: func(crash search.Crash) string {
			return map[bool]string{true: "It takes None among the items of an argument."}[b.Plan.NestsNone(crash.Args)]
		},
		MayCrash: func(args []value.Value) bool {
			return b.Plan.Lenient || b.NeedsApplication || b.Plan.OverridesText(args)
		},
	}
	if !target.Property {
		target.Reaches = slices.Concat(b.Helpers, []string{b.Symbol})
	} else {
		target.Test += "RoundTrip"
	}
	for slices.ContainsFunc(u.targets, func(other adapter.Target) bool { return other.Test == target.Test }) {
		target.Test += "Too"
	}
	for _, column := range b.Plan.Columns() {
		target.Params = append(target.Params, column.Type())
	}
	u.targets, u.plans[b.Symbol] = append(u.targets, target), *b.Plan
}

func camelCase(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '.' })
	for i, word := range words {
		letters := []rune(word)
		words[i] = strings.ToUpper(string(letters[0])) + string(letters[1:])
	}
	return strings.Join(words, "")
}

func (u *unit) Name() string              { return u.module }
func (u *unit) Targets() []adapter.Target { return u.targets }

func (u *unit) Mutants() (mutants adapter.Mutants, _ error) {
	for _, mutant := range u.described.Mutants {
		if mutant.File == u.file {
			mutants.Switchable = append(mutants.Switchable, mutant)
		}
	}
	for _, mutant := range u.described.SetAside {
		if mutant.File == u.file {
			mutants.SetAside = append(mutants.SetAside, mutant)
		}
	}
	for _, block := range u.described.Blocks {
		if block.File == u.file && block.Statements > 0 {
			mutants.Blocks = append(mutants.Blocks, block.Block)
		}
	}
	for _, branch := range u.described.Branches {
		if block := u.described.Blocks[branch.Block]; block.File == u.file {
			branch.File, branch.Switch = block.File, block.Switch
			mutants.Branches = append(mutants.Branches, branch.Branch)
		}
	}
	return mutants, nil
}

func (u *unit) Build(_ context.Context, generated []adapter.File) (adapter.Tests, error) {
	return u.newBuild(start{}, generated, u.file)
}

func (u *unit) Instrument(_ context.Context, generated []adapter.File) (adapter.Mutated, error) {
	return u.newBuild(start{Instrumented: true}, generated, u.file)
}

func (u *unit) Call(symbol string, args []value.Value) string {
	return printer.Call(u.plans[symbol], args)
}

// Identify keeps the names of parameters where the call has them, since callers use those.
func (u *unit) Identify(symbol string, args []value.Value) string { return u.Call(symbol, args) }

// Like matters without annotations, where an edit of a function's body changes the types that are inferred for it.
func (u *unit) Like(newer adapter.Unit) adapter.Unit {
	model, isPython := newer.(*unit)
	if !isPython {
		return u
	}
	like := *u
	like.targets, like.plans = slices.Clone(u.targets), maps.Clone(u.plans)
	for i, target := range like.targets {
		for _, other := range model.targets {
			if symbol := target.Symbol; other.Symbol == symbol && len(other.Params) == len(target.Params) &&
				model.signature(symbol) == u.signature(symbol) {
				like.targets[i].Params, like.plans[symbol] = other.Params, model.plans[symbol]
			}
		}
	}
	return &like
}

func (u *unit) signature(symbol string) string {
	return u.behaviours[slices.IndexFunc(u.behaviours, func(b behaviour) bool { return b.Symbol == symbol })].Signature
}

func (u *unit) Results(_ string, results []value.Value) map[string]string {
	return printer.Results(results)
}

func (u *unit) Print(tests []adapter.Test) ([]adapter.File, error) {
	classes, names := map[string][]printer.Class{}, map[string][]string{}
	for _, test := range tests {
		if i := slices.IndexFunc(u.targets, func(target adapter.Target) bool {
			return target.Symbol == test.Symbol
		}); i >= 0 {
			// A replay brings stored cases, which may be of a signature that has since changed.
			p, params := u.plans[test.Symbol], value.Type{Kind: value.Record, Fields: u.targets[i].Params}
			test.Cases = slices.DeleteFunc(slices.Clone(test.Cases),
				func(c search.Case) bool { return !params.Admits(value.Value{Items: c.Args}) })
			file, class, _ := strings.Cut(test.Name, "::")
			classes[file], names[file] = append(classes[file], printer.Class{Name: class, Plan: p, Cases: test.Cases}),
				append(names[file], test.Name)
		}
	}
	var files []adapter.File
	for _, file := range slices.Sorted(maps.Keys(classes)) {
		files = append(files, adapter.File{Path: path.Join(u.dir, file),
			Content: printer.File(classes[file], u.placement(path.Join(u.dir, file))), Tests: names[file]})
	}
	return files, nil
}
