package fault

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/dustin/go-humanize"
)

const (
	noRoom = 4 << 20
	// A tool that fills the disk frees up to this much as it fails.
	littleRoom = 1 << 30
	// With less than this, or a tenth of a small disk, most repositories cannot be built.
	leastRoom = 256 << 20
)

// A Disk is the room under a folder. It is zero where the file system does not tell.
type Disk struct {
	Free, Size int64
	noFiles    bool
}

// DiskOf also takes a folder that has yet to be made.
func DiskOf(dir string) Disk {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); errors.Is(err, syscall.ENOENT) && filepath.Dir(dir) != dir {
		return DiskOf(filepath.Dir(dir))
	}
	block := uint64(stat.Bsize)
	return Disk{Free: int64(stat.Bavail * block), Size: int64(stat.Blocks * block), noFiles: stat.Files > 0 && stat.Ffree < min(1000, stat.Files/10)}
}

func (d Disk) under(bytes int64) bool { return d.Size > 0 && d.Free < bytes }

// Least is the room that any run may expect.
func (d Disk) Least() int64 { return min(leastRoom, d.Size/10) }

// Full reports whether no repository can be blamed for running out of room.
func (d Disk) Full() bool { return d.noFiles || d.under(d.Least()) }

// A compiler that quotes these words from the code puts a quotation mark after them, and not the end of a line.
var complaint = regexp.MustCompile(`(?im)(:|\[Errno 28\]) no space left on device($|[:;]|\\n|"$)`)

// RanOutOfRoom reports whether a step that writes under dir met a full disk. said is the words of a tool that runs no repository's code.
func RanOutOfRoom(said, dir string) bool {
	disk := DiskOf(dir)
	return disk.under(noRoom) || (disk.under(littleRoom) || disk.noFiles) && complaint.MatchString(said)
}

// NoRoom is the error for such a step.
func NoRoom(dir string) error { return fmt.Errorf("writing in %s: %w", dir, syscall.ENOSPC) }

// IsNoRoom reports whether err is that of a full disk or a used-up quota.
func IsNoRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// A TooLargeError is for files that were not written, since they would have filled the disk.
type TooLargeError struct {
	Needed int64
	Disk
}

func (e TooLargeError) Error() string {
	return fmt.Sprintf("the commit's files take %s, and %s is free", humanize.Bytes(uint64(e.Needed)), humanize.Bytes(uint64(e.Free)))
}

func (TooLargeError) Unwrap() error { return syscall.ENOSPC }

// Fits returns a TooLargeError unless there is room under dir.
func Fits(bytes int64, dir string) error {
	if disk := DiskOf(dir); disk.under(bytes) {
		return TooLargeError{bytes, disk}
	}
	return nil
}
