package gotool

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// ListFields selects the fields of ListedPackage from `go list`.
const ListFields = "-json=ImportPath,Dir,Export,Standard,DepOnly,Module,GoFiles,CgoFiles,Deps,Error,DepsErrors"

// A ListedPackage is an entry of `go list`.
type ListedPackage struct {
	ImportPath, Dir, Export string
	Standard, DepOnly       bool
	Module                  *ListedModule
	GoFiles, CgoFiles       []string
	Deps                    []string
	Error                   *ListError
	DepsErrors              []ListError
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
