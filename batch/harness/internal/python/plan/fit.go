package plan

import (
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/carve"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// Row returns the arguments of a recorded call as a row, if the plan's columns can hold them.
// What the call does not show, such as the content of a file, stays zero.
func (p Plan) Row(call carve.Seen) (row value.Value, ok bool) {
	for _, column := range p.Columns() {
		v, ok := column.Type().Zero(), true
		switch {
		case column.Role == Subject:
			v, ok = column.fit(call.Fields["self"])
		case column.Role == Options:
			v, ok = column.fitEntries(call.Fields)
		case column.Role == Argument && column.Path == "":
			v, ok = column.fit(call.Fields[column.Key])
		}
		if row.Items = append(row.Items, v); !ok {
			return row, false
		}
	}
	return row, true
}

// seenAs has the kinds that testing/recorder.py gives the values of a shape, where they are not named alike.
var seenAs = map[string][]string{
	"str": {carve.Text}, "float": {carve.Float, carve.Int}, "dict": {carve.Map}, "keys": {carve.Map},
	"tuple": {carve.List}, "row": {carve.List}, "set": {carve.List}, "frozenset": {carve.List}, "arguments": {carve.Object},
}

func (s Shape) fit(seen carve.Seen) (v value.Value, ok bool) {
	switch s.Kind {
	case "union":
		for i, alternative := range s.Items {
			if v, ok = alternative.fit(seen); ok {
				return value.Choose(i, v), true
			}
		}
		return v, false
	case "constant":
		items := s.Constant.Items
		return v, len(items) == 0 && seen.Kind == carve.Nil || len(items) == 1 && seen.Text != "" && strings.EqualFold(string(items[0].Text), string(seen.Text))
	case "lambda":
		return s.Type().Zero(), true
	}
	if seen.Kind != s.Kind && !slices.Contains(seenAs[s.Kind], seen.Kind) {
		return v, false
	}
	switch s.Kind {
	case "member":
		return v, strings.HasSuffix(s.Name, "."+string(seen.Text))
	case "object", "arguments":
		return s.fitEntries(seen.Fields)
	case "keys":
		fields := map[string]carve.Seen{}
		for pair := range slices.Chunk(seen.Items, 2) {
			fields[string(pair[0].Text)] = pair[len(pair)-1]
		}
		return s.fitEntries(fields)
	case "row", "list", "tuple", "set", "frozenset", "dict":
		return s.fitItems(seen.Items)
	}
	t := s.Type()
	seen.Kind = map[value.Kind]string{
		value.Bool: carve.Bool, value.Int: carve.Int, value.Uint: carve.Int, value.Float: carve.Float, value.String: carve.Text, value.Bytes: carve.Bytes,
	}[t.Kind]
	return seen.Scalar(t)
}

func (s Shape) fitItems(items []carve.Seen) (v value.Value, ok bool) {
	if s.Kind == "row" && len(items) != len(s.Items) || s.Kind == "dict" && len(items)%2 != 0 {
		return v, false
	}
	for i, item := range items {
		part, ok := s.Items[i%len(s.Items)].fit(item)
		if v.Items = append(v.Items, part); !ok {
			return v, false
		}
	}
	if s.Kind == "dict" {
		v = value.MapOf(v.Items)
	}
	return v, true
}

func (s Shape) fitEntries(fields map[string]carve.Seen) (v value.Value, ok bool) {
	for _, entry := range s.Items {
		seen, given := fields[entry.Key]
		part, ok := entry.fit(seen)
		switch {
		case entry.Optional && !given:
			part = value.Choose(0, value.Value{})
		case !ok:
			return v, false
		case entry.Optional:
			part = value.Choose(1, part)
		}
		v.Items = append(v.Items, part)
	}
	return v, true
}

// NestsNone reports whether an argument of a call has None among its items.
func (p Plan) NestsNone(args []value.Value) bool {
	for i, column := range p.Columns() {
		if column.nestsNone(args[i], false) {
			return true
		}
	}
	return false
}

func (s Shape) nestsNone(v value.Value, nested bool) bool {
	switch s.Kind {
	case "constant":
		return nested && s.Constant.Text == "NoneType"
	case "union":
		return s.Items[v.Chosen()].nestsNone(v.Items[0], nested)
	}
	for i, item := range v.Items {
		shape := s.Items[i%len(s.Items)]
		if shape.Optional && item.Chosen() == 0 {
			continue
		} else if shape.Optional {
			item = item.Items[0]
		}
		if shape.nestsNone(item, nested || s.Kind != "arguments" && s.Kind != "object") {
			return true
		}
	}
	return false
}
