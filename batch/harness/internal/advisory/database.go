// Package advisory looks packages up in OSV, through osv-scanner.
//
// osv-scanner answers "no findings" when its database is missing or corrupt and
// when its service is down. This package exists to make each of those an error.
package advisory

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/ossf/osv-schema/bindings/go/osvschema"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/fleetproof/fleetproof/runs"
)

// PublicDatabases is where OSV publishes a zip for each ecosystem.
const PublicDatabases = "https://osv-vulnerabilities.storage.googleapis.com"

// DatabaseFile returns where osv-scanner expects an ecosystem's zip under dir.
func DatabaseFile(dir, ecosystem string) string {
	return filepath.Join(dir, "osv-scalibr", ecosystem, "all.zip")
}

// A Database is what is known of one ecosystem's zip after reading all of it.
type Database struct {
	Digest  string
	Records int
	// unreadable names, by package, a record that osv-scanner would pass over in silence.
	unreadable map[string]string
}

// Inspect reads every record of a database.
func Inspect(zipped []byte) (Database, error) {
	archive, err := zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
	if err != nil {
		return Database{}, err
	}
	database := Database{Digest: runs.Digest(zipped), unreadable: map[string]string{}}
	for _, file := range archive.File {
		if strings.HasSuffix(file.Name, ".json") {
			if err := database.add(file); err != nil {
				return Database{}, fmt.Errorf("%s: %w", file.Name, err)
			}
		}
	}
	if database.Records == 0 {
		return Database{}, errors.New("it holds no advisories")
	}
	return database, nil
}

func (d *Database) add(file *zip.File) error {
	reader, err := file.Open()
	if err != nil {
		return err
	}
	defer reader.Close()
	content, err := io.ReadAll(reader)
	if err != nil {
		return err
	}
	d.Records++
	schemaErr := protojson.Unmarshal(content, &osvschema.Vulnerability{})
	if schemaErr == nil {
		return nil
	}
	// A record in a newer schema spoils only the lookups that it is about.
	var record struct {
		Affected []struct{ Package struct{ Name string } }
	}
	if json.Unmarshal(content, &record) != nil || len(record.Affected) == 0 {
		return schemaErr
	}
	for _, affected := range record.Affected {
		d.unreadable[affected.Package.Name] = file.Name
	}
	return nil
}

func openDatabase(dir, ecosystem string) (Database, error) {
	file := DatabaseFile(dir, ecosystem)
	remedy := fmt.Sprintf("run `fleetproof db update --osv-db %s`", dir)
	zipped, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return Database{}, fmt.Errorf("the advisory database %s is missing; %s", file, remedy)
	} else if err != nil {
		return Database{}, fmt.Errorf("reading the advisory database: %w", err)
	}
	database, err := Inspect(zipped)
	if err != nil {
		return Database{}, fmt.Errorf("the advisory database %s is corrupt (%w); %s", file, err, remedy)
	}
	return database, nil
}

// Update downloads an ecosystem's database into dir. A bad download never replaces a good one.
func Update(ctx context.Context, from, dir, ecosystem string) (Database, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(from, "/")+"/"+ecosystem+"/all.zip", nil)
	if err != nil {
		return Database{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Database{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return Database{}, fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	zipped, err := io.ReadAll(response.Body)
	if err != nil {
		return Database{}, err
	}
	database, err := Inspect(zipped)
	if err != nil {
		return Database{}, fmt.Errorf("%s is not an advisory database: %w", request.URL.Redacted(), err)
	}
	file := DatabaseFile(dir, ecosystem)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return Database{}, err
	}
	return database, renameio.WriteFile(file, zipped, 0o644)
}
