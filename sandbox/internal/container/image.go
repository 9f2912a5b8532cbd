package container

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/pkg/jsonmessage"
)

// The toolchain is mounted, so the default image needs no content and no registry.
const emptyImage = "localhost/fleetproof-empty:1"

// useImage gets the image once, and pins it by digest.
func (e *Engine) useImage(ctx context.Context, name string) error {
	name = cmp.Or(name, emptyImage)
	found, err := e.client.ImageInspect(ctx, name)
	if err != nil {
		if err := e.obtain(ctx, name); err != nil {
			return fmt.Errorf("the engine has no usable image %s: %w", name, err)
		}
		if found, err = e.client.ImageInspect(ctx, name); err != nil {
			return err
		}
	}
	e.identity.Image, e.identity.ImageDigest = name, found.ID
	return nil
}

func (e *Engine) obtain(ctx context.Context, name string) error {
	var progress io.ReadCloser
	var err error
	if name == emptyImage {
		progress, err = e.importEmpty(ctx)
	} else {
		progress, err = e.client.ImagePull(ctx, name, image.PullOptions{})
	}
	if err != nil {
		return err
	}
	defer progress.Close()
	// A failure arrives in the progress stream, after a successful status.
	return jsonmessage.DisplayJSONMessagesStream(progress, io.Discard, 0, false, nil)
}

func (e *Engine) importEmpty(ctx context.Context) (io.ReadCloser, error) {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	if err := errors.Join(archive.WriteHeader(&tar.Header{Name: "etc/", Typeflag: tar.TypeDir, Mode: 0o755}), archive.Close()); err != nil {
		return nil, err
	}
	return e.client.ImageImport(ctx, image.ImportSource{Source: &layer, SourceName: "-"}, emptyImage, image.ImportOptions{})
}
