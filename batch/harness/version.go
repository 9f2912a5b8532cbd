package harness

import (
	"debug/elf"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/fleetproof/fleetproof/runs"
)

// Version returns the version that records name. Two different builds never share one, since a quiet night goes by it.
func Version() string { return version() }

// release is set by the linker, for an archive.
var release string

var version = sync.OnceValue(func() string {
	if release != "" {
		return release
	}
	name := "development"
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		if name = info.Main.Version; !strings.HasSuffix(name, "+dirty") {
			return name
		}
	}
	return name + buildSuffix()
})

// buildSuffix is empty where runs cannot be made anyway, which is off Linux.
func buildSuffix() string {
	self, _ := os.Executable() // then Open fails
	file, err := elf.Open(self)
	if err != nil {
		return ""
	}
	defer file.Close()
	note := file.Section(".note.go.buildid")
	if note == nil {
		return ""
	}
	id, _ := note.Data() // it is this process's own file
	return "." + strings.TrimPrefix(runs.Digest(id), "sha256:")[:12]
}
