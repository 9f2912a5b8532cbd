package callplan

// An Expr is a value, with any statements that make it. At most one field is set. With none it is left out.
type Expr struct {
	// Column is an input of the row or, inside a Loop, of one entry.
	Column *int `json:"column,omitempty"`
	// Subject is what is at hand: the value that an Output reads, the object of a Sequence, or a RoundTrip's encoding.
	Subject bool `json:"subject,omitempty"`
	// Spy is the stub of that number.
	Spy      *int      `json:"spy,omitempty"`
	Source   *Source   `json:"source,omitempty"`
	Optional *Optional `json:"optional,omitempty"`
	Call     *Call     `json:"call,omitempty"`
	Struct   *Struct   `json:"struct,omitempty"`
	Stub     *Stub     `json:"stub,omitempty"`
	Request  *Request  `json:"request,omitempty"`
	Sequence *Sequence `json:"sequence,omitempty"`
	Options  *Options  `json:"options,omitempty"`
}

// A Source is Go text. Format's operands are the names of Helper and Imports, then Types, Args and Variable.
type Source struct {
	Format string `json:"format"`
	// Helper is a declaration that the file needs. Its Variable is the name for it, and its Format's last operand.
	Helper  *Source  `json:"helper,omitempty"`
	Imports []string `json:"imports,omitempty"` // of the standard library
	Types   []Type   `json:"types,omitempty"`
	Args    []Expr   `json:"args,omitempty"`
	// Variable, if set, makes Format statements that declare it, and is the value. A name that is taken gets a number.
	Variable string `json:"variable,omitempty"`
}

// An Optional is Value, unless the columns from From up to To are zero in every row. It is then Else.
type Optional struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Value Expr   `json:"value"`
	Else  string `json:"else,omitempty"`
}

// A Struct is a literal of a named type.
type Struct struct {
	Type   Type    `json:"type"`
	Fields []Keyed `json:"fields,omitempty"`
}

// Keyed is the value of a field.
type Keyed struct {
	Name  string `json:"name"`
	Value Expr   `json:"value"`
}

// A Stub implements an interface, with a field for each result. It notes its calls in the field calls.
type Stub struct {
	Interface string       `json:"interface"`
	Variable  string       `json:"variable"`
	Methods   []StubMethod `json:"methods"`
	Fields    []Keyed      `json:"fields,omitempty"`
	Spy       *int         `json:"spy,omitempty"` // its number, if its calls are asserted
}

// A StubMethod returns the named fields.
type StubMethod struct {
	Name      string   `json:"name"`
	Signature Type     `json:"signature"`
	Returns   []string `json:"returns,omitempty"`
}

// A Request is one for a handler. It lacks the parts that are left out, or empty in a row.
type Request struct {
	Variable string       `json:"variable"`
	Method   Expr         `json:"method,omitzero"`
	Target   Expr         `json:"target"`
	Body     Expr         `json:"body,omitzero"`
	Query    Expr         `json:"query,omitzero"`
	User     Expr         `json:"user,omitzero"`
	Password Expr         `json:"password,omitzero"`
	Keys     []RequestKey `json:"keys,omitempty"`
}

// A RequestKey is a header, a query parameter or a path value.
type RequestKey struct {
	In Place `json:"in"`
	Keyed
}

// A Place is a part of a request that has keys.
type Place string

// The places.
const (
	InHeader Place = "header"
	InPath   Place = "path"
	InQuery  Place = "query"
)

// A Sequence brings an object into a state, by calls that have it as their Subject.
type Sequence struct {
	Object Expr   `json:"object"`
	Steps  []Loop `json:"steps"`
	// Pause, if set, is a column that lets a millisecond pass after each call.
	Pause *int `json:"pause,omitempty"`
}

// Options are a slice of what some calls return. They are left out where no row has any.
type Options struct {
	Type  Type   `json:"type"`
	Loops []Loop `json:"loops"`
}

// A Loop makes a call as its column says: once if that is true, as often as its number, or for each of its entries.
type Loop struct {
	Column int `json:"column"`
	// Selectors lead from an entry to each column of the call, such as ".Name".
	Selectors []string `json:"selectors,omitempty"`
	Call      Call     `json:"call"`
}
