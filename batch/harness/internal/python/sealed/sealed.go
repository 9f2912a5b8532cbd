// Package sealed embeds fleetproof's Python. It imports only the standard library, with pytest
// inside the sandbox and pip on the host, and keeps to Python 3.10.
package sealed

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

//go:embed fleetproof_host/*.py fleetproof_helper/*.py fleetproof_sealed/*.py fleetproof_sealed/*/*.py
var sources embed.FS

// The embedded packages.
const (
	Host   = "fleetproof_host"
	Inside = "fleetproof_sealed"
)

// Write lays a package into dir, which Python can then run as a program.
func Write(name, dir string) error {
	files, err := fs.Sub(sources, name)
	if name == Inside { // it takes some parts of the helper
		helper, _ := fs.Sub(sources, helperPackage) // the name is valid
		err = errors.Join(err, os.CopyFS(filepath.Join(dir, helperPackage), helper))
	}
	return errors.Join(err, os.CopyFS(filepath.Join(dir, name), files),
		os.WriteFile(filepath.Join(dir, "__main__.py"), []byte("import "+name+".__main__\n"), 0o644))
}

// Plain returns the source of the function through which tests see objects.
func Plain() string {
	source, _ := sources.ReadFile(Inside + "/running/plain.py") // it is embedded
	return string(source[strings.Index(string(source), "def plain"):])
}
