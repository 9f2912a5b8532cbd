package scenario

import "github.com/fleetproof/fleetproof/runs"

// An Application is what a language can tell of a service from its source. All of it is a guess until a play bears it out.
type Application struct {
	Symbol string // of the code that starts it
	Routes []Route
	// Clues are by the switch of a block. So a request gets those of just the code that it has run, middleware included.
	Clues    map[int]*Clue
	Settings []Setting
	Commands []string // arguments that may tell it to serve
	Files    []string // as in a Launch
	Offer
	UsesPostgres bool
	// Mints are pairs of calls of the repository's code that make a token, one for each of two users.
	Mints [][2]string
	// Examples are paths from the repository's own tests, and ExampleBodies the JSON objects that those spell out.
	Examples, ExampleBodies []string
	// InProcess is set for one that runs inside its tests, and not as a program that listens.
	InProcess *InProcess
}

// InProcess is what a language has learnt by starting an application.
type InProcess struct {
	Settings  []string      // those that it starts with
	Unstarted runs.Obstacle // set if it does not
	Models    []Model       // each after those that it refers to
	Functions []Function
	CSRF      bool // a write has a token, unless its step says otherwise
}

// A Model is a kind of row that a test can add through the application's own classes.
type Model struct {
	Name, Key string
	Fields    []*Shape // an optional one has a default
	Account   bool     // its rows are users
}

// A Function is code that needs the application, and so is called in a scenario. Its arguments are its clue's body.
type Function struct {
	Route
	// Scheme is the start of a header, if the function is a framework's way to log a user in.
	Scheme string
}

// A Route has the switches of its handler's blocks, if that is the repository's code.
type Route struct {
	runs.Route
	Blocks []int
	// Template is its path with {name} for each parameter, if the router writes it otherwise.
	Template string
	Clue     *Clue // what the router declares of its requests
}

// A Clue is what one function takes from a request, and what it compares values with.
type Clue struct {
	Keys    []Key
	Inputs  []*Shape // of those keys and parameters whose type is known
	Bodies  []*Shape
	RawBody bool
	Texts   []string
	Numbers []int64
}

// Places in a request, beside Header and Cookie.
const (
	Query = "query"
	Form  = "form"
)

// A Key is one named part of a request.
type Key struct{ In, Name string }

// A Kind is a type of value.
type Kind int

// The kinds of values in bodies and settings.
const (
	String Kind = iota
	Integer
	Decimal
	Boolean
	Time
	Duration
	List
	Object
)

// A Shape describes a value in a body, with the rules that it must keep.
type Shape struct {
	Name     string
	Kind     Kind
	Parts    []*Shape // the fields of an object, or the element of a list
	Min, Max *int64   // of a number, or of a length
	Default  *int64   // of an integer
	Format   string   // such as email, url or uuid
	OneOf    []string
	Optional bool
	Refers   string // the Model whose key it holds
	Form     bool   // a body is sent as a form, and not as JSON
}

// A Setting is a flag, with its dashes, or a variable.
type Setting struct {
	Name, Default string
	Kind          Kind
	Usage         string
}
