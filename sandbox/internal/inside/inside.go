// Package inside is the first code that runs in every sandbox. It drops what the backend
// could not, checks the seal, reports it, and only then becomes the command.
//
// It takes over in init, so that any binary that links a sandbox, tests included, is its own
// launcher. Go initialises a package once its imports are, so it imports only what package os
// needs anyway, and strconv. With fmt or strings, every sandbox would first initialise
// hundreds of the program's other packages.
package inside

import (
	"errors"
	"slices"
	"strconv"
)

// Program is the name under which the running binary acts as the launcher.
const Program = "/.sealed/fleetproof-launcher"

const (
	modeLaunch = "launch"
	modeProbe  = "probe"
)

// Config tells the launcher what to become.
type Config struct {
	Command, Env []string // with no command, the launcher only reports
	Dir          string
	DropTo       int // a user id to change to, or 0 to stay
	FileBytes    uint64
	// Applied as rlimits unless zero, or unless a cgroup is seen to hold them.
	MemoryBytes, Processes uint64
}

// Args are the arguments that Program needs to launch it.
func (c Config) Args() []string {
	args := []string{modeLaunch}
	for _, n := range []uint64{uint64(c.DropTo), c.FileBytes, c.MemoryBytes, c.Processes, uint64(len(c.Env))} {
		args = append(args, strconv.FormatUint(n, 10))
	}
	return slices.Concat(args, []string{c.Dir}, c.Env, c.Command)
}

var errArguments = errors.New("its arguments are incomplete")

// parseConfig reads Args after the mode.
func parseConfig(args []string) (c Config, err error) {
	var dropTo, variables uint64
	for _, n := range []*uint64{&dropTo, &c.FileBytes, &c.MemoryBytes, &c.Processes, &variables} {
		if len(args) == 0 {
			return c, errArguments
		}
		if *n, err = strconv.ParseUint(args[0], 10, 64); err != nil {
			return c, err
		}
		args = args[1:]
	}
	if uint64(len(args)) <= variables {
		return c, errArguments
	}
	c.DropTo, c.Dir, c.Env, c.Command = int(dropTo), args[0], args[1:1+variables], args[1+variables:]
	return c, nil
}

// Report is the first line of a sandbox's stdout, in JSON. The command cannot forge it,
// because it has not started yet.
type Report struct {
	NoNetwork, ReadOnlyRoot, NoCapabilities, NoNewPrivileges, Unprivileged bool
	Cgroup                                                                 bool
	Error                                                                  string
}

func (r Report) String() string {
	return `{"NoNetwork":` + strconv.FormatBool(r.NoNetwork) +
		`,"ReadOnlyRoot":` + strconv.FormatBool(r.ReadOnlyRoot) +
		`,"NoCapabilities":` + strconv.FormatBool(r.NoCapabilities) +
		`,"NoNewPrivileges":` + strconv.FormatBool(r.NoNewPrivileges) +
		`,"Unprivileged":` + strconv.FormatBool(r.Unprivileged) +
		`,"Cgroup":` + strconv.FormatBool(r.Cgroup) +
		`,"Error":` + quote(r.Error) + "}"
}

// Targets are what the probe tries to reach.
type Targets struct {
	Port            int // of a listener on the host's loopback
	Secret, Scratch string
	Outside         []string // folders that must refuse a write
}

// Args are the arguments that have Program print Reached in JSON. Run it with no environment.
func (t Targets) Args() []string {
	return append([]string{modeProbe, strconv.Itoa(t.Port), t.Secret, t.Scratch}, t.Outside...)
}

// parseTargets reads Args after the mode.
func parseTargets(args []string) (Targets, error) {
	if len(args) < 3 {
		return Targets{}, errArguments
	}
	port, err := strconv.Atoi(args[0])
	return Targets{Port: port, Secret: args[1], Scratch: args[2], Outside: args[3:]}, err
}

// Reached is what the probe got to.
type Reached struct {
	Listener, Variable, Secret, Scratch bool
	Outside                             int // how many folders took a write
}

func (r Reached) String() string {
	return `{"Listener":` + strconv.FormatBool(r.Listener) +
		`,"Variable":` + strconv.FormatBool(r.Variable) +
		`,"Secret":` + strconv.FormatBool(r.Secret) +
		`,"Scratch":` + strconv.FormatBool(r.Scratch) +
		`,"Outside":` + strconv.Itoa(r.Outside) + "}"
}

// quote gives a JSON string of one line.
func quote(text string) string {
	quoted := []rune{'"'}
	for _, r := range text {
		if r == '"' || r == '\\' {
			quoted = append(quoted, '\\')
		}
		quoted = append(quoted, max(r, ' '))
	}
	return string(append(quoted, '"'))
}
