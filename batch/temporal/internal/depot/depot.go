// Package depot carries run folders between machines, through a shared folder or an S3 bucket.
// A folder travels as one zip, so it appears whole or not at all.
package depot

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	_ "gocloud.dev/blob/s3blob" // registers s3://
)

// Far above any run, and a bound on what a damaged object can unpack to.
const maxFolderBytes = 4 << 30

// A Depot holds run folders by repository and name.
type Depot struct{ bucket *blob.Bucket }

// Open takes a folder or an s3:// URL, and checks that it answers.
func Open(ctx context.Context, location string) (*Depot, error) {
	var bucket *blob.Bucket
	var err error
	if strings.Contains(location, "://") {
		bucket, err = blob.OpenBucket(ctx, location)
	} else {
		// Staged beside its place, since a rename cannot cross file systems.
		bucket, err = fileblob.OpenBucket(location, &fileblob.Options{CreateDir: true, NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
	}
	if err == nil {
		var accessible bool
		if accessible, err = bucket.IsAccessible(ctx); err == nil && !accessible {
			err = errors.New("the bucket does not exist")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("opening the store for run folders: %w", err)
	}
	return &Depot{bucket}, nil
}

// Close releases the depot.
func (d *Depot) Close() error { return d.bucket.Close() }

func key(dir string) string {
	return path.Join(filepath.Base(filepath.Dir(dir)), filepath.Base(dir)+".zip")
}

// Put stores the run folder at dir.
func (d *Depot) Put(ctx context.Context, dir string) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	w, err := d.bucket.NewWriter(ctx, key(dir), &blob.WriterOptions{ContentType: "application/zip"})
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	if err = errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close()); err != nil {
		abandon() // so that Close stores nothing
	}
	return errors.Join(err, w.Close())
}

// Get makes dir from the stored folder of that repository and name, if check accepts it.
func (d *Depot) Get(ctx context.Context, dir string, check func(staged string) error) error {
	staged := filepath.Join(filepath.Dir(dir), ".arriving")
	if err := errors.Join(os.RemoveAll(staged), os.MkdirAll(filepath.Dir(dir), 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	if err := d.unpack(ctx, key(dir), staged); err != nil {
		return fmt.Errorf("fetching %s from the store: %w", key(dir), err)
	}
	if err := check(staged); err != nil {
		return err
	}
	return os.Rename(staged, dir)
}

func (d *Depot) unpack(ctx context.Context, key, dir string) error {
	object, err := d.bucket.NewReader(ctx, key, nil)
	if err != nil {
		return err
	}
	defer object.Close()
	zipped, err := os.Create(dir + ".zip")
	if err != nil {
		return err
	}
	defer os.Remove(zipped.Name())
	defer zipped.Close()
	size, err := io.Copy(zipped, io.LimitReader(object, maxFolderBytes))
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(zipped, size)
	if err != nil {
		return err
	}
	var unpacked uint64
	for _, file := range archive.File {
		if unpacked += min(file.UncompressedSize64, maxFolderBytes); unpacked >= maxFolderBytes {
			return fmt.Errorf("it unpacks to more than the limit of %d GiB", maxFolderBytes>>30)
		}
	}
	return os.CopyFS(dir, archive)
}

// Newest names the last of a repository's folders, whose names begin with their time. It is empty if there is none.
func (d *Depot) Newest(ctx context.Context, repository string) (name string, _ error) {
	for objects := d.bucket.List(&blob.ListOptions{Prefix: repository + "/", Delimiter: "/"}); ; {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return name, nil
		} else if err != nil {
			return "", fmt.Errorf("listing the store: %w", err)
		}
		if folder, isRun := strings.CutSuffix(path.Base(object.Key), ".zip"); isRun {
			name = max(name, folder)
		}
	}
}
