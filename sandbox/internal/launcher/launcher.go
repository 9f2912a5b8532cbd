// Package launcher is the first code that runs inside every sandbox. It drops
// what the backend could not, checks the seal, reports it, and only then
// becomes the command.
//
// The launcher is the running binary itself, mounted under another name, so a
// sandbox needs no shell or system folder.
package launcher

import (
	"debug/elf"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	home        = "/.sealed"
	program     = home + "/fleetproof-launcher"
	modeLaunch  = "launch"
	modeProbe   = "probe"
	exitRefused = 125
)

// Nobody is the user that commands run as when fleetproof itself is root.
const Nobody = 65534

// Config tells the launcher what to become.
type Config struct {
	Command, Env []string // with no command, the launcher only reports
	Dir          string
	DropTo       int // a user id to change to, or 0 to stay
	FileBytes    uint64
	// Applied as rlimits unless zero, or unless a cgroup is seen to hold them.
	MemoryBytes, Processes uint64
}

// Report is the first line of a sandbox's stdout. The command cannot forge it,
// because it has not started yet.
type Report struct {
	NoNetwork, ReadOnlyRoot, NoCapabilities, NoNewPrivileges, Unprivileged bool
	Cgroup                                                                 bool
	Error                                                                  string
}

// Command returns the arguments that start the launcher inside a sandbox.
func Command(config Config) ([]string, error) { return invocation(modeLaunch, config) }

// Files maps each path that the launcher needs inside a sandbox to its host path.
func Files() (map[string]string, error) {
	found, err := locate()
	return found.files, err
}

func invocation(mode string, argument any) ([]string, error) {
	found, err := locate()
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(argument)
	return slices.Concat(found.loader, []string{program, mode, string(encoded)}), err
}

type binary struct {
	files  map[string]string
	loader []string // set for a dynamically linked binary, as `go install` makes by default
}

var locate = sync.OnceValues(func() (binary, error) {
	self, err := os.Executable()
	if err != nil {
		return binary{}, err
	}
	found := binary{files: map[string]string{program: self}}
	file, err := elf.Open(self)
	if err != nil {
		return binary{}, fmt.Errorf("a sandbox needs fleetproof to run on Linux: %w", err)
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			interpreter, err := io.ReadAll(segment.Open())
			if err != nil {
				return binary{}, err
			}
			err = found.addLibraries(strings.TrimRight(string(interpreter), "\x00"))
			return found, err
		}
	}
	return found, nil
})

var mappedLibrary = regexp.MustCompile(`(?m) (/\S+)/[^/\s]+\.so[.\d]*$`)

// addLibraries brings along the dynamic loader and the folders that it loaded from.
func (b *binary) addLibraries(interpreter string) error {
	loader, err := filepath.EvalSymlinks(interpreter)
	if err != nil {
		return err
	}
	mapped, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return err
	}
	var seen, inside []string
	for _, match := range mappedLibrary.FindAllStringSubmatch(string(mapped), -1) {
		if folder := match[1]; !slices.Contains(seen, folder) {
			target := fmt.Sprintf("%s/lib%d", home, len(seen))
			seen, inside = append(seen, folder), append(inside, target)
			b.files[target] = folder
		}
	}
	b.files[home+"/loader"] = loader
	b.loader = []string{home + "/loader", "--library-path", strings.Join(inside, ":")}
	return nil
}
