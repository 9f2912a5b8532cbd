package search

import (
	"encoding/json"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func anyType(depth int) *rapid.Generator[*value.Type] {
	return rapid.Custom(func(t *rapid.T) *value.Type {
		kinds := []value.Kind{value.Bool, value.Int, value.Uint, value.Float, value.String, value.Bytes}
		if depth > 0 {
			kinds = append(kinds, value.List, value.Map, value.Record, value.Pointer, value.Choice)
		}
		typ := &value.Type{Kind: rapid.SampledFrom(kinds).Draw(t, "kind")}
		typ.Bits = rapid.SampledFrom([]int{32, 64}).Draw(t, "bits")
		if depth > 0 {
			typ.Key, typ.Elem = &value.Type{Kind: value.String}, anyType(depth-1).Draw(t, "element")
		}
		if typ.Kind == value.Record {
			typ.Fields = rapid.SliceOfN(anyType(depth-1), 0, 3).Draw(t, "fields")
		}
		if typ.Kind == value.Choice {
			typ.Fields = rapid.SliceOfN(anyType(depth-1), 1, 3).Draw(t, "alternatives")
		}
		return typ
	})
}

// wellTyped is what the driver and the printer rely on.
func wellTyped(t *value.Type, v value.Value) bool {
	switch t.Kind {
	case value.Int, value.Uint:
		n, ok := v.Int()
		least, greatest := t.Bounds()
		return ok && n.Cmp(least) >= 0 && n.Cmp(greatest) <= 0
	case value.Bool:
		return v.Text == "true" || v.Text == "false"
	case value.Map:
		if !v.Nil && value.MapOf(v.Items).Key() != v.Key() {
			return false
		}
	case value.Record, value.Pointer:
		if v.Nil || len(v.Items) != len(t.Zero().Items) {
			return false
		}
	}
	for i, item := range v.Items {
		if !wellTyped(t.Item(v, i), item) {
			return false
		}
	}
	return true
}

func TestInputsFitTheirTypesSurviveJSONAndShrink(t *testing.T) {
	s := seedtest.Seed(t)
	seedtest.Check(t, func(t *rapid.T) {
		function := Function{
			Symbol: rapid.String().Draw(t, "symbol"), Params: rapid.SliceOfN(anyType(2), 0, 3).Draw(t, "params"),
			Numbers: []value.Value{value.Of("1e+300"), value.Of("-99999999999999999999")},
			Texts:   []value.Value{value.Of("\xff\"")},
		}
		source := newInputSource(function, Options{Seed: s})
		drawn := source.draw(12, nil)
		for _, in := range slices.Concat(drawn, source.draw(30, drawn)) {
			var back value.Value
			encoded, err := json.Marshal(in.args)
			if err != nil || json.Unmarshal(encoded, &back) != nil || back.Key() != in.args.Key() ||
				!wellTyped(source.params, in.args) {
				t.Fatalf("%s from %s does not fit, or changed in JSON", encoded, in.shape)
			}
		}
		from := drawn[1].args
		for _, simpler := range simplifications(source.params, from) {
			if !wellTyped(source.params, simpler) || simpler.Size() >= from.Size() {
				t.Fatalf("%+v is no simplification of %+v", simpler, from)
			}
		}
	})
}

func TestCoverPrefersFewAndThenSimpleCases(t *testing.T) {
	candidate := func(text string, kills ...int) *pick {
		return &pick{input: input{args: value.Of(text), effort: effort{size: len(text)}}, report: driver.Report{Kills: kills}}
	}
	var got []value.Text
	for _, p := range cover([]*pick{
		candidate("long text", 3), candidate("a", 1), candidate("both", 1, 2), candidate("b", 3), candidate("none"),
	}, func(int) bool { return true }) {
		got = append(got, p.args.Text)
	}
	if want := []value.Text{"both", "b"}; !slices.Equal(got, want) {
		t.Errorf("picked %q, want %q", got, want)
	}
}
