// Package scenario is the data of testing a service through its front door: what a language says of an application,
// the requests that are played against it, and what comes back. Package explore does the searching.
//
// In any text of a Launch or a Step, {{name}} stands for a value that is known only when it is played.
package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// Values that every service has.
const (
	Port         = "{{port}}"
	GRPCPort     = "{{grpcPort}}"
	Folder       = "{{dir}}" // temporary, and the service's own
	DatabaseURL  = "{{databaseURL}}"
	DatabaseName = "{{databaseName}}"
)

// FirstRow is the key of each table's first made-up row. It lies beyond those that a service adds as it starts.
const FirstRow = 101

// A Launch says how a service is started, with nothing left of an earlier one.
type Launch struct {
	// Settings are arguments, and variables as NAME=value.
	Settings []string `json:"settings,omitempty"`
	// Ports are those to wait for: for Port or GRPCPort the number that the service insists on, or 0 if a setting has it.
	Ports map[string]int `json:"ports,omitempty"`
	// Files are copied from the top of the module into the folder that the service runs in.
	Files    []string  `json:"files,omitempty"`
	Postgres *Postgres `json:"postgres,omitempty"`
	SQLite   string    `json:"sqlite,omitempty"`  // the file of its database, from Folder
	Rows     []string  `json:"rows,omitempty"`    // SQL that adds what no route can
	Objects  []Step    `json:"objects,omitempty"` // steps of the method Row, to the same end
	Callers  []Caller  `json:"callers,omitempty"`
}

// HasDatabase reports whether the service is known to keep one.
func (l Launch) HasDatabase() bool { return l.Postgres != nil || l.SQLite != "" || len(l.Objects) > 0 }

// Postgres is a server on which each service gets a new database.
type Postgres struct {
	URL      string `json:"url"`
	Variable string `json:"variable,omitempty"` // it has the URL where the repository's own tests run
	// The tables come from the files that match Migrations, or from a Copy of the URL's database, or from the service itself.
	Migrations string `json:"migrations,omitempty"`
	Copy       bool   `json:"copy,omitempty"`
}

// A Caller is a user, the steps that log it in, and the header that then shows who it is.
type Caller struct {
	Name   string `json:"name"`
	Steps  []Step `json:"steps,omitempty"`
	Header string `json:"header"`
	// Other is a second header, for routes that take another kind of login.
	Other string `json:"other_header,omitempty"`
}

// Headers has one or two.
func (c Caller) Headers() []string {
	return slices.DeleteFunc([]string{c.Header, c.Other}, func(h string) bool { return h == "" })
}

// Day is the {{name}} of a date that lies some days from the one on which it is played.
func Day(fromToday int64) string {
	return "{{" + strings.Replace(fmt.Sprint("dayPlus", fromToday), "Plus-", "Minus", 1) + "}}"
}

// Methods of steps, beside those of HTTP.
const (
	GRPC = runs.GRPCMethod
	SQL  = "SQL"  // Body is a statement for the service's database, and the reply has its rows as JSON
	Mint = "MINT" // Path is one of Application.Mints, or as for Call, and the reply's body its result
	Call = "CALL" // Path names a Function and Body has its arguments; the reply says what it "returned" or "raised"
	Row  = "ROW"  // Path names a Model, and Body has the values of a row to add
	Exit = "EXIT" // the service ends by itself, and the reply's status is its exit code
)

// A Step is one request.
type Step struct {
	Note    string   `json:"note,omitempty"` // what it shows, if the scenario is about it
	Method  string   `json:"method"`
	Path    string   `json:"path,omitempty"`
	Body    string   `json:"body,omitempty"`
	Headers []string `json:"headers,omitempty"` // as "Name: value"
	As      string   `json:"as,omitempty"`      // a Caller
	NoCSRF  bool     `json:"without_csrf_token,omitempty"`
	Checks  []Check  `json:"checks,omitempty"`
	Keeps   []Keep   `json:"keeps,omitempty"`
}

// Any is the Value of a check, or a value in its JSON, for what must be there but differs from run to run.
const Any = "*"

// Kinds of checks, and the parts of a reply that a Keep takes from.
const (
	Status = "status"
	Header = "header"
	Cookie = "cookie"
	JSON   = "json"  // the body has all that Value has, and may have further fields
	Field  = "field" // Key is a path such as items.0.name; items.# is the number of items
	Body   = "body"
	Text   = "text" // the body contains Value
	Length = "length"
	// Fact is about what a step did beside its response. Key is a path and Value a value, both as JSON. The path starts
	// with templates, context, messages, session, mail or count.
	Fact = "fact"
)

// A Check is one thing that a test asserts of a reply.
type Check struct {
	Kind  string `json:"kind"`
	Key   string `json:"key,omitempty"`
	Value string `json:"value"`
}

// A Keep gives a part of a reply a name, for later steps.
type Keep struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	Key  string `json:"key,omitempty"`
}

// A Scenario is steps against a service that has just started.
type Scenario struct {
	Name     string   `json:"name"`
	Settings []string `json:"settings,omitempty"` // beyond those of the launch
	Callers  []string `json:"callers,omitempty"`  // they log in first
	Steps    []Step   `json:"steps"`
}

// Ends reports whether the service is expected to end without serving.
func (s Scenario) Ends() bool { return len(s.Steps) == 1 && s.Steps[0].Method == Exit }

// Script spells a scenario out: its callers' steps come first, and each step has its caller's header.
func (l Launch) Script(s Scenario) *Script {
	script, headers := &Script{Launch: l}, map[string][]string{}
	script.Launch.Settings, script.Launch.Callers = slices.Concat(l.Settings, s.Settings), nil
	for _, caller := range l.Callers {
		if headers[caller.Name] = caller.Headers(); slices.Contains(s.Callers, caller.Name) {
			script.Steps = append(script.Steps, caller.Steps...)
		}
	}
	for _, step := range s.Steps {
		if step.As != "" {
			step.Headers = append(slices.Clip(step.Headers), headers[step.As]...)
		}
		script.Steps = append(script.Steps, step)
	}
	return script
}
