package adapter

import "github.com/fleetproof/fleetproof/runs"

// A Brief is what a model must know to write tests that an adapter will take.
type Brief struct {
	Language string   // as a Markdown fence names it
	Start    string   // how the file begins
	Imports  []string // all that it may import, beside the code under test
}

// Screened is a draft as a test file, or the reason why it cannot be one.
type Screened struct {
	File    File
	Cut     []runs.Cut
	Refusal string
}

// Refusals and cuts that all languages share.
const (
	AssertsNothing = "it asserts nothing"
	HasNoTest      = "it has no test that asserts something"
)
