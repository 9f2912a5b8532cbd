// Package themes embeds the site's Hugo theme.
package themes

import (
	"embed"
	"io/fs"
)

//go:embed all:fleetproof
var embedded embed.FS

// Default returns the theme, with layouts/ and assets/ at its top.
func Default() fs.FS {
	theme, _ := fs.Sub(embedded, "fleetproof") // the name is valid
	return theme
}
