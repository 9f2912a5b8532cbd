package stage

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/sandbox"
)

// checkRoom keeps a full disk from passing for code that does not build, or for a mutant that was killed.
func checkRoom(spec sandbox.Spec, result sandbox.Result) error {
	// Only a compiler gets a cache to write in. What a test prints is the repository's own text.
	written, said := []string{spec.Scratch}, ""
	for _, mount := range spec.Mounts {
		if mount.Writable {
			written, said = append(written, mount.Host), string(slices.Concat(result.Stderr, result.Stdout))
		}
	}
	for _, dir := range written {
		if fault.RanOutOfRoom(said, dir) {
			return fault.NoRoom(dir)
		}
	}
	return nil
}
