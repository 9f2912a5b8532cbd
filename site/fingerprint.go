package site

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// Most of a nightly build is waiting for the disk to give up old runs' inodes, which it does faster when asked for many.
const fingerprintsAtOnce = 16

func fingerprints(ctx context.Context, dirs []string) ([]string, error) {
	prints := make([]string, len(dirs))
	var group errgroup.Group
	group.SetLimit(fingerprintsAtOnce)
	for i := 0; i < len(dirs) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			prints[i] = fingerprint(dirs[i])
			return ctx.Err()
		})
	}
	return prints, cmp.Or(group.Wait(), ctx.Err())
}

// fingerprint changes with a file, or with any file under a folder. It uses the change
// time, which an editor cannot set back as it can the modification time.
func fingerprint(path string) string {
	sum := sha256.New()
	resolved, _ := filepath.EvalSymlinks(path) // --runs can be a link to a single run
	describe(sum, unix.AT_FDCWD, resolved)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// describe goes by open folders, since resolving a million whole paths takes longer than all the rest. Errors go into the sum.
func describe(sum io.Writer, parent int, name string) {
	var stat unix.Stat_t
	err := unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	fmt.Fprintln(sum, stat.Ino, stat.Size, stat.Ctim.Sec, stat.Ctim.Nsec, err)
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		fmt.Fprintln(sum, err)
		return
	}
	dir := os.NewFile(uintptr(fd), "")
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	slices.Sort(names)
	fmt.Fprintf(sum, "%q %v\n", names, err)
	for _, name := range names {
		describe(sum, fd, name)
	}
}
