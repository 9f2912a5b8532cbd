package explore

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// A call is a request to a route, in parts that can be varied.
type call struct {
	route       *route
	method, as  string
	note        string
	params      []string
	examplePath string // in place of the route's path and any query
	keys        []keyed
	shape       *scenario.Shape
	edition     edition
	fields      map[string]string // by path, JSON in place of the plain value, or "" to leave it out
	raw         *string           // in place of the shape
	after       []*call           // beyond those that make its {{names}}
	keeps       []scenario.Keep
	noCSRF      bool
	login       login
	owner       string // the user whose thing its path names
}

// A login is how a request names its edition's person, where its fields do not say.
type login int

const (
	byFields login = iota
	byEmail        // in place of the username
	byBasicHeader
)

type keyed struct {
	scenario.Key
	value string
}

// vary returns a changed copy.
func (c *call) vary(note string, change func(*call)) *call {
	v := *c
	v.params, v.keys, v.after = slices.Clone(c.params), slices.Clone(c.keys), slices.Clone(c.after)
	if v.fields = maps.Clone(c.fields); v.fields == nil {
		v.fields = map[string]string{}
	}
	if note != "" {
		v.note = strings.TrimPrefix(c.note+", "+note, ", ")
	}
	change(&v)
	return &v
}

func (c *call) by(caller string) *call { return c.vary("", func(v *call) { v.as = caller }) }

func (c *call) set(key scenario.Key, value string) {
	c.keys = append(slices.DeleteFunc(c.keys, func(k keyed) bool { return k.Key == key }), keyed{key, value})
}

var readingRPC = regexp.MustCompile(`/(Get|List|Find|Search|Read|Describe)\w*$`)

func (c *call) reads() bool {
	return slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, c.method) ||
		c.method == scenario.GRPC && readingRPC.MatchString(c.route.Path)
}

// harmless reports whether it leaves the service as it was, whatever the reply.
func (c *call) harmless() bool { return c.reads() && !c.route.writes || c.route.stateless }

var placeholder = regexp.MustCompile(`\{\{(\w+)\}\}`)

func escaped(value string, escape func(string) string) string {
	if placeholder.MatchString(value) {
		return value
	}
	return escape(value)
}

func (c *call) step() scenario.Step {
	step := scenario.Step{Note: c.note, Method: c.method, As: c.as, Keeps: c.keeps, NoCSRF: c.noCSRF}
	if c.login == byBasicHeader {
		step.Headers = []string{"Authorization: " + basic(c.edition.person, password)}
	}
	var params, query, form, cookies []string
	for _, value := range c.params {
		params = append(params, escaped(value, url.PathEscape))
	}
	for _, k := range c.keys {
		pair := url.QueryEscape(k.Name) + "=" + escaped(k.value, url.QueryEscape)
		switch {
		case k.In == scenario.Header:
			step.Headers = append(step.Headers, k.Name+": "+k.value)
		case k.In == scenario.Cookie:
			cookies = append(cookies, pair)
		case k.In == scenario.Form && !c.reads():
			form = append(form, pair)
		default:
			query = append(query, pair)
		}
	}
	if step.Path = c.route.path(params); c.route.Method == scenario.Call {
		step.Path = c.route.Path
	} else if len(query) > 0 {
		step.Path += "?" + strings.Join(query, "&")
	}
	if step.Path = cmp.Or(c.examplePath, step.Path); len(cookies) > 0 {
		step.Headers = append(step.Headers, "Cookie: "+strings.Join(cookies, "; "))
	}
	switch {
	case c.raw != nil:
		step.Body = *c.raw
	case len(form) > 0:
		step.Body = strings.Join(form, "&")
		step.Headers = append([]string{"Content-Type: " + formType}, step.Headers...)
	case c.shape != nil && c.shape.Form:
		var kind string
		step.Body, kind = c.form()
		step.Headers = append([]string{"Content-Type: " + kind}, step.Headers...)
	case c.shape != nil:
		step.Body = c.json(c.shape, "")
	case c.method == scenario.GRPC:
		step.Body = "{}"
	}
	return step
}

func (c *call) json(shape *scenario.Shape, path string) string {
	if set, has := c.fields[path]; has {
		return set
	}
	var parts []string
	switch shape.Kind {
	case scenario.Object:
		for _, part := range shape.Parts {
			if value := c.json(part, joinPath(path, part.Name)); value != "" {
				parts = append(parts, jsonOf(part.Name)+":"+value)
			}
		}
		return "{" + strings.Join(parts, ",") + "}"
	case scenario.List:
		element := *shape.Parts[0]
		element.Name = singular(strings.TrimSuffix(shape.Name, "List"))
		return "[" + c.json(&element, joinPath(path, "0")) + "]"
	}
	if c.login == byEmail && personName.MatchString(bare(shape.Name)) {
		return jsonOf(c.edition.text("email", "", true))
	}
	return c.edition.json(shape, hasPassword(c.shape))
}

const formType = "application/x-www-form-urlencoded"

// form sends the fields as a browser would.
func (c *call) form() (body, kind string) {
	var pairs []string
	multipart := false
	for _, part := range c.shape.Parts {
		written := c.json(part, part.Name)
		value := unquoted(written)
		switch {
		case written == "", written == "false", written == "[]":
			continue
		case part.Kind == scenario.List:
			value = unquoted(strings.Trim(written, "[]"))
		case part.Kind == scenario.Time:
			value = strings.NewReplacer("T", " ", "Z", "").Replace(value)
		}
		disposition := fmt.Sprintf("form-data; name=%q", part.Name)
		if part.Format == "file" {
			disposition, multipart = disposition+`; filename="first.txt"`, true
		}
		pairs = append(pairs, url.QueryEscape(part.Name)+"="+escaped(value, url.QueryEscape))
		body += "--part\r\nContent-Disposition: " + disposition + "\r\n\r\n" + value + "\r\n"
	}
	if multipart {
		return body + "--part--\r\n", "multipart/form-data; boundary=part"
	}
	return strings.Join(pairs, "&"), formType
}

func joinPath(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

// A field is a part of a body.
type field struct {
	*scenario.Shape
	path string
}

// fieldsOf returns all but the objects, and does not look into lists.
func fieldsOf(shape *scenario.Shape, path string) (fields []field) {
	if shape == nil {
		return nil
	} else if shape.Kind != scenario.Object {
		return []field{{shape, path}}
	}
	for _, part := range shape.Parts {
		fields = append(fields, fieldsOf(part, joinPath(path, part.Name))...)
	}
	return fields
}

func hasPassword(shape *scenario.Shape) bool {
	return slices.ContainsFunc(fieldsOf(shape, ""), func(f field) bool { return passwordName.MatchString(bare(f.Name)) })
}

// textOf is all that a step sends and expects.
func textOf(steps ...scenario.Step) string {
	var text strings.Builder
	for _, step := range steps {
		text.WriteString(strings.Join(append([]string{step.Method, step.Path, step.Body, step.As}, step.Headers...), "\n"))
		if step.NoCSRF {
			text.WriteString("\nno token")
		}
		for _, check := range step.Checks {
			text.WriteString("\n" + check.Key + check.Value)
		}
		text.WriteString("\n\n")
	}
	return text.String()
}
