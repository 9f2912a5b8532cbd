package search

import (
	"regexp"
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

func call(text string) value.Value { return value.Value{Items: []value.Value{value.Of(text)}} }

func readerOf(texts ...string) *reader {
	f := Function{Params: []*value.Type{{Kind: value.String}}}
	for _, text := range texts {
		f.Real = append(f.Real, call(text))
	}
	return newReader(f, &value.Type{Kind: value.Record, Fields: f.Params})
}

func TestInputsAreJudgedByHowMuchTheyLookLikeAPersons(t *testing.T) {
	r := readerOf(`title="Spring sale"`)
	for text, want := range map[string]int{
		`title="Spring sale"`: carved, `title="Spring sale`: natural, "": natural, "two words": natural, "42": natural,
		"=\nO=\"\":": odd, "a\xff": odd, "aZ9/:x1": odd,
	} {
		if got := r.effortOf(call(text)).class; got != want {
			t.Errorf("%q has the class %d, want %d", text, got, want)
		}
	}
}

func TestShrinkingGoesTowardARealCallAndNotTowardTheShortest(t *testing.T) {
	r := readerOf("colour=red")
	noise := call("=\x00")
	if plainer := r.plainer(input{args: noise, effort: r.effortOf(noise)}); plainer[0].key != call("colour=red").Key() {
		t.Errorf("the plainest neighbour is %+v", plainer[0].args)
	}
}

func TestAnOddInputIsTakenOnlyForWhatNoNaturalOneKills(t *testing.T) {
	r := readerOf()
	candidate := func(text string, kills ...int) *pick {
		return &pick{input: input{args: call(text), effort: r.effortOf(call(text))}, report: driver.Report{Kills: kills}}
	}
	picks := cover([]*pick{candidate("\xff=", 1, 2, 3), candidate("cat", 1), candidate("box", 2)}, func(int) bool { return true })
	if len(picks) != 3 || !slices.Equal(picks[2].requiredKills, []int{3}) {
		t.Errorf("picked %+v", picks)
	}
}

func TestAPatternInTheSourceGivesTextsThatMatchIt(t *testing.T) {
	for _, pattern := range []string{`(?i)(quiz)zes$`, `^([^aeiouy]|qu)y$`, `^\d{3}-[A-Z]+(\.\w*)?$`} {
		matches := withMatches([]value.Value{value.Of(pattern)})[1:]
		if len(matches) == 0 || slices.ContainsFunc(matches, func(v value.Value) bool { return !regexp.MustCompile(pattern).MatchString(string(v.Text)) }) {
			t.Errorf("%s gives %v", pattern, matches)
		}
	}
}

func TestATextOfAKnownFormKeepsOnlyTheCharacterThatMatters(t *testing.T) {
	r := readerOf("2024-03-15T09:00")
	noise := call("9Z_4-0:-x5T0a/77")
	if !slices.ContainsFunc(r.plainer(input{args: noise, effort: r.effortOf(noise)}), func(in input) bool {
		return in.key == call("2024-03-15T09/00").Key() && in.class == natural
	}) {
		t.Error("the real text with only the slash is not tried")
	}
}

func TestAHugeIntegerShrinksToARoundOne(t *testing.T) {
	rounder := rounderNumbers(&value.Type{Kind: value.Int, Bits: 128}, value.Of("1005826281919371473355538432000000"))
	if !slices.ContainsFunc(rounder, func(v value.Value) bool { return v.Text == "1000000000000000000000000000000000" }) {
		t.Errorf("it is tried as %v", rounder)
	}
}

func TestChangesThatDidNoHarmAloneAreTriedTogether(t *testing.T) {
	text := &value.Type{Kind: value.String}
	params := &value.Type{Kind: value.Record, Fields: []*value.Type{text, text, text}}
	args := func(a, b, c string) value.Value {
		return value.Value{Items: []value.Value{value.Of(a), value.Of(b), value.Of(c)}}
	}
	found := combinations(params, args("x", "y", "z"), []input{{args: args("a", "y", "z")}, {args: args("b", "y", "z")}, {args: args("x", "y", "c")}})
	if last := found[len(found)-1]; last.Key() != args("a", "y", "c").Key() {
		t.Errorf("together they give %+v", last)
	}
}
