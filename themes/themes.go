// Package themes embeds the site's Hugo theme.
package themes

import (
	"embed"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/afero"
)

//go:embed all:fleetproof
var embedded embed.FS

// WithOverrides returns the theme, with layouts/ and assets/ at its top. The
// files in dir replace those of the same path; an empty dir replaces none.
func WithOverrides(dir string) (fs.FS, error) {
	theme, err := fs.Sub(embedded, "fleetproof")
	if err != nil || dir == "" {
		return theme, err
	}
	overrides := os.DirFS(dir)
	_, layoutsErr := fs.Stat(overrides, "layouts")
	if _, assetsErr := fs.Stat(overrides, "assets"); layoutsErr != nil && assetsErr != nil {
		return nil, fmt.Errorf("the theme %s has neither a layouts nor an assets folder", dir)
	}
	return afero.NewIOFS(afero.NewCopyOnWriteFs(afero.FromIOFS{FS: theme}, afero.FromIOFS{FS: overrides})), nil
}
