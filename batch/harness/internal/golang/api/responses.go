package api

import (
	"fmt"
	"go/types"
)

const responseHeaders = `// %[1]s leaves out those that change with the day or with Go's version.
func %[1]s(w *%[2]s.ResponseRecorder) map[string]string {
	headers := map[string]string{}
	for name, values := range w.Result().Header {
		if name != "Date" && name != "Expires" && name != "Last-Modified" && name != "Content-Length" {
			headers[name] = %[3]s.Join(values, ", ")
		}
	}
	return headers
}
`

const responseText = `// %[1]s is the first 300 characters of a body.
func %[1]s(w *%[2]s.ResponseRecorder) string {
	if !%[3]s.Valid(w.Body.Bytes()) {
		return "(binary)"
	}
	return %[4]s.Sprintf("%%.300s", w.Body)
}
`

// recorder stands in for a handler's ResponseWriter.
func recorder(name string) input {
	const httptest = "net/http/httptest"
	through := func(helper, format string, imports ...string) func(Code, string) string {
		return func(c Code, from string) string {
			return c.Declare(helper, func(helper string) string {
				args := []any{helper}
				for _, importPath := range imports {
					args = append(args, c.Import(importPath))
				}
				return fmt.Sprintf(format, args...)
			}) + "(" + from + ")"
		}
	}
	text := types.Typ[types.String]
	return input{
		sink: true, make: local(name, func(c Code) string { return c.Import(httptest) + ".NewRecorder()" }),
		effects: []Output{
			selects("Status", types.Typ[types.Int], "Code"),
			{Name: "Headers", Type: types.NewMap(text, text), Read: through("responseHeaders", responseHeaders, httptest, "strings")},
			{Name: "Body", Type: text, Read: through("responseText", responseText, httptest, "unicode/utf8", "fmt")},
		},
	}
}
