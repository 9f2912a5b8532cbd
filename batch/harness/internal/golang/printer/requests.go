package printer

import (
	"cmp"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

// setters write a key's value, given what holds it, the key and the value.
var setters = map[callplan.Place]string{
	callplan.InHeader: "if %[3]s != \"\" {\n%[1]s.Header.Set(%[2]q, %[3]s)\n}",
	callplan.InPath:   "%[1]s.SetPathValue(%[2]q, %[3]s)",
	callplan.InQuery:  "if %[3]s != \"\" {\n%[1]s.Set(%[2]q, %[3]s)\n}",
}

func (s scope) request(r callplan.Request) string {
	method, target, body := cmp.Or(s.write(r.Method), `"GET"`), s.write(r.Target), "nil"
	if text := s.write(r.Body); text != "" {
		body = s.name("strings", "strings") + ".NewReader(" + text + ")"
	}
	httptest, request := s.name("net/http/httptest", "httptest"), s.local(r.Variable)
	s.line("%s := %s.NewRequest(%s, %s, %s)", request, httptest, method, target, body)
	if text := s.write(r.Query); text != "" {
		s.line("%s.URL.RawQuery = %s", request, text)
	}
	if user, password := s.write(r.User), s.write(r.Password); user+password != "" {
		s.line("if %s != \"\" {\n%s.SetBasicAuth(%s, %s)\n}",
			strings.Trim(user+"+"+password, "+"), request, cmp.Or(user, `""`), cmp.Or(password, `""`))
	}
	s.setKeys(request, r.Keys)
	return request
}

func (s scope) setKeys(request string, keys []callplan.RequestKey) {
	query := ""
	for _, key := range keys {
		text, into := s.write(key.Value), request
		if text == "" {
			continue
		}
		if key.In == callplan.InQuery {
			if query == "" {
				query = s.local("query")
				s.line("%s := %s.URL.Query()", query, request)
			}
			into = query
		}
		s.line(setters[key.In], into, key.Name, text)
	}
	if query != "" {
		s.line("%s.URL.RawQuery = %s.Encode()", request, query)
	}
}
