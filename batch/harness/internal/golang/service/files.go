package service

import (
	"go/ast"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// Every test copies them.
const mostFiles, mostFileBytes = 300, 8 << 20

// files are those at the top of the module, or below, that the program's texts name: its configuration, templates and the like.
func (r *reader) files() (found []string) {
	top, _ := fs.Sub(r.Repository, r.Main.Module.Dir) // it is a module's folder
	var named []string
	r.each(func(pkg *source.Package, node ast.Node) {
		if literal, is := node.(*ast.BasicLit); is {
			text, _, _ := strings.Cut(strings.TrimPrefix(r.text(pkg, literal), "file://"), "*")
			if text = path.Clean(text); fs.ValidPath(text) && text != "." && len(text) < 100 {
				named = append(named, text)
			}
		}
	})
	if slices.ContainsFunc(r.Imports, func(imported string) bool { return strings.Contains(imported, "dotenv") }) {
		named = append(named, ".env")
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(named))) {
		// A library of configuration adds the ending by itself.
		for _, ending := range []string{"", ".env", ".yaml", ".yml", ".toml", ".json"} {
			within := slices.ContainsFunc(found, func(outer string) bool { return strings.HasPrefix(name+ending+"/", outer+"/") })
			if !within && isData(top, name+ending) {
				found = append(found, name+ending)
			}
		}
	}
	return found
}

// isData is true of a small file or folder without Go code.
func isData(top fs.FS, name string) bool {
	files, bytes := 0, int64(0)
	err := fs.WalkDir(top, name, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if files, bytes = files+1, bytes+info.Size(); files > mostFiles || bytes > mostFileBytes || path.Ext(file) == ".go" {
			return fs.ErrInvalid
		}
		return nil
	})
	return err == nil && files > 0
}
