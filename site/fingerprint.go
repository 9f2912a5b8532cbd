package site

import (
	"cmp"
	"context"
	"encoding/binary"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/fleetproof/fleetproof/runs"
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
	var d description
	resolved, _ := filepath.EvalSymlinks(path) // --runs can be a link to a single run
	d.add(unix.AT_FDCWD, resolved)
	return runs.Digest(d.text)
}

// A description has the name, inode, size and change time of each file, and any error.
// A nightly build describes a million files, so it goes by open folders and makes no system call that it can do without.
type description struct {
	text    []byte
	entries [8 << 10]byte // for the kernel's listing of a folder
}

func (d *description) add(parent int, name string) {
	var stat unix.Stat_t
	err := unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	for _, n := range []uint64{stat.Ino, uint64(stat.Size), uint64(stat.Ctim.Nano())} {
		d.text = binary.LittleEndian.AppendUint64(d.text, n)
	}
	if err == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		err = d.addEntries(parent, name)
	}
	if err != nil {
		d.text = append(d.text, err.Error()...)
	}
	d.text = append(d.text, 0)
}

func (d *description) addEntries(parent int, folder string) error {
	fd, err := unix.Openat(parent, folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var names []string
	for n := 1; n > 0; {
		if n, err = unix.ReadDirent(fd, d.entries[:]); err != nil {
			return err
		}
		_, _, names = unix.ParseDirent(d.entries[:n], -1, names)
	}
	slices.Sort(names)
	for _, name := range names {
		d.text = append(append(d.text, name...), 0)
		d.add(fd, name)
	}
	return nil
}
