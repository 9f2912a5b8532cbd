package carving

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/carve"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A row's object comes from the last call of its constructor among so many before, and gets up to mostSteps calls since.
const lookBack, mostSteps = 200, 6

// Rows returns a row for each recorded call of a plan's function that its columns can hold.
func Rows(plan callplan.Plan, calls []carve.Call) (rows []value.Value) {
	for i, call := range calls {
		if call.Function != plan.Name {
			continue
		}
		f := newFitter(plan.Columns, calls[max(i-lookBack, 0):i])
		f.owner, _, _ = strings.Cut(plan.Name, ".")
		inputs := plan.Call.Inputs()
		if plan.Call.Then != nil {
			inputs = inputs[:len(inputs)-len(plan.Call.Then.Args)]
		}
		if plan.RoundTrip != nil {
			inputs = []callplan.Expr{{Column: new(0)}}
		}
		if f.fitAll(inputs, call.Items) {
			rows = append(rows, value.Value{Items: f.row})
		}
	}
	return rows
}

// A fitter fills in the columns that an expression reads, so that it gives what was seen. All others stay zero.
type fitter struct {
	columns []callplan.Column
	row     []value.Value
	earlier []carve.Call
	owner   string // the type of the receiver
	made    int    // where among the earlier calls the last constructor was found
}

func newFitter(columns []callplan.Column, earlier []carve.Call) *fitter {
	f := &fitter{columns: columns, earlier: earlier, made: len(earlier)}
	for _, column := range columns {
		f.row = append(f.row, column.Search.Zero())
	}
	return f
}

func (f *fitter) fitAll(exprs []callplan.Expr, seen []carve.Seen) bool {
	for i, e := range exprs {
		if i >= len(seen) || !f.fit(e, seen[i]) {
			return false
		}
	}
	return true
}

func (f *fitter) fit(e callplan.Expr, seen carve.Seen) (ok bool) {
	switch {
	case e.Column != nil:
		column := f.columns[*e.Column]
		f.row[*e.Column], ok = plain(column.Type, column.Search, seen)
		return ok
	case e.Optional != nil:
		return seen.Kind == "" || seen.Kind == carve.Nil || f.fit(e.Optional.Value, seen)
	case e.Source != nil && len(e.Source.Args) == 1: // it makes its value of one other, as a reader does of a text
		return f.fit(e.Source.Args[0], seen)
	case e.Struct != nil:
		return !slices.ContainsFunc(e.Struct.Fields, func(field callplan.Keyed) bool { return !f.fit(field.Value, seen.Fields[field.Name]) })
	case e.Call != nil:
		return f.constructed(*e.Call)
	case e.Sequence != nil:
		return f.fit(e.Sequence.Object, seen) && !slices.ContainsFunc(e.Sequence.Steps, func(l callplan.Loop) bool { return !f.repeated(l) })
	case e.Request != nil:
		return f.request(*e.Request, seen)
	}
	return true
}

func (f *fitter) constructed(constructor callplan.Call) bool {
	for i, call := range slices.Backward(f.earlier) {
		if call.Function == constructor.Name {
			ok := f.fitAll(constructor.Args, call.Items)
			f.made = i
			return ok
		}
	}
	return true
}

// repeated fills a loop's column with the calls of its method since the object was made.
func (f *fitter) repeated(loop callplan.Loop) bool {
	column := f.columns[loop.Column]
	calls := slices.DeleteFunc(slices.Clone(f.earlier[f.made:]), func(c carve.Call) bool {
		return c.Function != f.owner+"."+loop.Call.Name || len(c.Items) == 0
	})
	if len(calls) == 0 || len(calls) > mostSteps {
		return len(calls) == 0
	} else if column.Search.Kind != value.List {
		f.row[loop.Column] = value.Of(strconv.Itoa(len(calls)))
		return true
	}
	entry := []callplan.Column{{Type: *column.Type.Elem, Search: column.Search.Elem}}
	if len(loop.Selectors) > 1 {
		entry = nil
		for i, field := range column.Type.Elem.Fields {
			entry = append(entry, callplan.Column{Type: field.Type, Search: column.Search.Elem.Fields[i]})
		}
	}
	var entries []value.Value
	for _, call := range calls {
		step := newFitter(entry, nil)
		if !step.fitAll(loop.Call.Args, call.Items[1:]) {
			return false
		}
		entries = append(entries, map[bool]value.Value{true: step.row[0], false: {Items: step.row}}[len(entry) == 1])
	}
	f.row[loop.Column] = value.Value{Items: entries}
	return true
}

func (f *fitter) request(r callplan.Request, seen carve.Seen) bool {
	text := func(content string) carve.Seen { return carve.Seen{Kind: carve.Text, Text: value.Text(content)} }
	target := seen.Fields["URL"].Fields
	query, _ := url.ParseQuery(string(target["RawQuery"].Text)) // it gives what it can read
	method := strings.TrimPrefix(string(seen.Fields["Method"].Text), "GET")
	exprs := []callplan.Expr{r.Method, r.Target, r.Body, r.Query}
	parts := []carve.Seen{
		text(method), text(strings.TrimPrefix(string(target["Path"].Text), "/")), text(string(seen.Fields["Body"].Text)), target["RawQuery"],
	}
	for _, key := range r.Keys {
		part := text(map[bool]string{true: query.Get(key.Name)}[key.In == callplan.InQuery])
		for header := range slices.Chunk(seen.Fields["Header"].Items, 2) {
			values := header[len(header)-1].Items
			if key.In == callplan.InHeader && strings.EqualFold(string(header[0].Text), key.Name) && len(values) > 0 {
				part = values[0]
			}
		}
		exprs, parts = append(exprs, key.Value), append(parts, part)
	}
	return seen.Kind == carve.Object && f.fitAll(exprs, parts)
}

// plain returns what was seen as a value of a column.
func plain(t callplan.Type, search *value.Type, seen carve.Seen) (v value.Value, ok bool) {
	switch search.Kind {
	case value.Pointer:
		v, ok = plain(*t.Elem, search.Elem, seen)
		return value.Value{Items: []value.Value{v}}, ok
	case value.List, value.Map, value.Record:
	default:
		return seen.Scalar(search)
	}
	parts := seen.Items
	if t.Kind == callplan.Record {
		parts = nil
		for _, field := range t.Fields {
			parts = append(parts, seen.Fields[field.Name])
		}
	}
	if seen.Kind == "" || search.Kind == value.Record && len(parts) != len(search.Fields) || search.Kind == value.Map && len(parts)%2 != 0 {
		return v, false
	}
	for i, part := range parts {
		item, ok := plain(t.Item(i), search.Item(v, i), part)
		if v.Items = append(v.Items, item); !ok {
			return v, false
		}
	}
	if search.Kind == value.Map {
		v = value.MapOf(v.Items)
	}
	v.Nil = seen.Kind == carve.Nil
	return v, search.Admits(v)
}
