package adapter

import (
	"context"
	"io"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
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
