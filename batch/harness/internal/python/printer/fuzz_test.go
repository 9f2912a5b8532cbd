package printer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
)

var stringLiteral = regexp.MustCompile(`(?s)""".*?"""|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`)

func FuzzResults(f *testing.F) {
	for _, tag := range []string{
		"int", "float", "str", "bytes", "list", "tuple", "set", "dict", "raises", "object", "enum", "decimal",
		"datetime",
	} {
		f.Add(fmt.Appendf(nil, `[{"text": %q, "items": [{"text": "evil()"},
			{"text": "evil()", "items": [{"text": "1"}]},
			{"text": "int", "items": [{"text": "1"}]}]}, {"text": "list"}, {}]`, tag))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var c search.Case
		if json.Unmarshal(encoded, &c.Results) != nil {
			return
		}
		Results(c.Results)
		file := File([]Class{{Name: "TestF", Plan: plan.Plan{Module: "m", Path: "f"}, Cases: []search.Case{c}}}, Placement{Root: ""})
		if bytes.Contains(stringLiteral.ReplaceAll(file, nil), []byte("evil(")) {
			t.Fatalf("a result became code:\n%s", file)
		}
	})
}
