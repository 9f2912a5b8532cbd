package printer

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

func FuzzResults(f *testing.F) {
	p, err := source.Snippet(`package p
type Row struct { N int; Tags []string; Next *float64; Sizes map[string][2]bool }
func F(n int) (Row, []byte, error) { return Row{}, nil, nil }`, nil)
	if err != nil {
		f.Fatal(err)
	}
	p.Module.Packages, p.Module.Sizes = []*source.Package{p}, types.SizesFor("gc", "amd64")
	_, described := api.Describe(p.Module)
	f.Add([]byte(`[{"items": [{"text": "1"}, {"items": [{"text": "\\\"); evil(); (\\\""}]},
{"items": [{"text": "evil()"}]},
		{"items": [{"text": "a"}, {"items": [{"text": "true"}, {"text": "evil()"}]}]}]}, {"text": "b"},
{"nil": true}]`))
	f.Add([]byte(`[{"items": [{"text": "evil()"}, {"nil": true}, {"nil": true}, {"nil": true}]}, {"nil": true},
{"text": "evil()"}]`))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		c := search.Case{Args: []value.Value{value.Of("1")}}
		if json.Unmarshal(encoded, &c.Results) != nil {
			return
		}
		Results(described[p].Functions[0], c.Results)
		tests := []adapter.Test{{Name: "TestF", Symbol: "F", Cases: []search.Case{c}}}
		files, err := Print(p, described[p].Functions, tests, "amd64")
		if err != nil {
			t.Fatal(err)
		}
		file, _ := parser.ParseFile(token.NewFileSet(), "", files[0].Content, 0) // Print has formatted it
		for node := range ast.Preorder(file) {
			if name, ok := node.(*ast.Ident); ok && name.Name == "evil" {
				t.Fatalf("a result became code:\n%s", files[0].Content)
			}
		}
	})
}
