package likely

import (
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

func scalars(v value.Value) (texts []string) {
	if len(v.Items) == 0 {
		return []string{string(v.Text)}
	}
	for _, item := range v.Items {
		texts = append(texts, scalars(item)...)
	}
	return texts
}

func TestArgumentsAreFilledByTheirNames(t *testing.T) {
	text := func(name string) *value.Type { return &value.Type{Kind: value.String, Name: name} }
	number := func(name string) *value.Type { return &value.Type{Kind: value.Int, Bits: 64, Name: name} }
	params := &value.Type{Kind: value.Record, Fields: []*value.Type{
		text("homeCity"), text("away_city"), text("s"), text("velocity"),
		{Kind: value.List, Name: "emails", Elem: text("")},
		{Kind: value.Record, Fields: []*value.Type{
			{Kind: value.Choice, Name: "rookie_year", Fields: []*value.Type{text(""), number("")}},
			text("motto"),
			{Kind: value.String, Name: "country", Declared: []value.Value{value.Of("NZ")}},
		}},
		{Kind: value.Int, Bits: 8, Name: "year"},
		{Kind: value.String, Name: "title", Optional: true},
	}}
	filled := For(params).Filled(params)
	want := []string{"Toronto", "Lisbon", "", "", "alice@example.com", "bob@example.com", "2024", "some motto", "NZ", "127", ""}
	if got := scalars(filled); !slices.Equal(got, want) || !params.Admits(filled) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
