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
	// Examples are paths from the repository's own tests.
	Examples []string
}

// An Offer is what the repository's environment has for a service.
type Offer struct {
	// Variables are those of its own tests, and Samples those of files such as .env.example.
	Variables, Samples map[string]string
	// Databases are the ways to give it a PostgreSQL, the likeliest first.
	Databases []Postgres
}

// A Route has the switches of its handler's blocks, if that is the repository's code.
type Route struct {
	runs.Route
	Blocks []int
}

// A Clue is what one function takes from a request, and what it compares values with.
type Clue struct {
	Keys    []Key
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
	Format   string   // such as email, url or uuid
	OneOf    []string
}

// A Setting is a flag, with its dashes, or a variable.
type Setting struct {
	Name, Default string
	Kind          Kind
	Usage         string
}
