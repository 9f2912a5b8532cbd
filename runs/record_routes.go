package runs

// Methods of a Route, beside those of HTTP.
const (
	AnyMethod  = "ANY" // it names none
	GRPCMethod = "GRPC"
)

// OperatorDropError is the Operator of a Mutant that returns no error in place of one.
const OperatorDropError = "drop-error"

// KindRoute is the Kind of a Behaviour that is a route.
const KindRoute = "route"

// A Route is one method and path that the code serves, as its source says.
type Route struct {
	// Symbol is that of its Behaviour: its method and path, and a number if another route has the same.
	Symbol string `json:"symbol,omitempty"`
	Method string `json:"method"`
	Path   string `json:"path"` // in its router's own notation, with "…" for what is decided at run time
	File   string `json:"file"` // where it is registered
	Line   int    `json:"line"`
	// Handler is empty for one without a name. HandlerFile is empty if it was not found in the repository's code.
	Handler     string `json:"handler,omitempty"`
	HandlerFile string `json:"handler_file,omitempty"`
	First       int    `json:"handler_first_line,omitempty"`
	Last        int    `json:"handler_last_line,omitempty"`
}

// Who may call a route, as far as requests have shown.
const (
	AccessAnyone   = "anyone"    // a request without a login succeeded
	AccessRefused  = "refused"   // one without a login was refused, and no login was found that it accepts
	AccessLoggedIn = "logged-in" // one without a login was refused, and one with a login was not
	AccessAnyUser  = "any-user"  // as AccessLoggedIn, and a second user succeeded with a thing of the first's
	AccessOwner    = "owner"     // as AccessLoggedIn, and a second user was kept from a thing of the first's
	// AccessAdministrator is as AccessLoggedIn, and a user without that role was refused.
	AccessAdministrator = "administrator"
)

// A SeenRoute is what the requests to a running service showed of one route.
type SeenRoute struct {
	Symbol    string `json:"symbol"`
	Requests  int    `json:"requests"`
	Succeeded bool   `json:"succeeded"`
	Statuses  []int  `json:"statuses,omitempty"` // of HTTP, or the codes of gRPC
	Access    string `json:"access,omitempty"`   // empty if the requests do not tell
	// Bare means that a request succeeded, and that none ran a mutant in the handler, as with a framework's generic view.
	Bare bool `json:"bare,omitempty"`
	// Unguarded has the requests by which a second user changed a thing of the first's, though other routes refuse that.
	Unguarded string `json:"unguarded,omitempty"`
}
