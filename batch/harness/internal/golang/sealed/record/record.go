//go:build go1.21

// Package record writes down the arguments of calls while the repository's tests run, as package carve reads them.
package record

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"sort"
	"strconv"
	"sync"
	"time"
)

// FileVariable names the file that gets a line for each call.
const FileVariable = "FLEETPROOF_CALLS"

const (
	mostCalls = 1000 // of one function
	room      = 800  // for one argument: about a character of its literal for each
	deepest   = 6
)

var (
	file, _ = os.OpenFile(os.Getenv(FileVariable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644) // a test's child has none
	mu      sync.Mutex
	counts  = map[string]int{}
)

type seen struct {
	Function string          `json:"function,omitempty"`
	Kind     string          `json:"kind,omitempty"`
	Text     string          `json:"text,omitempty"`
	Items    []seen          `json:"items,omitempty"`
	Fields   map[string]seen `json:"fields,omitempty"`
}

// Call comes first in a function. A method's receiver is its first argument.
func Call(function string, args ...any) {
	mu.Lock()
	defer mu.Unlock()
	if counts[function]++; file == nil || counts[function] > mostCalls {
		return
	}
	call := seen{Function: function}
	for _, arg := range args {
		e := encoder{room}
		if call.Items = append(call.Items, e.encode(reflect.ValueOf(arg), 0)); e.room < 0 {
			call.Items[len(call.Items)-1] = seen{}
		}
	}
	line, _ := json.Marshal(call)         // it holds only text
	_, _ = file.Write(append(line, '\n')) // a call that is lost is only not started from
}

// An encoder runs none of the repository's code, which would come back to Call.
type encoder struct{ room int }

func (e *encoder) text(kind, text string) seen {
	if e.room -= len(text) + 1; e.room < 0 {
		return seen{}
	}
	quoted := strconv.Quote(text)
	return seen{Kind: kind, Text: quoted[1 : len(quoted)-1]}
}

// contents has the field that holds all that a test can give one of the standard library's types.
var contents = map[string]string{
	"strings.Reader": "s", "bytes.Reader": "s", "bytes.Buffer": "buf", "errors.errorString": "s", "fmt.wrapError": "msg",
	"io.nopCloser": "Reader", "io.nopCloserWriterTo": "Reader",
}

// firstDay is the one from which a generated test counts a time.
var firstDay = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func (e *encoder) encode(v reflect.Value, depth int) seen {
	kind := v.Kind()
	switch {
	case depth > deepest || e.room < 0:
		return seen{}
	case !v.IsValid(), (kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Slice || kind == reflect.Map) && v.IsNil():
		return seen{Kind: "nil"}
	}
	switch name := v.Type().String(); {
	case contents[name] != "":
		return e.encode(v.FieldByName(contents[name]), depth)
	case name == "time.Time" && v.CanInterface():
		return e.text("int", fmt.Sprint(int64(v.Interface().(time.Time).Sub(firstDay))))
	case name == "*big.Int" && v.CanInterface():
		return e.text("int", fmt.Sprint(v.Interface()))
	case name == "*big.Float" && v.CanInterface():
		return e.text("float", fmt.Sprint(v.Interface()))
	case kind == reflect.Interface:
		return e.encode(v.Elem(), depth)
	case kind == reflect.Pointer:
		return e.encode(v.Elem(), depth+1)
	case kind == reflect.String:
		return e.text("text", v.String())
	case kind == reflect.Bool:
		return e.text("bool", fmt.Sprint(v.Bool()))
	case v.CanInt():
		return e.text("int", fmt.Sprint(v.Int()))
	case v.CanUint():
		return e.text("int", fmt.Sprint(v.Uint()))
	case v.CanFloat():
		return e.text("float", strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()))
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return e.text("bytes", string(v.Bytes()[:min(v.Len(), room)]))
	}
	return e.composite(v, depth+1)
}

func (e *encoder) composite(v reflect.Value, depth int) (s seen) {
	e.room--
	switch v.Kind() {
	case reflect.Slice, reflect.Array:
		s.Kind = "list"
		for i := 0; i < v.Len() && e.room >= 0; i++ {
			e.room--
			s.Items = append(s.Items, e.encode(v.Index(i), depth))
		}
	case reflect.Map:
		var pairs [][2]seen
		for entries := v.MapRange(); entries.Next() && e.room >= 0; e.room-- {
			pairs = append(pairs, [2]seen{e.encode(entries.Key(), depth), e.encode(entries.Value(), depth)})
		}
		sort.Slice(pairs, func(i, j int) bool { return pairs[i][0].Text < pairs[j][0].Text })
		s.Kind = "map"
		for _, pair := range pairs {
			s.Items = append(s.Items, pair[0], pair[1])
		}
	case reflect.Struct:
		s.Kind, s.Fields = "object", map[string]seen{}
		for i := 0; i < v.NumField(); i++ {
			if field := v.Type().Field(i); field.IsExported() {
				s.Fields[field.Name] = e.encode(v.Field(i), depth)
			}
		}
	}
	return s
}
