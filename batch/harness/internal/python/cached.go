package python

import (
	"path/filepath"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
)

// Cached implements adapter.CacheKeeper.
func (Adapter) Cached(top string) []cache.Entry {
	return slices.Concat(
		cache.Files(filepath.Join(top, "python", "downloads")),
		cache.Matching(top, "python/*/environments/"), cache.Matching(top, "python/*/repositories/"),
	)
}
