package source

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/fleetproof/fleetproof/runs"
)

// A Test is one that the patch offers.
type Test struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Text is empty if the patch is withheld, or if the test was not found in it.
	Text    string `json:"text,omitempty"`
	Clipped bool   `json:"clipped,omitempty"`
}

// An offer is a package's accepted tests, by name.
type offer map[string]*Test

func offerOf(p *runs.Package) offer {
	added := map[string]string{}
	files, _, _ := gitdiff.Parse(bytes.NewReader(p.Patch)) // a goal reports a patch that does not parse
	for _, file := range files {
		var content strings.Builder
		if gitdiff.Apply(&content, strings.NewReader(""), file) == nil {
			added[file.NewName] = content.String()
		}
	}
	tests := offer{}
	for _, name := range p.Accepted() {
		test := &Test{Name: name}
		if result := p.Result(name); result != nil {
			test.File = result.File
		}
		test.Text, test.Clipped = declaration(added[test.File], name[strings.LastIndexAny(name, ".:")+1:])
		tests[name] = test
	}
	return tests
}

// catching returns the first offered test that kills a mutant which the repository's own tests are known to miss, or nil.
func (o offer) catching(m runs.Mutant) *Test {
	if i := slices.IndexFunc(m.KilledBy, func(name string) bool { return o[name] != nil }); i >= 0 && m.BaselineStatus == runs.Survived {
		return o[m.KilledBy[i]]
	}
	return nil
}

// nextDeclaration matches a line at the margin that does not close a bracket.
var nextDeclaration = regexp.MustCompile(`\n[^\s})\]]`)

// declaration cuts a function or a class out of a formatted file.
func declaration(file, name string) (text string, clipped bool) {
	const longest = 3000 // bytes: about a screen
	for _, keyword := range []string{"func ", "class ", "def "} {
		start := strings.Index("\n"+file, "\n"+keyword+name+"(")
		if start < 0 {
			continue
		}
		text = file[start:]
		if end := nextDeclaration.FindStringIndex(text); end != nil {
			text = text[:end[0]]
		}
		if text = strings.TrimSpace(text); len(text) > longest {
			return text[:max(strings.LastIndex(text[:longest], "\n"), 0)], true
		}
		return text, false
	}
	return "", false
}
