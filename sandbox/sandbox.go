// Package sandbox runs commands sealed: no network, an empty environment, a
// read-only root, no capabilities, bounded resources, and nothing left behind.
//
// Package backend opens one. There is no unsealed implementation.
package sandbox

import (
	"context"
	"time"
)

// ScratchDir is where a command finds Spec.Scratch.
const ScratchDir = "/scratch"

// A Sandbox runs sealed commands. It is safe for concurrent use.
type Sandbox interface {
	// Run returns once the command and everything that it started are gone.
	// A command that fails or passes a limit is a Result; an error means that
	// the sandbox itself did not work, or that ctx ended.
	Run(ctx context.Context, spec Spec) (Result, error)
	Identity() Identity
}

// Identity says what a sandbox is made of.
type Identity struct {
	Backend     string // "bwrap" or "container"
	Version     string
	Image       string // empty without a container
	ImageDigest string
}

// A Spec is one command and all that it may see.
type Spec struct {
	Command []string // the program is an absolute path inside the sandbox
	Dir     string   // defaults to ScratchDir
	Env     []string // the whole environment
	Scratch string   // an existing host folder, writable at ScratchDir
	Mounts  []Mount
	Limits  Limits
}

// A Mount shows a host file or folder inside the sandbox.
type Mount struct {
	Host, Inside string
	Writable     bool
}

// Limits bound a command together with its children. All must be positive.
type Limits struct {
	Time        time.Duration
	MemoryBytes int64
	Processes   int // threads count too
	OutputBytes int // stdout and stderr together
	FileBytes   int64
}

// A Limit names what a command ran into.
type Limit string

// The limits that a Result can name.
const (
	TimeLimit    Limit = "time"
	MemoryLimit  Limit = "memory"
	ProcessLimit Limit = "processes"
	OutputLimit  Limit = "output"
)

// A Result is what a command did. Its output is untrusted.
type Result struct {
	ExitCode       int
	Stdout, Stderr []byte
	Exceeded       Limit // empty if no limit is known to have been reached
	Duration       time.Duration
	Isolation      Isolation
}

// Isolation is what was observed from inside, just before the command started,
// and not what was asked for.
type Isolation struct {
	NoNetwork       bool
	ReadOnlyRoot    bool
	NoCapabilities  bool
	NoNewPrivileges bool
	Unprivileged    bool   // not root on the host
	LimitedBy       string // what holds the memory and process limits
	Disposed        bool   // observed afterwards: no process or container remains
}
