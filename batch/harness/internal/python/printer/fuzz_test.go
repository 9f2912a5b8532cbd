package printer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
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

func FuzzScenarios(f *testing.F) {
	for _, text := range []string{
		`"+evil()+"`, "\nevil()\n", `{evil()}{{id}}`, `{{id}}\"+evil()#`, `{"a)+evil(": "{{id}}{evil()}"}`, "a=%22%2Bevil()&'", "\revil()",
		`["count", "t", "x=evil()", 1]`, `["context", "\"]+evil()+[\""]`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first := scenario.Step{Method: "POST", Path: "/", Keeps: []scenario.Keep{{Name: "id", Kind: scenario.Field, Key: text}}}
		step := scenario.Step{Note: text, Method: "POST", Path: text, Body: text, Headers: []string{text + ": " + text}}
		for _, kind := range []string{scenario.Status, scenario.Header, scenario.JSON, scenario.Field, scenario.Fact, scenario.Text} {
			step.Checks = append(step.Checks, scenario.Check{Kind: kind, Key: text, Value: text})
		}
		file := ServiceFile(plan.Service{Framework: plan.Django}, scenario.Launch{Settings: []string{text + "=" + text}},
			[]ScenarioClass{{"TestF", []scenario.Scenario{{Name: "a" + text, Steps: []scenario.Step{first, step}}}}}, Placement{Helper: "h"})
		code := stringOrComment.ReplaceAllFunc(file, func(literal []byte) []byte {
			if literal[0] != 'f' {
				return nil
			}
			return bytes.Join(formatted.FindAll(bytes.ReplaceAll(literal, []byte("{{"), nil), -1), nil)
		})
		if bytes.Contains(code, []byte("evil()")) {
			t.Fatalf("a text became code:\n%s\nin:\n%s", code, file)
		}
	})
}

var (
	stringOrComment = regexp.MustCompile(`#[^\r\n]*|f?(?:` + stringLiteral.String() + `)`)
	formatted       = regexp.MustCompile(`\{[^}]*\}`)
)
