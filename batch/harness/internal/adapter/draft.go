package adapter

import (
	"context"

	"github.com/fleetproof/fleetproof/runs"
)

// A Screener is a unit that takes tests from a model.
type Screener interface {
	// Brief is false if a source file is not the unit's.
	Brief(file string) (Brief, bool)
	// Screen makes a test file of those tests of a draft that keep selects, or of all for nil. The file will run in a
	// team's CI, so a draft is refused if it could do more than call the code and look at the results.
	Screen(ctx context.Context, draft runs.Draft, keep []string) (Screened, error)
}

// A ScreeningUnit is both.
type ScreeningUnit interface {
	Unit
	Screener
}

// UnitWith returns the unit that takes a model's tests of a source file, or nil.
func (c Component) UnitWith(file string) ScreeningUnit {
	for _, unit := range c.Units {
		if screener, screens := unit.(ScreeningUnit); screens {
			if _, has := screener.Brief(file); has {
				return screener
			}
		}
	}
	return nil
}

// A Brief is what a model must know to write tests that an adapter will take.
type Brief struct {
	Language string   // as a Markdown fence names it
	Start    string   // how the file begins
	Imports  []string // all that it may import, beside the code under test
}

// Screened is a draft as a test file, or the reason why it cannot be one.
type Screened struct {
	File    File
	Cut     []runs.Cut
	Refusal string
}

// Refusals and cuts that all languages share.
const (
	AssertsNothing = "it asserts nothing"
	HasNoTest      = "it has no test that asserts something"
)
