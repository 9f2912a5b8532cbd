package api

import (
	"go/types"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

const responseHeaders = `// %[3]s leaves out those that change with the day or with Go's version.
func %[3]s(w *%[1]s.ResponseRecorder) map[string]string {
	headers := map[string]string{}
	for name, values := range w.Result().Header {
		if name != "Date" && name != "Expires" && name != "Last-Modified" && name != "Content-Length" {
			headers[name] = %[2]s.Join(values, ", ")
		}
	}
	return headers
}
`

const responseText = `// %[4]s is the first 300 characters of a body.
func %[4]s(w *%[1]s.ResponseRecorder) string {
	if !%[2]s.Valid(w.Body.Bytes()) {
		return "(binary)"
	}
	return %[3]s.Sprintf("%%.300s", w.Body)
}
`

// recorder stands in for a handler's ResponseWriter.
func recorder(name string) input {
	const httptest = "net/http/httptest"
	through := func(helper, format string, imports ...string) *expr {
		declared := &callplan.Source{Variable: helper, Format: format, Imports: append([]string{httptest}, imports...)}
		return &expr{Source: &callplan.Source{Format: "%s(%s)", Helper: declared, Args: []expr{subject}}}
	}
	headers := callplan.Type{Kind: callplan.Map, Key: &stringType, Elem: &stringType}
	return input{
		sink: true, make: local(name, imported(httptest, "%s.NewRecorder()")),
		effects: []callplan.Output{
			selects("Status", tabled(types.Typ[types.Int]), "Code"),
			{Name: "Headers", Type: headers, Read: through("responseHeaders", responseHeaders, "strings")},
			{Name: "Body", Type: stringType, Read: through("responseText", responseText, "unicode/utf8", "fmt")},
		},
	}
}
