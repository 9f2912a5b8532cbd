package printer

import (
	"strconv"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// Habits are how a package's own tests are written. New ones follow them.
type Habits struct {
	Inside  bool   // all are in the package itself
	Asserts string // the import path of testify's package, if most use one
}

const testify = "github.com/stretchr/testify/"

// HabitsOf takes those of the module for a package that has no tests.
func HabitsOf(p *source.Package) Habits {
	files, inside, uses := 0, 0, map[string]int{}
	hasTests := hasOwnTests(p)
	for _, other := range p.Module.Packages {
		for _, file := range other.Tests {
			if Printed(file.Path) || other != p && hasTests {
				continue
			}
			if files++; file.Syntax.Name.Name == other.Types.Name() {
				inside++
			}
			for _, spec := range file.Syntax.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value) // one that does not parse is no habit
				uses[imported]++
			}
		}
	}
	habits := Habits{Inside: files > 0 && inside == files}
	for _, name := range []string{"require", "assert"} {
		if uses[testify+name] > 0 && 2*uses[testify+name] >= files {
			habits.Asserts = testify + name
		}
	}
	return habits
}

func hasOwnTests(p *source.Package) bool {
	for _, file := range p.Tests {
		if !Printed(file.Path) {
			return true
		}
	}
	return false
}
