package gotool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
)

// ListFields selects the fields of ListedPackage from `go list`.
const ListFields = "-json=ImportPath,Name,Dir,Export,Standard,DepOnly,ForTest,Module,ImportMap,Deps,Error,DepsErrors," +
	"GoFiles,IgnoredGoFiles,InvalidGoFiles,TestGoFiles,XTestGoFiles,EmbedFiles,CgoFiles,SFiles,SysoFiles"

// A ListedPackage is an entry of `go list`.
type ListedPackage struct {
	ImportPath, Name, Dir, Export string
	Standard, DepOnly             bool
	ForTest                       string // the package for whose tests this variant is compiled
	Module                        *ListedModule
	GoFiles, InvalidGoFiles       []string
	IgnoredGoFiles                []string // those for other platforms or build tags, or with cgo
	TestGoFiles, XTestGoFiles     []string
	EmbedFiles                    []string
	CgoFiles, SFiles, SysoFiles   []string
	ImportMap                     map[string]string // where an import leads to a vendored package
	Deps                          []string
	Error                         *ListError
	DepsErrors                    []ListError
}

// Resolve returns the package that an import in its files leads to.
func (p ListedPackage) Resolve(importPath string) string {
	return cmp.Or(p.ImportMap[importPath], importPath)
}

// A ListError is why a package does not load or compile.
type ListError struct{ Pos, Err string }

func (e ListError) String() string {
	if e.Pos != "" {
		return Diagnostics([]byte(e.Pos + ": " + e.Err))
	}
	return Diagnostics([]byte(e.Err))
}

// A ListedModule is an entry of `go list -m`.
type ListedModule struct {
	Path, Version, Dir string
	GoVersion          string
	Main, Indirect     bool
	Replace            *ListedModule
}

// Decode reads the stream of JSON objects that `go list` prints.
func Decode[T any](output []byte) ([]T, error) {
	var entries []T
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var entry T
		if err := decoder.Decode(&entry); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
