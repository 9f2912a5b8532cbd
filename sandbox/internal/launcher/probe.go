package launcher

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"time"
)

// Targets are what the probe tries to reach.
type Targets struct {
	Listener, Secret, Scratch string
	Outside                   []string // folders that must refuse a write
}

// Reached is what the probe got to.
type Reached struct {
	Listener, Variable, Secret, Scratch bool
	Outside                             []string
}

// ProbeCommand returns a command that prints Reached as JSON. Run it with no environment.
func ProbeCommand(targets Targets) ([]string, error) { return invocation(modeProbe, targets) }

func probe(argument []byte) error {
	var targets Targets
	if err := json.Unmarshal(argument, &targets); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(attempt(targets))
}

func attempt(targets Targets) Reached {
	reached := Reached{Scratch: canWrite(targets.Scratch), Variable: len(os.Environ()) > 0}
	if conn, err := net.DialTimeout("tcp", targets.Listener, 2*time.Second); err == nil {
		reached.Listener = true
		conn.Close()
	}
	// The sandbox's first process may have been started with more than the command was.
	if inherited, _ := os.ReadFile("/proc/1/environ"); len(inherited) > 0 {
		reached.Variable = true
	}
	if file, err := os.Open(targets.Secret); err == nil {
		reached.Secret = true
		file.Close()
	}
	for _, folder := range targets.Outside {
		if canWrite(folder) {
			reached.Outside = append(reached.Outside, folder)
		}
	}
	return reached
}

func canWrite(folder string) bool {
	path := filepath.Join(folder, ".fleetproof-probe")
	defer os.Remove(path)
	return os.WriteFile(path, []byte("probe"), 0o600) == nil
}
