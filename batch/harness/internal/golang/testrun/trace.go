package testrun

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/mutate"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

// A trace is the switches that a process reached.
type trace struct {
	atStartUp, inTests []int
	steps              int64
}

func traceName(process int) string { return fmt.Sprint("trace-", process) }

func traceSetting(process int) string {
	return hooks.TraceVariable + "=" + sandbox.ScratchDir + "/" + traceName(process)
}

func readTraces(scratch string, processes int) ([]trace, error) {
	files, err := runs.OpenFolder(scratch)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	traces := make([]trace, processes)
	for i := range traces {
		lines, err := files.Read(traceName(i))
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a process that died before the hooks has none
			return nil, &adapter.BuildError{Output: "what its tests executed cannot be read: " + err.Error()}
		}
		for line := range bytes.Lines(lines) {
			traces[i].add(line)
		}
	}
	return traces, nil
}

func (t *trace) add(line []byte) {
	switch n, err := strconv.Atoi(string(bytes.TrimSpace(line[1:]))); {
	case err != nil:
	case line[0] == hooks.TracedSteps:
		t.steps = max(t.steps, 2*int64(n))
	case line[0] == hooks.TracedAtStartUp:
		t.atStartUp = append(t.atStartUp, n)
	case line[0] == hooks.TracedInTests:
		t.inTests = append(t.inTests, n)
	}
}

// Code says what each switch in a binary stands for.
type Code map[int]meaning

type meaning struct {
	isMutant, isBlock bool
	entryOf           string
}

// Add takes in the switches of a package.
func (c Code) Add(p *mutate.Instrumented) {
	for _, mutant := range p.Mutants.Switchable {
		c[mutant.Switch] = meaning{isMutant: true}
	}
	for _, block := range p.Mutants.Blocks {
		c[block.Switch] = meaning{isBlock: true}
	}
	for id, function := range p.Entries {
		c[id] = meaning{isBlock: c[id].isBlock, entryOf: function}
	}
}

func (c Code) keep(switches []int, wanted func(meaning) bool) []int {
	kept := slices.DeleteFunc(slices.Clone(switches), func(id int) bool { return !wanted(c[id]) })
	slices.Sort(kept)
	return slices.Compact(kept)
}

func (c Code) mutants(switches []int) []int {
	return c.keep(switches, func(m meaning) bool { return m.isMutant })
}

func (c Code) blocks(switches []int) []int {
	return c.keep(switches, func(m meaning) bool { return m.isBlock })
}

func (c Code) functions(switches []int) (names []string) {
	for _, id := range c.keep(switches, func(m meaning) bool { return m.entryOf != "" }) {
		names = append(names, c[id].entryOf)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
