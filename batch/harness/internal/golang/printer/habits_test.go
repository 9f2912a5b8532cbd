package printer

import (
	"go/token"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

func TestNewTestsFollowThePackagesOwn(t *testing.T) {
	for own, want := range map[string][]string{
		"package shop_test": {"package shop_test\n", "if got != tt.want {"},
		`package shop; import "github.com/stretchr/testify/require"`: {"package shop\n", "got := Fee(tt.n)", "require.Equal(t, tt.want, got)"},
	} {
		c := &checker{t: t, fset: token.NewFileSet(), own: map[string]*types.Package{}}
		p := c.load([]txtar.File{
			{Name: "fee.go", Data: []byte("package shop; func Fee(n int) int { return n }")}, {Name: "fee_test.go", Data: []byte(own)},
		})
		_, packages := api.Describe(p.Module)
		one := []value.Value{value.Of("1")}
		files, err := Print(p, packages[p].Functions, []adapter.Test{{Name: "TestFee", Symbol: "Fee", Cases: []search.Case{{Args: one, Results: one}}}}, "amd64")
		c.must(err)
		for _, part := range want {
			if files[0].Path != "fee_fleetproof_test.go" || !strings.Contains(string(files[0].Content), part) {
				t.Errorf("beside %q, %s lacks %q:\n%s", own, files[0].Path, part, files[0].Content)
			}
		}
	}
}
