package runs

// AnyMethod is the Method of a route that names none.
const AnyMethod = "ANY"

// A Route is one method and path that the code serves, as its source says.
type Route struct {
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
