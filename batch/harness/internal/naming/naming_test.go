package naming

import (
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs/seed"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestConditionsBecomeWords(t *testing.T) {
	for source, want := range map[string][2]string{
		"cart.total >= 5000":                  {"total is at least 5000", "total is under 5000"},
		"len(items) == 0":                     {"items is empty", "items is not empty"},
		"len(zip_code) > 5":                   {"the length of zip code is over 5", "the length of zip code is at most 5"},
		`!(name == "" || isGuest)`:            {"name is not empty and it is not guest", "name is empty or it is guest"},
		"limit is not None and not strict":    {"limit is not None and strict is not set", "limit is None or strict is set"},
		`strings.HasPrefix(path, "/")`:        {"path starts with '/'", "path does not start with '/'"},
		"word.endswith('s')":                  {"word ends with 's'", "word does not end with 's'"},
		"math.IsNaN(x)":                       {"x is NaN", "x is not NaN"},
		"due.IsZero()":                        {"due is zero", "due is not zero"},
		"isinstance(value, float)":            {"value is of type float", "value is not of type float"},
		"offset < -1":                         {"offset is under -1", "offset is at least -1"},
		"table[i].matches(a + b) && n%2 == 0": {},
		"":                                    {},
	} {
		if got := [2]string{Condition(source, true), Condition(source, false)}; got != want {
			t.Errorf("%s reads %q, want %q", source, got, want)
		}
	}
	for source, want := range map[string]string{"member && total >= 5000": "total is exactly 5000", "a < 1 || a > 9": ""} {
		if got := Boundary(source); got != want {
			t.Errorf("the boundary of %s reads %q, want %q", source, got, want)
		}
	}
}

func TestRowsAreNamedForWhatTheyShowWithoutCounters(t *testing.T) {
	row := func(input, result, when, refusal string, also ...string) Row {
		return Row{Inputs: []Cell{{Name: "s", Literal: input}}, Results: []Cell{{Literal: result}}, When: when, Also: also, Refusal: refusal}
	}
	const long = `"the same long beginning, and only then `
	got := Names([]Row{
		row("5000", "0", "s is exactly 5000", ""), row("7", "0", "total is exactly 7", ""),
		row("8", "0", "total is exactly 9", "", "s is exactly 8"), row("9", "0", "s is exactly 9", "", "i is exactly 1"),
		row("6", "0", "total is exactly width and height", ""),
		row(`"a"`, "1", "s is not empty", ""), row(`"b"`, "1", "s is not empty", ""),
		row(`[]string{"a"}`, `"A"`, "i is over 0", ""),
		row("`\"a`", "", "", `parse: "\"a": unterminated quote`),
		row(long+`one"`, "2", "", ""), row(long+`two"`, "2", "", ""),
	})
	want := []string{
		"gives 0 when s is exactly 5000", "gives 0 for 7 when total is exactly 7",
		"gives 0 when total is exactly 9 and s is exactly 8", "gives 0 when s is exactly 9",
		"gives 0 for 6",
		"gives 1 for 'a' when s is not empty", "gives 1 for 'b' when s is not empty",
		"gives 'A' for {'a'}",
		`rejects '"a': unterminated quote`,
		"gives 2 for 'the same long beginning, and only then one'", "gives 2 for 'the same long beginning, and only then two'",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestALongValueIsNamedByWhatSetsItApart(t *testing.T) {
	row := func(input, result string) Row {
		return Row{Inputs: []Cell{{Name: "raw", Literal: input}}, Results: []Cell{{Literal: result}}}
	}
	got := Names([]Row{
		row(`{"town": "Oslo"}`, `{"kind": "team", "city": "Oslo", "country": None, "wins": 0}`),
		row(`{"won": 3}`, `{"kind": "team", "city": None, "country": None, "wins": 3}`),
		row(`[]Line{{Item: "teapot", Count: 2}, {Item: "kettle", Count: 1}}`, `&Bill{Kind: "sale", Total: 4500, Notes: []string{}, Paid: false}`),
		row(`"a"`, `"{\n  \"code\": 400,\n  \"message\": \"the number is missing\"\n}"`),
		row(`"b"`, `"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"`),
		row(`"c"`, `uuid.UUID{222, 27, 143, 203, 219, 91, 222, 27, 143, 203, 219, 91, 1, 2, 3, 4}`),
		row(`"d"`, `"A sentence that goes on for far longer than any name of a test should"`),
	})
	want := []string{
		"gives kind 'team' and city 'Oslo' for {'town': 'Oslo'}", "gives kind 'team' and wins 3 for {'won': 3}",
		"gives Kind 'sale' and Total 4500 for 2 raw items, Item 'teapot', Count 2",
		"gives code 400 and message 'the number is missing' for 'a'", "gives a text of 64 characters for 'b'", "gives the UUID for 'c'",
		"gives 'A sentence that goes on for far longer...' for 'd'",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestAnyLiteralGivesAName(t *testing.T) {
	random := seedtest.Seed(t).Stream("literals")
	pieces := strings.Fields(`{ } [ ] ( ) , : = " ' \ a 1 é T{ []byte( "text"`)
	for range 5000 {
		var literal string
		for range random.IntN(60) {
			literal += seed.Pick(random, pieces)
		}
		cells := []Cell{{Name: "v", Literal: literal}}
		if name := Names([]Row{{Inputs: cells, Results: cells}})[0]; !strings.HasPrefix(name, "gives ") {
			t.Fatalf("%s is named %q", literal, name)
		}
	}
}
