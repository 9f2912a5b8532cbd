package printer

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// A stepper writes the steps of one scenario. The search plays the same statements as a test has.
type stepper struct {
	scope
	service plan.Service
}

func newStepper(im *imports, service plan.Service) stepper {
	return stepper{scope{im, map[string]string{}}, service}
}

// A comparison is one check. It is for equality, unless the left side must be within the right.
type comparison struct {
	left, right expression
	within      bool
}

func (c comparison) expression() expression {
	switch {
	case c.within:
		return c.right.after(c.left.String() + " in ")
	case slices.Contains([]string{"None", "True", "False"}, c.right.text):
		return c.right.after(c.left.String() + " is ")
	}
	return c.right.after(c.left.String() + " == ")
}

func isCall(step scenario.Step) bool {
	return step.Method == scenario.Call || step.Method == scenario.Mint
}

func outcomeOf(step scenario.Step) string {
	return map[bool]string{true: "result", false: "response"}[isCall(step)]
}

func (s stepper) statement(step scenario.Step) expression {
	switch {
	case step.Method == scenario.Row:
		return s.row(step)
	case isCall(step):
		return expression{"result = service.call(", []expression{s.call(step).after("lambda: ")}, ")"}
	}
	written := expression{"response = service." + strings.ToLower(step.Method) + "(", []expression{s.text(step.Path)}, ")"}
	if !slices.Contains(strings.Fields("GET HEAD OPTIONS POST PUT PATCH DELETE"), step.Method) {
		written.text, written.items = "response = service.request(", slices.Insert(written.items, 0, atom(quote(step.Method)))
	}
	body, others := s.body(step)
	written.items = append(written.items, body...)
	var headers []expression
	for _, header := range others {
		headers = append(headers, s.header(header))
	}
	if step.As != "" && headers == nil {
		written.items = append(written.items, atom("headers="+step.As))
	} else if headers != nil {
		if step.As != "" {
			headers = append(headers, atom("**"+step.As))
		}
		written.items = append(written.items, expression{"headers={", headers, "}"})
	}
	if step.NoCSRF {
		written.items = append(written.items, atom("csrf=False"))
	}
	return written
}

func (s stepper) header(line string) expression {
	name, value, _ := strings.Cut(line, ": ")
	return s.text(value).after(quote(name) + ": ")
}

// body also returns the headers that it does not imply.
func (s stepper) body(step scenario.Step) (_ []expression, headers []string) {
	const form = "Content-Type: application/x-www-form-urlencoded"
	if _, err := url.ParseQuery(step.Body); err == nil && slices.Contains(step.Headers, form) {
		fields := expression{text: "form={", closing: "}"}
		for pair := range strings.FieldsFuncSeq(step.Body, func(r rune) bool { return r == '&' }) {
			name, value, _ := strings.Cut(pair, "=")
			name, _ = url.QueryUnescape(name) // all of it has been read above
			value, _ = url.QueryUnescape(value)
			fields.items = append(fields.items, s.text(value).after(quote(name)+": "))
		}
		return []expression{fields}, slices.DeleteFunc(slices.Clone(step.Headers), func(header string) bool { return header == form })
	} else if d, isJSON := parse(step.Body); isJSON && strings.IndexAny(step.Body, "{[") == 0 {
		return []expression{s.data(d, false).after("json=")}, step.Headers
	} else if step.Body != "" {
		return []expression{s.text(step.Body).after("body=")}, step.Headers
	}
	return nil, step.Headers
}

// missing is for what another commit of the application had. It fails as a name that is gone would.
func missing(what string) expression { return atom("getattr(service, " + quote(what) + ")") }

func (s stepper) model(name string) (m plan.Model, class expression) {
	if i := slices.IndexFunc(s.service.Models, func(m plan.Model) bool { return m.Name == name }); i >= 0 {
		m = s.service.Models[i]
		return m, atom(s.name(m.Where.Module, m.Where.Path))
	}
	return m, missing(name)
}

// row leaves out what the model lacks, so that the base can be given the rows of a later commit.
func (s stepper) row(step scenario.Step) expression {
	m, class := s.model(step.Path)
	if m.Name == "" {
		return atom("pass")
	}
	values, _ := parse(step.Body)
	written := expression{"service.db.add(", []expression{class}, ")"}
	for _, field := range m.Fields {
		if value, has := values.part(field.Name); has && field.Format == "hash" {
			hashed := expression{s.name(m.Hasher.Module, m.Hasher.Path) + "(", []expression{s.data(value, false)}, ")"}
			written.items = append(written.items, named(field.Name, hashed))
		} else if has {
			written.items = append(written.items, named(field.Name, s.data(value, false)))
		}
	}
	return written
}

func (s stepper) call(step scenario.Step) expression {
	i := slices.IndexFunc(s.service.Functions, func(f plan.Function) bool { return f.Symbol == step.Path })
	if i < 0 {
		return missing(step.Path)
	}
	f := s.service.Functions[i]
	values, _ := parse(step.Body)
	var args []expression
	for _, p := range f.Parameters {
		value, _ := values.part(p.Shape.Name)
		if args = append(args, s.argument(p, value)); p.Keyword {
			args[len(args)-1] = named(p.Shape.Name, args[len(args)-1])
		}
	}
	switch login, logsIn := plan.DjangoLogins[f.Symbol]; {
	case logsIn && login.Module == "":
		return expression{"service.session_of(", args, ")"}
	case logsIn && login.Path == "Token":
		return atom(s.name(login.Module, login.Path) + ".objects.get_or_create(user=" + args[0].String() + ")[0].key")
	case logsIn:
		return atom("str(" + s.name(login.Module, login.Path) + ".for_user(" + args[0].String() + "))")
	case f.IsProperty:
		return atom(args[0].String() + "." + f.Method)
	case len(args) == 1 && strings.Count(protocols[f.Method], "%") == 1:
		return atom(fmt.Sprintf(protocols[f.Method], args[0]))
	case f.Method != "":
		return expression{args[0].String() + "." + f.Method + "(", args[1:], ")"}
	}
	return expression{s.name(f.Where.Module, f.Where.Path) + "(", args, ")"}
}

func (s stepper) argument(p plan.Parameter, value datum) expression {
	written := s.data(value, false)
	wrapped := func(callee string) expression { return atom(callee + written.String() + ")") }
	switch p.Becomes {
	case "session", "async_session":
		return atom("service.db." + p.Becomes)
	case "row":
		_, class := s.model(p.Shape.Refers)
		return wrapped("service.db.row(" + class.text + ", ")
	case "uuid":
		return wrapped(s.module("uuid") + ".UUID(")
	case "timedelta":
		return wrapped(s.module("datetime") + ".timedelta(hours=")
	case "datetime":
		return atom(s.module("datetime") + ".datetime.fromisoformat(" + strings.Replace(written.text, "Z", "+00:00", 1) + ")")
	case "object":
		object := expression{text: s.name(p.Of.Module, p.Of.Path) + "(", closing: ")"}
		for i, key := range value.keys {
			object.items = append(object.items, named(key, s.data(value.parts[i], false)))
		}
		return object
	}
	return written
}

func (s stepper) check(step scenario.Step, check scenario.Check) comparison {
	outcome := outcomeOf(step)
	text := map[bool]string{true: "str(result.returned)", false: "response.text"}[isCall(step)]
	value, _ := parse(check.Value)
	c := comparison{right: s.text(check.Value)}
	switch check.Kind {
	case scenario.Status:
		if c.left, c.right = atom(outcome+".status_code"), s.expected(value); isCall(step) && check.Value == "200" {
			c.left, c.right = atom("result.raised"), atom("None")
		} else if isCall(step) {
			c.left, c.right = atom("result.raised"), atom(s.helper("SET"))
		}
	case scenario.Header:
		if c.left, c.right = atom("response.headers["+quote(check.Key)+"]"), s.expected(datum{token: check.Value}); check.Key == "Set-Cookie" {
			c.left = atom(`", ".join(response.headers.get_all("Set-Cookie", []))`)
		}
	case scenario.JSON:
		if isCall(step) && len(value.keys) == 1 {
			check.Key, value = value.keys[0], value.parts[0]
		}
		fallthrough
	case scenario.Field:
		c.left, c.right = s.field(step, check.Key), s.expected(value)
	case scenario.Fact:
		key, _ := parse(check.Key)
		c.left, c.right = s.fact(outcome, key.parts), s.data(value, false)
	case scenario.Text:
		c = comparison{c.right, atom(text), true}
	case scenario.Length:
		c.left, c.right = atom("len("+strings.Replace(text, ".text", ".content", 1)+")"), s.expected(value)
	default:
		c.left = atom(text)
	}
	return c
}

func (s stepper) field(step scenario.Step, path string) expression {
	whole, keys := "response.json()", strings.FieldsFunc(path, func(r rune) bool { return r == '.' })
	if isCall(step) && len(keys) > 0 {
		whole, keys = map[bool]string{true: "result.raised", false: "result.returned"}[keys[0] == "raised"], keys[1:]
	}
	var parts []datum
	for _, key := range keys {
		if parts = append(parts, datum{token: key}); key == "0" || key[0] != '0' && strings.Trim(key, "0123456789") == "" {
			parts[len(parts)-1].token = json.Number(key)
		}
	}
	return s.within(whole, parts)
}

func (s stepper) within(whole string, path []datum) expression {
	for _, key := range path {
		if key.token == "#" {
			return atom("len(" + whole + ")")
		}
		whole += "[" + s.data(key, false).String() + "]"
	}
	return atom(whole)
}

func (s stepper) fact(outcome string, path []datum) expression {
	const ofTable, ofValue = 2, 4
	var root string
	if len(path) > 0 {
		root, _ = path[0].token.(string)
	}
	switch {
	case root == "count" && len(path) == ofTable:
		return atom("service.count(" + s.data(path[1], false).String() + ")")
	case root == "count" && len(path) == ofValue:
		return atom(fmt.Sprintf("service.count(%s, %s)", s.data(path[1], false), named(fmt.Sprint(path[2].token), s.data(path[3], true))))
	case root == "session" && len(path) == ofTable:
		return atom(outcome + ".session.get(" + s.data(path[1], false).String() + ")")
	case slices.Contains([]string{"templates", "context", "messages", "mail"}, root):
		return s.within(outcome+"."+root, path[1:])
	default:
		return missing(root)
	}
}

func (s stepper) keeps(step scenario.Step) (statements []string) {
	for _, keep := range step.Keeps {
		kept := map[string]string{
			scenario.Field: s.field(step, keep.Key).text, scenario.Header: "response.headers[" + quote(keep.Key) + "]",
			scenario.Cookie: "response.cookies[" + quote(keep.Key) + "]", scenario.Body: "response.text.strip()",
		}[keep.Kind]
		if isCall(step) {
			kept = "result.returned"
		}
		statements = append(statements, s.keep(keep.Name)+" = "+kept)
	}
	return statements
}
