// Package callplan says how a row of plain values becomes a call in Go, and how what the call did becomes plain values.
//
// A plan is data that survives JSON. The search's calls and the printed test are both written from it,
// so they cannot come to differ.
package callplan

import "github.com/fleetproof/fleetproof/batch/harness/internal/value"

// A Plan is the call of one function.
type Plan struct {
	Package Package  `json:"package"`
	Name    string   `json:"name"` // Func, or Type.Method
	Columns []Column `json:"columns"`
	Call    Call     `json:"call,omitzero"`
	// Inside means that its test is in the package itself.
	Inside    bool       `json:"inside,omitempty"`
	Variables []Variable `json:"variables,omitempty"`
	// Spies counts the stubs whose calls are asserted. What they noted while the inputs were built is forgotten.
	Spies   int      `json:"spies,omitempty"`
	Outputs []Output `json:"outputs,omitempty"` // an error is the last
	// Errors are those that a test tells apart without their text. The first that matches counts.
	Errors []KnownError `json:"errors,omitempty"`
	// RoundTrip, if set, stands in for Call and Outputs.
	RoundTrip *RoundTrip `json:"round_trip,omitempty"`
}

// A KnownError is a sentinel, or a type of errors.
type KnownError struct {
	Package   Package `json:"package"`
	Name      string  `json:"name"`
	IsType    bool    `json:"is_type,omitempty"`
	IsPointer bool    `json:"is_pointer,omitempty"` // only a pointer to the type is an error
}

// Key stands for it in the results of a case.
func (e KnownError) Key() string { return e.Package.Path + "." + e.Name }

// A Variable is one of the environment, which each row sets.
type Variable struct {
	Name   string `json:"name"`
	Column int    `json:"column"`
}

// A Column is one input of a table.
type Column struct {
	Name   string      `json:"name"`
	Type   Type        `json:"type"`
	Search *value.Type `json:"search"`
}

// An Output is something that a test asserts.
type Output struct {
	Name  string `json:"name,omitempty"`
	Type  Type   `json:"type"`
	Index int    `json:"index"` // of the result that it comes from
	// OfArg means that Index is that of an argument, where a receiver is the first.
	OfArg bool `json:"of_arg,omitempty"`
	// EvenOnError means that a call which fails leaves it meaningful.
	EvenOnError bool `json:"even_on_error,omitempty"`
	// Read has that result or argument as its Subject. It is nil for a result that is compared as it is.
	Read *Expr `json:"read,omitempty"`
}

// A Call is of a function or, with a Receiver, of a method.
type Call struct {
	Package  Package `json:"package,omitzero"`
	Receiver *Expr   `json:"receiver,omitempty"`
	Name     string  `json:"name"`
	TypeArgs []Type  `json:"type_args,omitempty"`
	Args     []Expr  `json:"args,omitempty"`
	Spread   bool    `json:"spread,omitempty"` // the last argument is a variadic parameter's slice
	// Variable, if set, keeps the call's one value. Fails means that an error comes with that.
	Variable string `json:"variable,omitempty"`
	Fails    bool   `json:"fails,omitempty"`
	// Then is a call of that value, which is a function or has the method Name. It has only Name, Args and Spread.
	Then *Call `json:"then,omitempty"`
	// Results counts what the last call returns.
	Results int `json:"results,omitempty"`
}

// Inputs lists all that must be built before the call: the receiver, and then the arguments.
func (c Call) Inputs() []Expr {
	var inputs []Expr
	if c.Receiver != nil {
		inputs = append(inputs, *c.Receiver)
	}
	if inputs = append(inputs, c.Args...); c.Then != nil {
		inputs = append(inputs, c.Then.Args...)
	}
	return inputs
}

// A RoundTrip gives a value that must equal the first column. It is Back's value, or else the one that Back fills.
type RoundTrip struct {
	There Call `json:"there"`
	Back  Call `json:"back"`
	// Fills means that Back is a method that takes There's value and sets its receiver, as UnmarshalText does.
	Fills bool `json:"fills,omitempty"`
}
