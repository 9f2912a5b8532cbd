package inside

import (
	"errors"
	"os"
	"syscall"
)

func probe(args []string) error {
	targets, err := parseTargets(args)
	if err == nil {
		_, err = os.Stdout.WriteString(attempt(targets).String() + "\n")
	}
	return err
}

func attempt(targets Targets) Reached {
	reached := Reached{
		Listener: canConnect(targets.Port), Scratch: canWrite(targets.Scratch), Variable: len(os.Environ()) > 0,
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
			reached.Outside++
		}
	}
	return reached
}

func canConnect(port int) bool {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(socket)
	// Without it, the sandbox's own time limit ends the wait.
	_ = syscall.SetsockoptTimeval(socket, syscall.SOL_SOCKET, syscall.SO_SNDTIMEO, &syscall.Timeval{Sec: 2})
	for {
		err := syscall.Connect(socket, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}})
		if !errors.Is(err, syscall.EINTR) {
			return err == nil || errors.Is(err, syscall.EISCONN)
		}
	}
}

func canWrite(folder string) bool {
	path := folder + "/.fleetproof-probe"
	defer os.Remove(path)
	return os.WriteFile(path, []byte("probe"), 0o600) == nil
}
