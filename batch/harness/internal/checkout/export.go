package checkout

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/runs"
)

// git's modes for entries that are not plain files.
const (
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// Submodule is the reason that Export gives for leaving one out.
const Submodule = "a submodule, which is a repository of its own"

const blockBytes = 4096

type entry struct{ mode, object, path string }

// Export writes a commit's files into dir, which must be empty, exactly as they were
// committed. (`git archive` would apply export-ignore, and drop many a test.)
// It returns what it had to leave out.
func (r *Repository) Export(ctx context.Context, commit, dir string) (omitted []runs.Exclusion, err error) {
	err = r.healing(ctx, func() (err error) {
		if omitted, err = r.export(ctx, commit, dir); err != nil {
			return errors.Join(err, os.RemoveAll(dir), os.Mkdir(dir, 0o755))
		}
		return nil
	})
	return omitted, err
}

func (r *Repository) export(ctx context.Context, commit, dir string) ([]runs.Exclusion, error) {
	listing, err := r.command(ctx, "ls-tree", "-r", "-z", "--long", "--full-tree", commit).Output()
	if err != nil {
		return nil, fmt.Errorf("listing the commit's files: %w", err)
	}
	var blobs []entry
	var needed int64
	var omitted []runs.Exclusion
	for record := range strings.SplitSeq(string(listing), "\x00") {
		header, file, _ := strings.Cut(record, "\t")
		switch file, fields := portable(file), strings.Fields(header); {
		case len(fields) != 4:
		case fields[0] == modeSubmodule:
			omitted = append(omitted, runs.Exclusion{Symbol: file, Reason: Submodule})
		default:
			size, err := strconv.ParseInt(fields[3], 10, 64)
			if err != nil { // git prints BAD for the size of an object that it cannot read
				return nil, fmt.Errorf("git lacks the content of %s, so this clone is damaged or incomplete; clone the repository again", file)
			}
			blobs = append(blobs, entry{mode: fields[0], object: fields[2], path: file})
			needed += (size + blockBytes - 1) / blockBytes * blockBytes
		}
	}
	// Filling the disk would also fail the runs beside this one.
	if err := fault.Fits(needed, dir); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := r.writeBlobs(ctx, root, blobs); err != nil {
		return nil, fmt.Errorf("writing the commit's files: %w", err)
	}
	// Checked once all are there, because links that each look harmless can chain.
	for _, blob := range blobs {
		if blob.mode != modeLink {
			continue
		}
		if _, err := root.Stat(blob.path); err != nil {
			omitted = append(omitted, runs.Exclusion{Symbol: blob.path, Reason: "a link to nothing in the repository"})
			if err := root.Remove(blob.path); err != nil {
				return nil, err
			}
		}
	}
	return omitted, nil
}

// Files lists the paths that a repository has at a ref.
func Files(ctx context.Context, location, ref, cache string) ([]string, error) {
	r, err := Open(ctx, location, cache, ref)
	if err != nil {
		return nil, err
	}
	commit, err := r.Resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	listing, err := r.git(ctx, "ls-tree", "-r", "-z", "--full-tree", "--name-only", commit)
	return strings.Split(listing, "\x00"), err
}

func (r *Repository) writeBlobs(ctx context.Context, root *os.Root, blobs []entry) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var objects strings.Builder
	for _, blob := range blobs {
		objects.WriteString(blob.object + "\n")
	}
	cmd := r.command(ctx, "cat-file", "--batch=%(objectsize)")
	cmd.Stdin = strings.NewReader(objects.String())
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	stream := bufio.NewReader(stdout)
	for _, blob := range blobs {
		var size int64
		if _, err = fmt.Fscanln(stream, &size); err == nil {
			err = writeBlob(root, blob, io.LimitReader(stream, size))
		}
		if err == nil {
			_, err = stream.Discard(1) // the line break after each object
		}
		if err != nil {
			cancel()
			_ = cmd.Wait() // its failure is only the cancellation
			return fmt.Errorf("%s: %w", blob.path, err)
		}
	}
	return cmd.Wait()
}

func writeBlob(root *os.Root, blob entry, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(blob.path), 0o755); err != nil {
		return err
	}
	permissions := os.FileMode(0o644)
	switch blob.mode {
	case modeLink:
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return root.Symlink(portable(string(target)), blob.path)
	case modeExecutable:
		permissions = 0o755
	}
	file, err := root.OpenFile(blob.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// portable spells bytes that are not UTF-8 as %XX, since neither io/fs nor JSON can carry such a path.
func portable(file string) string {
	var spelled strings.Builder
	for len(file) > 0 {
		letter, size := utf8.DecodeRuneInString(file)
		if letter == utf8.RuneError && size == 1 {
			fmt.Fprintf(&spelled, "%%%02X", file[0])
		} else {
			spelled.WriteRune(letter)
		}
		file = file[size:]
	}
	return spelled.String()
}
