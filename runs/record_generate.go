package runs

import (
	"encoding/json"
	"time"
)

// Manifest is what generation produced for one package, and what it left out.
type Manifest struct {
	Package    string        `json:"package"`
	Model      *Model        `json:"model"`
	Generator  Generator     `json:"generator,omitzero"`
	Files      []TestFile    `json:"files"`
	Discarded  []Discard     `json:"discarded"`
	Crashes    []Crash       `json:"crashes,omitempty"`
	Starting   []FailingCase `json:"starting_cases,omitempty"` // from the seed store, tried first
	TakenFrom  string        `json:"taken_from_run,omitempty"` // in a replay that executes stored tests
	Comparison *Comparison   `json:"against_base,omitempty"`
	Tried      int           `json:"cases_tried"`
	Routes     []SeenRoute   `json:"routes,omitempty"`
	// Inexact lists why the same seed might not give the same tests.
	Inexact   []string  `json:"inexact,omitempty"`
	Generated time.Time `json:"generated"`
}

// A Comparison is the same calls at the base and at the head.
type Comparison struct {
	Inputs      map[string]int `json:"inputs"` // how many were compared, by symbol
	Differences []Difference   `json:"differences"`
	Gaps        []Gap          `json:"gaps,omitempty"`
	// Unchanged are the functions that needed no comparison, since all that they depend on is the same at both commits.
	Unchanged []string `json:"unchanged,omitempty"`
}

// A Difference is the simplest call found whose results have changed.
type Difference struct {
	Symbol     string `json:"symbol"`
	Reproducer string `json:"reproducer"`
	Old        string `json:"old"`
	New        string `json:"new"`
	Verdict    string `json:"verdict"`
}

// VerdictOtherResult is that of a Difference in which neither version crashes.
const VerdictOtherResult = VerdictChanged + ": another result"

// VerdictNowCrashes is that of a Difference in which only the head crashes.
const VerdictNowCrashes = VerdictChanged + ": it now crashes"

// VerdictOpened is that of a Difference in which a route lets in a caller whom the base refused.
const VerdictOpened = VerdictChanged + ": it no longer refuses the caller"

// Generator holds the versions that, with the seed, decide what is generated.
type Generator struct {
	Version    string         `json:"version"`
	Derivation string         `json:"seed_derivation"`
	Shapes     map[string]int `json:"shapes"`
}

// Categories of a test.
const (
	CategoryUnit     = "unit"     // it checks one function's results
	CategoryNegative = "negative" // every case expects an error
	CategoryModel    = "model"    // a model wrote it
	CategoryScenario = "scenario" // it sends requests to the running service
	CategoryProperty = "property" // one function undoes another
)

// A TestFile is one generated file, named by its path in the repository.
type TestFile struct {
	File     string   `json:"file"`
	Category string   `json:"category"`
	Digest   string   `json:"sha256"`
	Tests    []string `json:"tests"`
	Cut      []Cut    `json:"cut"`
}

// A Cut is a part of a test that was removed before execution.
type Cut struct {
	Test   string `json:"test"`
	Reason string `json:"reason"`
}

// A Discard is a behaviour for which generation kept nothing.
type Discard struct {
	Symbol   string `json:"symbol,omitempty"`
	Category string `json:"category,omitempty"` // the other harness discards by category
	Obstacle
}

// Kinds of Crash.
const (
	CrashPanic  = "panic" // raised by the code itself
	CrashFault  = "fault" // raised by the runtime, such as an index out of range
	CrashHang   = "hang"
	CrashExit   = "exit"         // a request ended the service
	CrashStatus = "server-error" // a request got a status from 500 on
)

// A Crash is a call that did not return. It is never an expected value.
type Crash struct {
	Symbol     string          `json:"symbol"`
	Kind       string          `json:"kind"`
	Message    string          `json:"message"`
	Reproducer string          `json:"reproducer"`
	Args       json.RawMessage `json:"args,omitempty"` // as in cases.json
	Shape      string          `json:"shape"`
	Documented bool            `json:"documented,omitempty"` // the function's name or comment says that it panics
	// Route means that Symbol is a route, and Reproducer commands for a shell.
	Route   bool   `json:"route,omitempty"`
	At      string `json:"at,omitempty"`      // the file and line of the repository at which it crashed
	Extreme bool   `json:"extreme,omitempty"` // even shrunk, the input holds a huge number
	Raised  bool   `json:"raised,omitempty"`  // it is a function's exception, and Message its name and place
	// Reach is where a function's input can come from. Unfair, if set, says why no caller would give it, so it is no finding.
	Reach  string `json:"reach,omitempty"`
	Unfair string `json:"unfair,omitempty"`
}

// Places that the input of a crash can come from.
const (
	ReachRoute       = "route"
	ReachCommandLine = "command-line"
	ReachFile        = "file"
	ReachPublic      = "public-function"
)
