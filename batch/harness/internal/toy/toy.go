// Package toy is an adapter that only tests use. It shows that a language needs nothing but an adapter, and how
// little that is. A project is the file main.toy, with its tests in the files *.check beside it.
package toy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/toy/lang"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

const name, version = "toy", "Toy 1"

// Adapter implements adapter.Adapter.
type Adapter struct {
	Interpreter string // a static build of the command
}

// Ecosystem implements adapter.Adapter.
func (Adapter) Ecosystem() string { return name }

// Database implements adapter.Adapter.
func (Adapter) Database() string { return "Toy" }

// Check implements adapter.Adapter.
func (Adapter) Check(context.Context, []string) (string, error) { return version, nil }

// Open implements adapter.Adapter.
func (a Adapter) Open(_ context.Context, workspace adapter.Workspace) (adapter.Project, error) {
	file := path.Join(workspace.Dir, "main.toy")
	source, err := fs.ReadFile(os.DirFS(workspace.Source), file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return &project{a.Interpreter, workspace, file, string(source), lang.Parse(string(source))}, err
}

// A project is also its only unit.
type project struct {
	interpreter  string
	workspace    adapter.Workspace
	file, source string
	program      lang.Program
}

func (p *project) Tools() map[string]string { return map[string]string{name: version} }

func (p *project) Resolve(context.Context) (adapter.Inventory, error) {
	item := runs.Item{Package: name, PURL: "pkg:generic/toy", Change: runs.ChangeFirstParty, Dir: p.workspace.Dir}
	return adapter.Inventory{Items: []runs.Item{item}, Edges: map[string][]string{item.PURL: {}}}, nil
}

func (p *project) Component(context.Context, runs.Item) (adapter.Component, error) {
	component := adapter.Component{API: runs.API{Built: []string{name}}, Units: []adapter.Unit{p}}
	for line, words := range p.program {
		if words[0] == "to" {
			component.API.Behaviours = append(component.API.Behaviours,
				runs.Behaviour{Symbol: words[1], File: p.file, Line: line, Signature: strings.Join(words, " ")})
		}
	}
	own, err := p.ownSuite()
	if len(own.checks) > 0 {
		component.Suites = []adapter.OwnSuite{own}
	}
	return component, err
}

func (p *project) Name() string { return name }

// Inputs has the folder, since the names in it decide that of the generated file.
func (p *project) Inputs() adapter.Inputs {
	return adapter.Inputs{Paths: []string{p.workspace.Dir, p.file}, Facts: []string{version}}
}

func (p *project) Mutants() (all adapter.Mutants, _ error) {
	mutants := p.program.Mutants()
	for _, id := range slices.Sorted(maps.Keys(mutants)) {
		mutant := adapter.Mutant{Mutant: mutants[id], Switch: id}
		mutant.File = p.file
		all.Switchable = append(all.Switchable, mutant)
	}
	for line := range p.program {
		if p.program.IsStatement(line) {
			all.Blocks = append(all.Blocks, adapter.Block{File: p.file, Switch: line, Statements: 1, First: line, Last: line})
		}
	}
	return all, nil
}

func (p *project) Targets() (targets []adapter.Target) {
	var constants []value.Value
	for _, word := range slices.Concat(p.program...) {
		if word != "" && strings.Trim(word, "0123456789") == "" {
			constants = append(constants, value.Of(word))
		}
	}
	for _, words := range p.program {
		if words[0] != "to" {
			continue
		}
		target := adapter.Target{
			Function: search.Function{Symbol: words[1], Numbers: constants}, Test: words[1] + p.ending(),
			MayCrash: func([]value.Value) bool { return false },
			Rejects:  func(results []value.Value) bool { return results[0].Text == lang.Refused },
		}
		for _, parameter := range words[2:] {
			kind := &value.Type{Kind: value.Int, Bits: 32}
			if strings.HasSuffix(parameter, "s") {
				kind = &value.Type{Kind: value.List, Elem: kind}
			}
			target.Params = append(target.Params, kind)
		}
		targets = append(targets, target)
	}
	return targets
}

// ending sets the names of new tests, and of their file, apart from those of earlier patches.
func (p *project) ending() string {
	earlier, _ := filepath.Glob(filepath.Join(p.workspace.Source, p.workspace.Dir, "*"+generatedMark+"*.check"))
	return fmt.Sprint(generatedMark, len(earlier)+1)
}

func (p *project) Call(symbol string, args []value.Value) string { return lang.Write(symbol, args) }

func (p *project) Print(tests []adapter.Test) ([]adapter.File, error) {
	if len(tests) == 0 {
		return nil, nil
	}
	file := adapter.File{Path: path.Join(p.workspace.Dir, "main"+p.ending()+".check")}
	for _, test := range tests {
		file.Tests, file.Content = append(file.Tests, test.Name), fmt.Appendln(file.Content, "check", test.Name)
		for _, c := range test.Cases {
			file.Content = fmt.Appendln(file.Content, p.Call(test.Symbol, c.Args), "is", c.Results[0].Text)
		}
	}
	return []adapter.File{file}, nil
}

func (p *project) Build(ctx context.Context, generated []adapter.File) (adapter.Tests, error) {
	return suite{project: p}.Build(ctx, generated)
}

func (p *project) Instrument(_ context.Context, generated []adapter.File) (adapter.Mutated, error) {
	return suite{project: p}.with(generated), nil
}

type caller struct{ *project }

func (p *project) Caller(context.Context) (search.Caller, error) { return caller{p}, nil }

func (c caller) Call(ctx context.Context, jobs []driver.Job) ([]driver.Outcome, error) {
	response, err := c.interpret(ctx, lang.Request{Jobs: jobs})
	return response.Outcomes, err
}

func (p *project) interpret(ctx context.Context, request lang.Request) (response lang.Response, _ error) {
	request.Source = p.source
	content, encodeErr := json.Marshal(request)
	scratch, err := folder.New(p.workspace.Scratch)
	if err := errors.Join(encodeErr, err, folder.Edit(scratch, map[string][]byte{"request": content})); err != nil {
		return response, err
	}
	result, err := p.workspace.Sandbox.Run(ctx, sandbox.Spec{
		Command: []string{"/toy", "request"}, Scratch: scratch,
		Mounts: []sandbox.Mount{{Host: p.interpreter, Inside: "/toy"}},
		Limits: sandbox.Limits{Time: time.Minute, MemoryBytes: 1 << 30, Processes: 64, OutputBytes: 1 << 24, FileBytes: 1},
	})
	if err == nil && json.Unmarshal(result.Stdout, &response) != nil {
		err = &adapter.BuildError{Output: string(result.Stderr)}
	}
	return response, err
}
