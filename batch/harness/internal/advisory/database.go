// Package advisory looks packages up in OSV, with scalibr, the library behind osv-scanner.
//
// That answers "no findings" for a record that it cannot read, and for an ecosystem or a spelling
// that it does not know. This package makes each of those a match or an error.
package advisory

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// DatabaseFile returns an ecosystem's zip under dir, laid out as osv-scanner has it.
func DatabaseFile(dir, ecosystem string) string {
	return filepath.Join(dir, "osv-scalibr", ecosystem, "all.zip")
}

// A database is one ecosystem's zip, indexed by package. The matcher reads all of a
// database on every call, so each lookup hands it only the records about its packages.
type database struct {
	file    *os.File
	info    fs.FileInfo
	digest  string
	records int
	newest  time.Time
	about   map[string][]*zip.File
}

// Count reads every record of a database, and says how many there are.
func Count(zipped *io.SectionReader) (int, error) {
	d, err := index(zipped)
	if err != nil {
		return 0, err
	}
	return d.records, nil
}

func index(zipped *io.SectionReader) (*database, error) {
	archive, err := zip.NewReader(zipped, zipped.Size())
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, zipped); err != nil {
		return nil, err
	}
	d := &database{digest: fmt.Sprintf("sha256:%x", sum.Sum(nil)), about: map[string][]*zip.File{}}
	for _, entry := range archive.File {
		if strings.HasSuffix(entry.Name, ".json") {
			if err := d.add(entry); err != nil {
				return nil, fmt.Errorf("%s: %w", entry.Name, err)
			}
		}
	}
	if d.records == 0 {
		return nil, errors.New("it holds no advisories")
	}
	return d, nil
}

func (d *database) add(entry *zip.File) error {
	content, err := read(entry)
	if err != nil {
		return err
	}
	var record struct {
		Modified time.Time
		Affected []struct{ Package struct{ Name string } }
	}
	if err := json.Unmarshal(content, &record); err != nil {
		return err
	}
	d.records++
	// One record from the future must not keep a database young for ever.
	if record.Modified.After(d.newest) && time.Until(record.Modified) < 24*time.Hour {
		d.newest = record.Modified
	}
	for _, affected := range record.Affected {
		key := adapter.Canonical(affected.Package.Name)
		d.about[key] = append(d.about[key], entry)
	}
	return nil
}

func read(entry *zip.File) ([]byte, error) {
	reader, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}

// current reports whether the file at path is still the one that was indexed.
func (d *database) current(path string) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(now, d.info) && now.Size() == d.info.Size() && now.ModTime().Equal(d.info.ModTime())
}

func openDatabase(dir, ecosystem string) (*database, error) {
	path := DatabaseFile(dir, ecosystem)
	remedy := "download it with `fleetproof db update --ecosystem " + ecosystem + "`"
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the advisory database for %s is missing from %s; %s", ecosystem, dir, remedy)
	} else if err != nil {
		return nil, fmt.Errorf("reading the advisory database: %w", err)
	}
	info, err := file.Stat()
	var d *database
	if err == nil {
		d, err = index(io.NewSectionReader(file, 0, info.Size()))
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("the advisory database %s is corrupt (%w); %s", path, err, remedy)
	}
	d.file, d.info = file, info
	return d, nil
}

// Present lists the ecosystems that have a database under dir.
func Present(dir string) []string {
	entries, _ := os.ReadDir(filepath.Dir(filepath.Dir(DatabaseFile(dir, "any")))) // there may be none
	var ecosystems []string
	for _, entry := range entries {
		if _, err := os.Stat(DatabaseFile(dir, entry.Name())); err == nil {
			ecosystems = append(ecosystems, entry.Name())
		}
	}
	return ecosystems
}
