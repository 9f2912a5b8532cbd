package python

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/mail"
	"os"
	"path"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/runs"
)

const mostUnpacked = 256 << 20

// build makes the project's wheel, sealed, for what only a build gives: files such as _version.py, metadata, and
// computed requirements.
func (own *ownPackage) build(ctx context.Context, backend depfile.Backend) (required []string, err error) {
	own.workspace.Progress("building " + own.name)
	_, wheel, err := own.workshop.Build(ctx, own.workspace.Source, ".", own.dir, backend)
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(wheel), int64(len(wheel)))
	if err != nil {
		return nil, &adapter.BuildError{Output: "its wheel cannot be read: " + err.Error()}
	}
	room := int64(mostUnpacked)
	for _, entry := range archive.File {
		content, err := unpack(entry, &room)
		if err != nil {
			return nil, &adapter.BuildError{Output: "its wheel cannot be read: " + err.Error()}
		}
		top, _, _ := strings.Cut(entry.Name, "/")
		switch {
		case entry.FileInfo().IsDir():
		case strings.HasSuffix(top, ".dist-info"):
			if message, err := mail.ReadMessage(bytes.NewReader(append(content, "\n\n"...))); err == nil &&
				entry.Name == top+"/METADATA" {
				required = message.Header["Requires-Dist"]
				own.built = append(own.built, "version "+message.Header.Get("Version"))
			} else if entry.Name == top+"/entry_points.txt" {
				own.built = append(own.built, "entry points "+runs.Digest(content))
			}
			err = addFile(own.metadata, entry.Name, content)
		case own.modules[top] != "":
			if _, err := os.Lstat(path.Join(own.workspace.Source, own.roots[0], entry.Name)); err != nil {
				own.built = append(own.built, "built "+entry.Name+" "+runs.Digest(content))
			}
			err = addFile(path.Join(own.workspace.Source, own.roots[0]), entry.Name, content)
		}
		if err != nil {
			return nil, &adapter.BuildError{Output: "its wheel cannot be unpacked: " + entry.Name}
		}
	}
	return required, nil
}

func unpack(entry *zip.File, room *int64) ([]byte, error) {
	reader, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	content, err := io.ReadAll(io.LimitReader(reader, *room+1))
	if *room -= int64(len(content)); *room < 0 {
		return nil, errors.New("it holds more than 256 MB")
	}
	return content, err
}

// addFile never replaces a file, so a build cannot change the code that is read and mutated.
func addFile(dir, name string, content []byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, content, 0o644))
}
