package advisory

import (
	"bytes"
	"context"
	"io/fs"
	"path"

	cpb "github.com/google/osv-scalibr/binary/proto/config_go_proto"
	"github.com/google/osv-scalibr/extractor/filesystem"
	"github.com/google/osv-scalibr/extractor/filesystem/language/java/gradlelockfile"
	"github.com/google/osv-scalibr/extractor/filesystem/language/java/pomxml"
	"github.com/google/osv-scalibr/extractor/filesystem/language/javascript/packagelockjson"
	"github.com/google/osv-scalibr/extractor/filesystem/language/javascript/pnpmlock"
	"github.com/google/osv-scalibr/extractor/filesystem/language/javascript/yarnlock"
	"github.com/google/osv-scalibr/extractor/filesystem/language/php/composerlock"
	"github.com/google/osv-scalibr/extractor/filesystem/language/python/pipfilelock"
	"github.com/google/osv-scalibr/extractor/filesystem/language/python/poetrylock"
	"github.com/google/osv-scalibr/extractor/filesystem/language/python/uvlock"
	"github.com/google/osv-scalibr/extractor/filesystem/language/ruby/gemfilelock"
	"github.com/google/osv-scalibr/extractor/filesystem/language/rust/cargolock"
	scalibrfs "github.com/google/osv-scalibr/fs"
	"golang.org/x/text/encoding/unicode"

	"github.com/fleetproof/fleetproof/runs"
)

// A LockFormat is a file that lists exact versions.
type LockFormat struct {
	Language, Ecosystem string // the name in records, and OSV's
	extractor           func(*cpb.PluginConfig) (filesystem.Extractor, error)
}

// LockFormats are osv-scanner's readers that use no network and run nothing, by file name.
var LockFormats = map[string]LockFormat{
	"package-lock.json":   {"javascript", "npm", packagelockjson.New},
	"npm-shrinkwrap.json": {"javascript", "npm", packagelockjson.New},
	"yarn.lock":           {"javascript", "npm", yarnlock.New},
	"pnpm-lock.yaml":      {"javascript", "npm", pnpmlock.New},
	"Cargo.lock":          {"rust", "crates.io", cargolock.New},
	"pom.xml":             {"java", "Maven", pomxml.New},
	"gradle.lockfile":     {"java", "Maven", gradlelockfile.New},
	"poetry.lock":         {"python", "PyPI", poetrylock.New},
	"uv.lock":             {"python", "PyPI", uvlock.New},
	"Pipfile.lock":        {"python", "PyPI", pipfilelock.New},
	"Gemfile.lock":        {"ruby", "RubyGems", gemfilelock.New},
	"composer.lock":       {"php", "Packagist", composerlock.New},
}

// ReadLockFile returns the packages that a file of LockFormats lists. One may lack its version.
// The reader is called directly, so that no osv-scanner.toml of the repository can hide a package.
func ReadLockFile(ctx context.Context, root, file string) ([]runs.Item, error) {
	format, source := LockFormats[path.Base(file)], scalibrfs.DirFS(root)
	extractor, err := format.extractor(&cpb.PluginConfig{})
	if err != nil {
		return nil, err
	}
	content, err := fs.ReadFile(source, file)
	if err == nil {
		content, err = unicode.UTF8BOM.NewDecoder().Bytes(content)
	}
	if err != nil {
		return nil, err
	}
	found, err := extractor.Extract(ctx, &filesystem.ScanInput{FS: source, Path: file, Root: root, Reader: bytes.NewReader(content)})
	var items []runs.Item
	for _, p := range found.Packages {
		item := runs.Item{Package: p.Name, Version: p.Version, Ecosystem: format.Ecosystem}
		if purl := p.PURL(); purl != nil {
			item.PURL = purl.String()
		}
		items = append(items, item)
	}
	return items, err
}
