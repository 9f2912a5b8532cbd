// Package launcher finds what a sandbox needs to start package inside: the running binary
// itself, mounted under another name. So a sandbox needs no shell or system folder.
package launcher

import (
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fleetproof/fleetproof/sandbox/internal/inside"
)

const home = "/.sealed"

// Nobody is the user that commands run as when fleetproof itself is root.
const Nobody = 65534

// Command returns the command that starts the launcher inside a sandbox, with some arguments.
func Command(args []string) ([]string, error) {
	found, err := locate()
	return slices.Concat(found.loader, []string{inside.Program}, args), err
}

// Files maps each path that the launcher needs inside a sandbox to its host path.
func Files() (map[string]string, error) {
	found, err := locate()
	return found.files, err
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
	found := binary{files: map[string]string{inside.Program: self}}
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
	var seen, searched []string
	for _, match := range mappedLibrary.FindAllStringSubmatch(string(mapped), -1) {
		if folder := match[1]; !slices.Contains(seen, folder) {
			target := fmt.Sprintf("%s/lib%d", home, len(seen))
			seen, searched = append(seen, folder), append(searched, target)
			b.files[target] = folder
		}
	}
	b.files[home+"/loader"] = loader
	b.loader = []string{home + "/loader", "--library-path", strings.Join(searched, ":")}
	return nil
}
