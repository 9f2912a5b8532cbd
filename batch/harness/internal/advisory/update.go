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
// A bad download never replaces a good one.
func Update(ctx context.Context, from, dir, ecosystem string) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(from, "/")+"/"+url.PathEscape(ecosystem)+"/all.zip", nil)
	if err != nil {
		return 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	path := DatabaseFile(dir, ecosystem)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return 0, err
	}
	staged, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o644))
	if err != nil {
		return 0, err
	}
	defer staged.Cleanup() //nolint:errcheck // it only removes the staged file
	size, err := io.Copy(staged, response.Body)
	if err != nil {
		return 0, err
	}
	records, err := Count(io.NewSectionReader(staged, 0, size))
	if err != nil {
		return 0, fmt.Errorf("%s is not an advisory database: %w", request.URL.Redacted(), err)
	}
	return records, staged.CloseAtomicallyReplace()
}
