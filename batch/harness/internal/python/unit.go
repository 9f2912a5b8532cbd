package python

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A unit is a whole project, since pytest runs its suite as one. Tests have pytest's own names, from the project's folder.
type unit struct {
	*ownPackage
	targets []adapter.Target
	plans   map[string]plan.Plan // by symbol
}

func newUnit(own *ownPackage) *unit {
	u := &unit{ownPackage: own, plans: map[string]plan.Plan{}}
	files, taken := map[string]string{}, slices.Clone(own.files)
	for _, b := range slices.Concat(own.described.Behaviours, roundTrips(own.described.Behaviours)) {
		if b.Plan == nil {
			continue
		}
		if files[b.File] == "" {
			files[b.File] = own.freeTestFile(b.Plan.Module, taken)
			taken = append(taken, files[b.File])
		}
		target := adapter.Target{
			Function: search.Function{Symbol: b.Symbol, Numbers: b.Plan.Constants.Numbers, Texts: b.Plan.Constants.Texts, Examples: b.Plan.Examples},
			Test:     within(own.dir, files[b.File]) + "::Test" + camelCase(b.Plan.Path+"_"+b.Plan.Method), Rejects: printer.Rejects, Origin: b,
			MayCrash: func(args []value.Value) bool { return b.Plan.Lenient || b.Plan.OverridesText(args) },
		}
		if target.Property = b.Plan.Inverse != ""; target.Property {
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
	return u
}

func camelCase(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '.' })
	for i, word := range words {
		letters := []rune(word)
		words[i] = strings.ToUpper(string(letters[0])) + string(letters[1:])
	}
	return strings.Join(words, "")
}

// freeTestFile takes no name that a test file has in any folder, since pytest refuses two that are alike.
func (own *ownPackage) freeTestFile(module string, taken []string) string {
	stem := "test_" + strings.ReplaceAll(module[strings.Index(module, ".")+1:], ".", "_") + "_fleetproof"
	name := stem + ".py"
	for n := 2; slices.ContainsFunc(taken, func(file string) bool { return path.Base(file) == name }); n++ {
		name = fmt.Sprintf("%s%d.py", stem, n)
	}
	return path.Join(own.testFolder(), name)
}

func (u *unit) Name() string              { return u.name }
func (u *unit) Targets() []adapter.Target { return u.targets }

var printedFile = regexp.MustCompile(`_fleetproof\d*\.py$`)

func (u *unit) Merged() []string {
	var tests []string
	for _, file := range slices.Sorted(maps.Keys(u.described.TestClasses)) {
		for _, class := range u.described.TestClasses[file] {
			if printedFile.MatchString(file) {
				tests = append(tests, within(u.dir, file)+"::"+class)
			}
		}
	}
	return tests
}

func (u *unit) Mutants() (adapter.Mutants, error) {
	return adapter.Mutants{Switchable: u.described.Mutants, SetAside: u.described.SetAside}, nil
}

func (u *unit) Call(symbol string, args []value.Value) string {
	return printer.Call(u.plans[symbol], args)
}

// Identify keeps the names of parameters where the call has them, since callers use those.
func (u *unit) Identify(symbol string, args []value.Value) string { return u.Call(symbol, args) }

// Like matters without annotations, where an edit of a function's body changes the types that are inferred for it.
func (u *unit) Like(others []adapter.Target) adapter.Unit {
	like := &unit{ownPackage: u.ownPackage, targets: slices.Clone(u.targets), plans: maps.Clone(u.plans)}
	for i, target := range like.targets {
		for _, other := range others {
			if model := other.Origin.(behaviour); other.Symbol == target.Symbol && len(other.Params) == len(target.Params) && model.Signature == target.Origin.(behaviour).Signature {
				like.targets[i].Params, like.plans[target.Symbol] = other.Params, *model.Plan
			}
		}
	}
	return like
}

func (u *unit) Results(_ string, results []value.Value) map[string]string {
	return printer.Results(results)
}

func (u *unit) Print(tests []adapter.Test) ([]adapter.File, error) {
	classes, names := map[string][]printer.Class{}, map[string][]string{}
	for _, test := range tests {
		if i := slices.IndexFunc(u.targets, func(target adapter.Target) bool { return target.Symbol == test.Symbol }); i >= 0 {
			// A replay brings stored cases, which may be of a signature that has since changed.
			p, params := u.plans[test.Symbol], value.Type{Kind: value.Record, Fields: u.targets[i].Params}
			test.Cases = slices.DeleteFunc(slices.Clone(test.Cases), func(c search.Case) bool { return !params.Admits(value.Value{Items: c.Args}) })
			file, class, _ := strings.Cut(test.Name, "::")
			classes[file], names[file] = append(classes[file], printer.Class{Name: class, Plan: p, Cases: test.Cases}), append(names[file], test.Name)
		}
	}
	var files []adapter.File
	for _, file := range slices.Sorted(maps.Keys(classes)) {
		files = append(files, adapter.File{Path: path.Join(u.dir, file), Content: printer.File(classes[file], u.pathToModules()), Tests: names[file]})
	}
	return files, nil
}

// pathToModules is empty where a test needs none. pytest puts only a test's own folder on the path, and nothing installs an application.
func (u *unit) pathToModules() (root string) {
	if !u.installable && u.testFolder() != u.roots[0] {
		root, _ = filepath.Rel(u.testFolder(), u.roots[0]) // both are relative
	}
	return root
}
