package stage

import (
	"bytes"
	"fmt"
	"syscall"

	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	noRoom = 4 << 20
	// A build that fills the disk frees up to this much as it fails.
	littleRoom = 1 << 30
)

func roomUnder(dir string, least uint64) bool {
	var stat syscall.Statfs_t
	return syscall.Statfs(dir, &stat) == nil && stat.Blocks > 0 && stat.Bavail*uint64(stat.Bsize) < least
}

// ShortOfRoom reports whether a complaint of a full disk under dir is believable.
func ShortOfRoom(dir string) bool { return roomUnder(dir, littleRoom) }

// checkRoom keeps a full disk from passing for code that does not build, or for a mutant that was killed.
func checkRoom(spec sandbox.Spec, result sandbox.Result) error {
	complained := result.ExitCode != 0 && bytes.Contains(result.Stderr, []byte(syscall.ENOSPC.Error()))
	if roomUnder(spec.Scratch, noRoom) || complained && ShortOfRoom(spec.Scratch) {
		return fmt.Errorf("writing in %s: %w", spec.Scratch, syscall.ENOSPC)
	}
	return nil
}
