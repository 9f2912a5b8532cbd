// Package sealed embeds the Go programs that run inside the sandbox. They are
// compiled there by the user's toolchain, so they keep to Go 1.21, and import only
// the standard library, or gRPC for a program that has it.
package sealed

import (
	"bytes"
	"embed"
	"io/fs"
	"path"
	"strings"
)

//go:embed hooks/*.go driver/*.go plan/*.go record/*.go spawn/*.go
//go:embed service/start.go service/send.go service/database.go service/grpc.go service/play*.go
var sources embed.FS

const ownPath = "github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"

// Folder is where the packages are laid into a module under test.
const Folder = "fleetproofsealed"

// The embedded packages.
const (
	Hooks  = "hooks"
	Driver = "driver"
	Plan   = "plan"
	Record = "record"
	Spawn  = "spawn"
	// Service is not laid in as a package. Its files become tests of the repository's own.
	Service = "service"
)

// ImportPath returns a package's import path once it is laid into module.
func ImportPath(module, name string) string { return path.Join(module, Folder, name) }

// Files returns a package's source, by path within module.
func Files(module, name string) map[string][]byte {
	files := map[string][]byte{}
	names, _ := fs.Glob(sources, name+"/*.go") // the pattern is valid
	for _, file := range names {
		if !strings.HasSuffix(file, "_test.go") {
			content, _ := sources.ReadFile(file) // Glob has just listed it
			files[path.Join(Folder, file)] = bytes.ReplaceAll(content, []byte(ownPath), []byte(path.Join(module, Folder)))
		}
	}
	return files
}
