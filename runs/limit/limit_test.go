package limit_test

import (
	"cmp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/runs/limit"
)

func TestTheLastValueWithinALimitPassesAndTheNextDoesNot(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	list := func(n int) string { return "[" + strings.Repeat("0,", n-1) + "0]" }
	for text, want := range map[string]bool{
		nested(limit.Depth): true, nested(limit.Depth + 1): false, list(limit.Values): true, list(limit.Values + 1): false,
		`"\"` + nested(limit.Depth+1) + `"`: true, `["\\", ` + nested(limit.Depth) + "]": false,
	} {
		if err := limit.JSON([]byte(text)); (err == nil) != want {
			t.Errorf("%.40s, of %d bytes: %v", text, len(text), err)
		}
	}
	for text, want := range map[string]bool{
		nested(limit.Depth): true, nested(limit.Depth + 1): false, strings.Repeat("a: 1\n", limit.Keys): true, strings.Repeat("a: 1\n", limit.Keys+1): false,
	} {
		var node yaml.Node
		if err := cmp.Or(yaml.Unmarshal([]byte(text), &node), limit.YAML(&node)); (err == nil) != want {
			t.Errorf("%.40q, of %d bytes: %v", text, len(text), err)
		}
	}
}
