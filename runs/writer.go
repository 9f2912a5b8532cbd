package runs

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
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
	name := record.Started.UTC().Format(folderTime) + "-" + record.RunID
	w := &Writer{dir: filepath.Join(root, record.Repository, name)}
	if err := os.MkdirAll(filepath.Dir(w.dir), 0o755); err != nil {
		return nil, err
	}
	if err := os.Mkdir(w.dir, 0o755); err != nil {
		return nil, err
	}
	return w, w.JSON(RecordFile, record)
}

// Dir returns the run folder's path.
func (w *Writer) Dir() string { return w.dir }

// JSON writes a record.
func (w *Writer) JSON(name string, record any) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(record); err != nil {
		return fmt.Errorf("encoding %s: %w", name, err)
	}
	return w.File(name, data.Bytes())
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
