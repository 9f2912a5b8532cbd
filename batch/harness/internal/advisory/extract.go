package advisory

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/google/osv-scalibr/extractor/filesystem"
	"github.com/google/osv-scalibr/extractor/filesystem/simplefileapi"
	scalibrfs "github.com/google/osv-scalibr/fs"

	"github.com/fleetproof/fleetproof/runs"
)

// smallFile lets an extractor judge a file by its path alone.
type smallFile struct{ fs.FileInfo }

func (smallFile) Size() int64       { return 1 }
func (smallFile) IsDir() bool       { return false }
func (smallFile) Mode() fs.FileMode { return 0o644 }

func extractorOf(file string) filesystem.Extractor {
	for _, extractor := range extractors() {
		if extractor.FileRequired(simplefileapi.New(file, smallFile{})) {
			return extractor
		}
	}
	return nil
}

// ExtractorLanguage is the language of a file that scalibr can read, and empty for any other.
func ExtractorLanguage(file string) (language string) {
	if extractor := extractorOf(file); extractor != nil {
		language, _, _ = strings.Cut(extractor.Name(), "/")
	}
	return language
}

// Extract returns the packages that scalibr finds in a file's text. One may lack its version.
func Extract(ctx context.Context, root, file, text string) (items []runs.Item, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			items, err = nil, fmt.Errorf("its reader gave up: %v", cause)
		}
	}()
	found, err := extractorOf(file).Extract(ctx, &filesystem.ScanInput{FS: scalibrfs.DirFS(root), Path: file, Root: root, Reader: strings.NewReader(text)})
	for _, p := range found.Packages {
		items = append(items, runs.Item{Package: p.Name, Version: p.Version, Ecosystem: p.Ecosystem().String()})
	}
	return items, err
}
