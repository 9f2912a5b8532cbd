package adapter

import (
	"context"
	"io"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A Service is a unit that is tested through its routes. It has no mutants and no targets of its own: its tests run
// the code of other units, and Instrument compiles their mutants in.
type Service interface {
	Unit
	// Reaches names those units.
	Reaches() []string
	Application() scenario.Application
	Player(ctx context.Context) (Player, error)
	// TestNames gives the test of each symbol a name that is unique in the component.
	TestNames(symbols []string) map[string]string
}

// NoFunctions is what a service has of a Unit's methods for mutants and calls.
type NoFunctions struct{}

// Mutants implements Unit.
func (NoFunctions) Mutants() (Mutants, error) { return Mutants{}, nil }

// Targets implements Unit.
func (NoFunctions) Targets() []Target { return nil }

// Call implements Unit.
func (NoFunctions) Call(string, []value.Value) string { return "" }

// Caller implements Unit.
func (NoFunctions) Caller(context.Context) (search.Caller, error) {
	return nil, &BuildError{Output: "a service has no function to call"}
}

// A Remover is a Mutated that can take a route out of the application, in a language whose routes are not registered
// by code that has mutants.
type Remover interface {
	// TryWithout runs each trial without the route that has the same place among the symbols.
	TryWithout(ctx context.Context, symbols []string, trials []Trial) ([]TrialResult, error)
}

// A Player is a service that has been built with its mutants.
type Player interface {
	scenario.Player
	// Reads is as for Tests.
	Reads() []string
	io.Closer
}

// Reached names the units whose mutants a unit's generated tests face.
func Reached(unit Unit) []string {
	if service, serves := unit.(Service); serves {
		return service.Reaches()
	}
	return []string{unit.Name()}
}

// Serves reports whether a unit is a Service. Its files then need each other, and each of its tests runs much of the code.
func Serves(u Unit) bool {
	_, is := u.(Service)
	return is
}
