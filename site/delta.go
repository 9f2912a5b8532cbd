package site

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/fleetproof/fleetproof/report"
)

// A delta holds the fields, by name, in which a digest differs from the one before it.
// Most nights repeat the last one's advisories and findings, and a site keeps the digest of every night.
type delta map[string]json.RawMessage

func deltaOf(next, before *report.Digest) delta {
	changed := delta{}
	for field, value := range reflect.ValueOf(next).Elem().Fields() {
		old := reflect.ValueOf(before).Elem().FieldByIndex(field.Index)
		if !field.IsExported() || reflect.DeepEqual(value.Interface(), old.Interface()) {
			continue
		}
		// Values that were read back can differ from fresh ones in ways that JSON does not show, and the file must not.
		is, _ := json.Marshal(value.Interface()) // a digest holds only plain values
		if was, _ := json.Marshal(old.Interface()); !bytes.Equal(is, was) {
			changed[field.Name] = is
		}
	}
	return changed
}

// after returns a digest that shares its unchanged fields with the one before.
func (d delta) after(before report.Digest) (report.Digest, error) {
	for name, encoded := range d {
		field := reflect.ValueOf(&before).Elem().FieldByName(name)
		if !field.CanSet() {
			return before, fmt.Errorf("a digest has no field %q", name)
		}
		field.SetZero() // or decoding would write into the slice that it shares
		if err := json.Unmarshal(encoded, field.Addr().Interface()); err != nil {
			return before, err
		}
	}
	return before, nil
}

// shareFields frees the memory of what a digest repeats.
func shareFields(next, before *report.Digest) {
	for field, value := range reflect.ValueOf(next).Elem().Fields() {
		if old := reflect.ValueOf(before).Elem().FieldByIndex(field.Index); field.IsExported() && reflect.DeepEqual(value.Interface(), old.Interface()) {
			value.Set(old)
		}
	}
}
