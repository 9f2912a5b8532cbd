package service

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// A serviceResponse has checks that can be chained.
type serviceResponse struct {
	service *testService
	request string
	status  int
	header  http.Header
	body    []byte
}

// send takes headers as "Name: value". It follows no redirect, and keeps no cookie.
func (s *testService) send(method, path, body string, headers ...string) *serviceResponse {
	s.t.Helper()
	request, err := http.NewRequest(method, s.fill("http://127.0.0.1:{{port}}"+path), strings.NewReader(s.fill(body)))
	s.must(err)
	request.Host = "localhost"
	if strings.HasPrefix(body, "{") || strings.HasPrefix(body, "[") {
		request.Header.Set("Content-Type", "application/json")
	}
	for _, header := range headers {
		parts := strings.SplitN(s.fill(header), ": ", 2)
		request.Header.Set(parts[0], parts[1])
	}
	client := http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       s.patience,
	}
	response, err := client.Do(request)
	s.must(err)
	defer response.Body.Close()
	r := &serviceResponse{service: s, request: method + " " + path, status: response.StatusCode, header: response.Header}
	if r.status != http.StatusSwitchingProtocols {
		r.body, err = io.ReadAll(response.Body)
		s.must(err)
	}
	return r
}

func (r *serviceResponse) check(ok bool, what string, got, want interface{}) *serviceResponse {
	r.service.t.Helper()
	if !ok {
		r.service.t.Errorf("%s: %s is %.2000v, want %v", r.request, what, got, want)
	}
	return r
}

func (r *serviceResponse) wantStatus(want int) *serviceResponse {
	r.service.t.Helper()
	if r.status != want {
		r.service.t.Fatalf("%s: the status is %d, want %d; the body is %.2000s", r.request, r.status, want, r.body)
	}
	return r
}

func (r *serviceResponse) wantHeader(name, want string) *serviceResponse {
	r.service.t.Helper()
	got := strings.Join(r.header[name], ", ")
	return r.check(serviceMatch(got, r.service.fill(want)), name, got, want)
}

func (r *serviceResponse) wantBody(want string) *serviceResponse {
	r.service.t.Helper()
	return r.check(string(r.body) == r.service.fill(want), "the body", string(r.body), want)
}

func (r *serviceResponse) wantText(want string) *serviceResponse {
	r.service.t.Helper()
	return r.check(bytes.Contains(r.body, []byte(r.service.fill(want))), "the body", string(r.body), "it to have "+want)
}

func (r *serviceResponse) wantLength(want int) *serviceResponse {
	r.service.t.Helper()
	return r.check(len(r.body) == want, "the length", fmt.Sprint(len(r.body)), want)
}

// wantJSON allows fields that want does not have.
func (r *serviceResponse) wantJSON(want string) *serviceResponse {
	r.service.t.Helper()
	ok := serviceMatch(serviceJSON(string(r.body)), serviceJSON(r.service.fill(want)))
	return r.check(ok, "the body", string(r.body), want)
}

// wantField takes its value as JSON.
func (r *serviceResponse) wantField(path, want string) *serviceResponse {
	r.service.t.Helper()
	return r.check(serviceMatch(r.field(path), serviceJSON(r.service.fill(want))), path, fmt.Sprint(r.field(path)), want)
}

// field takes a path such as items.0.name. items.# is the number of items.
func (r *serviceResponse) field(path string) interface{} {
	value := serviceJSON(string(r.body))
	for _, key := range strings.Split(path, ".") {
		object, _ := value.(map[string]interface{})
		list, isList := value.([]interface{})
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
			value = list[i]
		} else if isList && key == "#" {
			value = json.Number(strconv.Itoa(len(list)))
		} else {
			value = object[key]
		}
	}
	return value
}

// keepField lets {{name}} stand for a field of the body from now on.
func (r *serviceResponse) keepField(name, path string) *serviceResponse {
	r.service.t.Helper()
	r.service.values[name] = fmt.Sprint(r.field(path))
	return r.check(r.field(path) != nil, path, "missing", "a value")
}

func (r *serviceResponse) keepHeader(name, header string) *serviceResponse {
	r.service.values[name] = r.header.Get(header)
	return r
}

func (r *serviceResponse) keepCookie(name, cookie string) *serviceResponse {
	for _, set := range (&http.Response{Header: r.header}).Cookies() {
		if set.Name == cookie {
			r.service.values[name] = set.Value
		}
	}
	return r
}

func (r *serviceResponse) keepBody(name string) *serviceResponse {
	r.service.values[name] = strings.TrimSpace(string(r.body))
	return r
}

// serviceJSON returns text that is no JSON as it is.
func serviceJSON(text string) (value interface{}) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
		return text
	}
	return value
}

// serviceMatch takes "*" for any value that is set.
func serviceMatch(got, want interface{}) bool {
	switch want := want.(type) {
	case map[string]interface{}:
		object, ok := got.(map[string]interface{})
		for key := range want {
			ok = ok && serviceMatch(object[key], want[key])
		}
		return ok
	case []interface{}:
		list, ok := got.([]interface{})
		ok = ok && len(list) == len(want)
		for i := range want {
			ok = ok && serviceMatch(list[i], want[i])
		}
		return ok
	}
	return got == want || want == "*" && got != nil && got != "" && got != "0001-01-01T00:00:00Z"
}
