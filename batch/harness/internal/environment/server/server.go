// Package server knows the servers that tests can get: how to find each on the host, fill it and start it.
package server

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/keeper"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/sandbox"
)

// A Kind is one server. A new one is a file of this package, and an entry in Kinds.
type Kind struct {
	Name    string
	Install string // what to do where it is missing
	Port    int
	Schemes []string       // of its URLs
	Images  *regexp.Regexp // the containers that it stands in for
	// Configured reads the variables and the command of such a container.
	Configured func(variables map[string]string, command string) Access
	find       func() (program string, mounts []sandbox.Mount)
	// Create gives the command that makes an empty folder of data, and Fill the one that connects to add what clients expect.
	Create func(i Installed, data string) []string
	Fill   func(i Installed, clients []Access) []string
	// Apply, if set, gives the command that runs files of SQL.
	Apply func(i Installed, files []string) []string
	// Variables point its own client programs at it.
	Variables func(Access) []string
	Start     func(i Installed, clients []Access, data string) keeper.Server
}

// Kinds are all that can be started.
var Kinds = []*Kind{postgres, redis}

// An Access is one way in which clients expect to reach a server. Its empty fields mean the server's defaults.
type Access struct {
	Kind                           *Kind
	Host, User, Password, Database string
	Port                           int
}

// Parse reads a server's name, or a URL of it.
func Parse(text string) (Access, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		address = &url.URL{}
	}
	// A scheme may also name a driver, as in postgresql+psycopg.
	scheme, _, _ := strings.Cut(cmp.Or(address.Scheme, strings.ToLower(address.Path)), "+")
	i := slices.IndexFunc(Kinds, func(kind *Kind) bool { return slices.Contains(kind.Schemes, scheme) })
	if i < 0 || address.Opaque != "" {
		return Access{}, fmt.Errorf("%q is no service that fleetproof starts; write postgres, redis, "+
			"or a URL such as postgres://app:secret@db:5432/shop", text)
	} else if address.Scheme == "" {
		return Access{Kind: Kinds[i]}, nil
	}
	password, _ := address.User.Password()
	a := Access{
		Kind: Kinds[i], Host: address.Hostname(), User: cmp.Or(address.User.Username(), address.Query().Get("user")),
		Password: password, Database: strings.TrimPrefix(address.Path, "/"),
	}
	if a.Port, _ = strconv.Atoi(address.Port()); address.Port() != "" && !IsPort(a.Port) {
		return Access{}, fmt.Errorf("the port of %q must be from 1024 to 65535, since nothing in the sandbox is root", text)
	}
	if !a.Plain() {
		return Access{}, fmt.Errorf("%.100q has a name that is too long, or a control character", text)
	}
	return a, nil
}

// Plain reports whether its names can be arguments of a command.
func (a Access) Plain() bool {
	const longest = 500
	names := a.Host + a.User + a.Password + a.Database
	return len(names) <= longest && !strings.ContainsFunc(names, unicode.IsControl)
}

// IsPort reports whether an unprivileged server can listen there.
func IsPort(port int) bool { return port >= 1024 && port <= 65535 }

// Distinct returns one field of some accesses, without the empty and the repeated ones.
func Distinct[T comparable](clients []Access, field func(Access) T) (values []T) {
	for _, client := range clients {
		if value := field(client); value != *new(T) && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// Ports are those on which some clients expect their server.
func Ports(clients []Access) []int {
	return Distinct(clients, func(a Access) int { return cmp.Or(a.Port, a.Kind.Port) })
}

// Installed is the host's own installation of a server. Sandboxes see it at the same paths.
type Installed struct {
	Program, Version string
	Mounts           []sandbox.Mount
}

var versionNumber = regexp.MustCompile(`\d+(\.\d+)+|\d+`)

// Find returns no Version if the server is not installed, or does not run.
func (k *Kind) Find(ctx context.Context) (i Installed) {
	if i.Program, i.Mounts = k.find(); i.Program != "" {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		said, _ := exec.CommandContext(ctx, i.Program, "--version").Output() // then it names no version
		i.Version = versionNumber.FindString(string(said))
	}
	return i
}

// Libraries are what any of the host's programs may load.
func Libraries() []sandbox.Mount {
	return folder.Existing("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/usr/share/zoneinfo")
}

// Programs are the system's, with what a shell and its usual tools need beside Libraries.
func Programs() []sandbox.Mount {
	return folder.Existing("/usr/bin", "/bin", "/usr/libexec", "/usr/include", "/usr/share", "/etc/alternatives")
}

// prefixOf is the folder in whose bin a program lies.
func prefixOf(program string) string { return filepath.Dir(filepath.Dir(program)) }
