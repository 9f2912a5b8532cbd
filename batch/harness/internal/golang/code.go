package golang

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/outline"
)

// ReadCode implements adapter.CodeReader, also for the files of other platforms.
func (p *project) ReadCode(context.Context) (map[string][]adapter.CodeLine, error) {
	code := map[string][]adapter.CodeLine{}
	for _, m := range p.modules {
		for _, dir := range m.goFolders {
			entries, err := fs.ReadDir(p.repository, dir)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if file := path.Join(dir, entry.Name()); path.Ext(file) == ".go" && !p.IsTest(file) {
					content, _ := fs.ReadFile(p.repository, file) // the compiler reports one that cannot be read
					code[file] = outline.Lines(file, content)
				}
			}
		}
	}
	return code, nil
}

// IsTest implements adapter.CodeReader.
func (*project) IsTest(file string) bool { return strings.HasSuffix(file, "_test.go") }
