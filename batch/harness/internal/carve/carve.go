// Package carve holds the calls that a repository's own tests and examples were seen to make. An adapter records them
// in the sandbox, and fits them to the parameters of its targets.
package carve

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/limit"
)

// Kinds of values that all languages have. An adapter may add its own.
const (
	Nil    = "nil"
	Bool   = "bool"
	Int    = "int"
	Float  = "float"
	Text   = "text"
	Bytes  = "bytes"
	List   = "list"
	Map    = "map"    // its Items alternate between key and value
	Object = "object" // it has Fields
)

// Seconds is for how long tests are watched.
const Seconds = 30

// Seen is a value as a running test had it. It comes from the sandbox, so none of it is trusted.
type Seen struct {
	Kind   string          `json:"kind"`
	Text   value.Text      `json:"text"`
	Items  []Seen          `json:"items"`
	Fields map[string]Seen `json:"fields"`
}

// A Call has its arguments as Items or, by name, as Fields.
type Call struct {
	Function string `json:"function"`
	Seen
}

// File is where the tests note their calls, in their scratch folder.
const File = "calls"

// ReadFolder returns the calls in a scratch folder. Tests that left no File, or too large a one, give none.
func ReadFolder(scratch string) ([]Call, error) {
	files, err := runs.OpenFolder(scratch)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	lines, _ := files.Read(File)
	return Read(lines), nil
}

// Read takes one call from each line, and passes over a line that a crash has cut short.
func Read(lines []byte) (calls []Call) {
	for line := range bytes.Lines(lines) {
		var call Call
		if limit.Unmarshal(line, &call) == nil {
			calls = append(calls, call)
		}
	}
	return calls
}

// Scalar returns it as a value of a type that has no parts, if it is one.
func (s Seen) Scalar(t *value.Type) (value.Value, bool) {
	v := value.Value{Text: s.Text}
	switch {
	case t.Kind == value.Bytes && s.Kind == Nil:
		return value.Value{Nil: true}, true
	case t.Kind == value.Float && (s.Kind == Float || s.Kind == Int):
		return t.FromFloat(v.Float()), true
	case t.Numeric() && s.Kind == Int:
		return v, t.Admits(v)
	case t.Textual():
		return v, s.Kind == Text || s.Kind == Bytes
	}
	return v, t.Kind == value.Bool && s.Kind == Bool && t.Admits(v)
}

// Calls are the arguments of real calls, each set as a record, by the symbol of their target.
type Calls map[string][]value.Value

// A function with more real calls than this gets those that came first.
const mostCalls = 300

// Add keeps each call once.
func (c Calls) Add(symbol string, args value.Value) {
	key := args.Key()
	if len(c[symbol]) < mostCalls && !slices.ContainsFunc(c[symbol], func(known value.Value) bool { return known.Key() == key }) {
		c[symbol] = append(c[symbol], args)
	}
}

// Steady returns the calls that a second run of the tests made too, in an order of their own. The others hold something
// such as the time or a random number, so a seed could not repeat them. It also leaves out calls that hold a secret or
// a path of the sandbox.
func (c Calls) Steady(again Calls, secrets []string) Calls {
	steady := Calls{}
	for symbol, calls := range c {
		repeated := map[string]bool{}
		for _, args := range again[symbol] {
			repeated[args.Key()] = true
		}
		for _, args := range calls {
			key := args.Key()
			secret := slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(key, secret) })
			if repeated[key] && !secret && SandboxPath(args) == "" {
				steady[symbol] = append(steady[symbol], args)
			}
		}
		slices.SortFunc(steady[symbol], value.Simpler)
	}
	return steady
}

var sandboxPath = regexp.MustCompile(`(?:^|[^\w/.]|://)(/(?:src|scratch|site|toolchain|elsewhere))\b`)

// SandboxPath returns the first folder of the sandbox that a value names, or nothing.
func SandboxPath(v value.Value) string {
	if match := sandboxPath.FindStringSubmatch(string(v.Text)); match != nil {
		return match[1]
	}
	for _, item := range v.Items {
		if found := SandboxPath(item); found != "" {
			return found
		}
	}
	return ""
}
