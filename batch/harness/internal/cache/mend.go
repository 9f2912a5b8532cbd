package cache

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/runs/lock"
)

// Mend is Use, and calls mend the first time under a lease. Other processes wait for it.
func Mend(ctx context.Context, entry string, mend func() error) error {
	return holding(ctx, entry, func(h *hold) error {
		if h.sound {
			return nil
		}
		release, err := lock.Wait(ctx, entry+lockEnding)
		if err != nil {
			return err
		}
		defer release()
		err = mend()
		h.sound = err == nil
		return err
	})
}

// Once is for a folder that never changes. It makes it with fill, unless it is there with every file as it was made.
func Once(ctx context.Context, dir string, fill func(staged string) error) error {
	err := Mend(ctx, dir, func() error {
		kept, _ := os.ReadFile(dir + sumEnding) // then nothing vouches for the folder
		if sum, err := checksum(dir, true); err == nil && sum == string(kept) {
			return nil
		}
		if err := Fill(dir, fill); err != nil {
			return err
		}
		sum, err := checksum(dir, true)
		if err != nil {
			return err
		}
		return os.WriteFile(dir+sumEnding, []byte(sum), 0o644)
	})
	if err != nil {
		return err
	}
	return Watch(ctx, dir)
}

// Fill replaces dir, within Mend. It appears whole or not at all.
func Fill(dir string, fill func(staged string) error) error {
	staged := dir + stagedEnding
	defer folder.Remove(staged) //nolint:errcheck // the next attempt reports what stays
	if err := errors.Join(folder.Remove(staged), os.Mkdir(staged, 0o755)); err != nil {
		return err
	}
	if err := fill(staged); err != nil {
		return err
	}
	return errors.Join(folder.Remove(dir), os.Rename(staged, dir))
}

// Watch has Check look at a folder that must not change from now on. One that is not there is left for a later call.
func Watch(ctx context.Context, dir string) error {
	return holding(ctx, dir, func(h *hold) error {
		if h.shape == "" {
			h.shape = shapeOf(dir)
		}
		return nil
	})
}

// Check returns a passing fault if a watched folder has changed under the lease, since work with it then proves nothing.
func Check(ctx context.Context) error {
	l, leased := ctx.Value(leaseKey{}).(*Lease)
	if !leased {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for dir, h := range l.held {
		if h.shape != "" && h.shape != shapeOf(dir) {
			return fault.Passing(fmt.Errorf("%s was damaged during the run; the next attempt makes it again", dir))
		}
	}
	return nil
}

// shapeOf reads no file. It is empty for a folder that cannot be read, and differs for one that was made again.
func shapeOf(dir string) string {
	info, err := os.Stat(dir)
	sum, sumErr := checksum(dir, false)
	if err != nil || sumErr != nil {
		return ""
	}
	return fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino, " ", sum)
}

// checksum is against accidents. Whoever can write to the cache could also replace it.
func checksum(dir string, contents bool) (string, error) {
	sum, buffer := crc32.New(crc32.MakeTable(crc32.Castagnoli)), make([]byte, 1<<16)
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if fmt.Fprintln(sum, name[len(dir):], entry.Type()); !entry.Type().IsRegular() {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if fmt.Fprintln(sum, info.Size()); !contents {
			return nil
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.CopyBuffer(sum, io.LimitReader(file, info.Size()), buffer)
		return err
	})
	return fmt.Sprintf("%08x", sum.Sum32()), err
}
