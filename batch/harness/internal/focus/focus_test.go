package focus_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/focus"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/outline"
)

const before = `package p

const limit = 10

func Over(n int) bool {
	return n > limit
}

func Twice(n int) int {
	return double(n)
}

func double(n int) int { return 2 * n }

type T struct{}

func (T) String() string { return "t" }

func init() { Twice(1) }
`

func TestAChangeAffectsItsFunctionsAndThoseThatNameIt(t *testing.T) {
	all := []string{"Over", "Twice"}
	for name, c := range map[string]struct {
		edit     []string
		changed  []int
		affected []string
	}{
		"a comment and another layout": {[]string{"return n > limit", "// more\n\treturn n >\n\t\tlimit"}, nil, nil},
		"code that is commented out":   {[]string{"\treturn double(n)", "\t/*\n\treturn double(n)\n\t*/"}, nil, []string{"Twice"}},
		"a function that moves":        {[]string{"func double(n int) int { return 2 * n }\n", "", "func init", "func double(n int) int { return 2 * n }\nfunc init"}, nil, nil},
		"a constant":                   {[]string{"= 10", "= 11"}, []int{3}, []string{"Over"}},
		"a helper that is inlined":     {[]string{"return double(n)", "return 2 * n", "func double(n int) int { return 2 * n }", ""}, []int{10}, []string{"Twice"}},
		"a method that goes":           {[]string{`func (T) String() string { return "t" }`, ""}, nil, all},
		"a hook that goes":             {[]string{"func init() { Twice(1) }", ""}, nil, all},
		"a directive":                  {[]string{"func Over", "//go:noinline\nfunc Over"}, []int{5}, []string{"Over"}},
	} {
		after := strings.NewReplacer(c.edit...).Replace(before)
		code := func(text string) map[string][]adapter.CodeLine {
			return map[string][]adapter.CodeLine{"p.go": outline.Lines("p.go", []byte(text))}
		}
		f := focus.New(focus.Diff{Files: []string{"p.go"}, Base: code(before), Head: code(after)})
		var changed []int
		var affected []string
		for i, line := range strings.Split(after, "\n") {
			if f.Changed("p.go", i+1) {
				changed = append(changed, i+1)
			}
			for _, function := range all {
				if strings.HasPrefix(line, fmt.Sprint("func ", function)) && f.Affects("p.go", i+1, i+1) {
					affected = append(affected, function)
				}
			}
		}
		if !slices.Equal(changed, c.changed) || !slices.Equal(affected, c.affected) {
			t.Errorf("%s changes the lines %v and affects %q, want %v and %q", name, changed, affected, c.changed, c.affected)
		}
	}
}

func TestDataIsNoDocument(t *testing.T) {
	for file, want := range map[string]bool{
		"README.md": true, "docs/guide.rst": true, "LICENSE": true, "docs/plan.png": true,
		"docs/conf.py": false, "requirements.txt": false, "testdata/page.md": false, "app/templates/mail.md": false, "license.go": false,
	} {
		if focus.IsDocument(file) != want {
			t.Errorf("%s is a document: %t", file, !want)
		}
	}
}
