package runs

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const folderTime = "20060102T150405Z"

// A Writer adds files to one run folder. Each appears whole or not at all.
type Writer struct {
	dir string
}

// Create makes the folder for a new run under root, and writes its run.json.
func Create(root string, record Record) (*Writer, error) {
	if !filepath.IsLocal(record.Repository) {
		return nil, fmt.Errorf("%q cannot name a folder of runs", record.Repository)
	}
	w := &Writer{dir: filepath.Join(root, record.Repository, FolderName(record))}
	if err := os.MkdirAll(filepath.Dir(w.dir), 0o755); err != nil {
		return nil, err
	}
	if err := os.Mkdir(w.dir, 0o755); err != nil {
		return nil, err
	}
	if err := w.JSON(RecordFile, record); err != nil {
		return nil, errors.Join(err, os.Remove(w.dir))
	}
	return w, nil
}

// FolderName is the name of a run's folder, within its repository's.
func FolderName(record Record) string {
	return record.Started.UTC().Format(folderTime) + "-" + record.RunID
}

// Dir returns the run folder's path.
func (w *Writer) Dir() string { return w.dir }

// Reopen returns a writer for a folder that may exist already.
func Reopen(dir string) *Writer { return &Writer{dir: dir} }

// JSON writes a record.
func (w *Writer) JSON(name string, record any) error {
	data, err := encode(record)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", name, err)
	}
	return w.File(name, data)
}

func encode(record any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(record)
	return data.Bytes(), err
}

// writeJSON writes a file of the store that belongs to no run.
func writeJSON(file string, record any) error {
	data, err := encode(record)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755)); err != nil {
		return err
	}
	return renameio.WriteFile(file, data, 0o644, renameio.WithTempDir(filepath.Dir(file)))
}

// File writes a file, given by its path inside the run folder.
func (w *Writer) File(name string, data []byte) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q is outside the run folder", name)
	}
	if len(data) > maxFileBytes {
		return fmt.Errorf("%s would be larger than the limit of %d MiB", name, maxFileBytes>>20)
	}
	target := filepath.Join(w.dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	// Staged beside the run, so that a kill leaves no stray file among signed ones.
	return renameio.WriteFile(target, data, 0o644, renameio.WithTempDir(filepath.Dir(w.dir)))
}

// Digest returns the form in which records cite content.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
