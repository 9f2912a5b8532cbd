package naming

import (
	"slices"
	"testing"
)

func TestConditionsBecomeWords(t *testing.T) {
	for source, want := range map[string][2]string{
		"cart.total >= 5000":                  {"total is at least 5000", "total is under 5000"},
		"len(items) == 0":                     {"items is empty", "items is not empty"},
		"len(zip_code) > 5":                   {"the length of zip code is over 5", "the length of zip code is at most 5"},
		`!(name == "" || isGuest)`:            {"name is not empty and is guest is not set", "name is empty or is guest is set"},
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
	row := func(input, result, when, refusal string) Row {
		return Row{Inputs: []Cell{{Name: "s", Literal: input}}, Results: []Cell{{Literal: result}}, When: when, Refusal: refusal}
	}
	const long = `"the same long beginning, and only then `
	got := Names([]Row{
		row("5000", "0", "s is exactly 5000", ""), row("7", "0", "total is exactly 7", ""),
		row(`"a"`, "1", "s is not empty", ""), row(`"b"`, "1", "s is not empty", ""),
		row(`[]string{"a"}`, `"A"`, "i is over 0", ""),
		row("`\"a`", "", "", `parse: "\"a": unterminated quote`),
		row(long+`one"`, "2", "", ""), row(long+`two"`, "2", "", ""),
	})
	want := []string{
		"gives 0 when s is exactly 5000", "gives 0 for 7 when total is exactly 7",
		"gives 1 for 'a' when s is not empty", "gives 1 for 'b' when s is not empty",
		"gives 'A' for {'a'}",
		`rejects '"a': unterminated quote`,
		"gives 2 for 'the same long beginning, and only then one'", "gives 2 for 'the same long beginning, and only then two'",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
