package advisory

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// PublicDatabases is where OSV publishes a zip for each ecosystem.
const PublicDatabases = "https://osv-vulnerabilities.storage.googleapis.com"

// Update downloads an ecosystem's database into dir, and returns how many records it has.
func Update(ctx context.Context, from, dir, ecosystem string) (records int, err error) {
	address := strings.TrimSuffix(from, "/") + "/" + url.PathEscape(ecosystem) + "/all.zip"
	err = download(ctx, address, DatabaseFile(dir, ecosystem), "an advisory database", func(content *io.SectionReader) (err error) {
		records, err = Count(content)
		return err
	})
	return records, err
}

// download replaces a file only by one that passes a check. what says what it should be.
func download(ctx context.Context, address, path, what string, check func(*io.SectionReader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	staged, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer staged.Cleanup() //nolint:errcheck // it only removes the staged file
	size, err := io.Copy(staged, response.Body)
	if err != nil {
		return err
	}
	if err := check(io.NewSectionReader(staged, 0, size)); err != nil {
		return fmt.Errorf("%s is not %s: %w", request.URL.Redacted(), what, err)
	}
	return staged.CloseAtomicallyReplace()
}
