package manifest

import (
	"fmt"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/mod/modfile"
)

// A Work is a go.work whose modules are all in the repository.
type Work struct {
	File    string
	Members []*Mod
	parsed  *modfile.WorkFile
}

// ReadWork gives an error for a workspace that cannot be used as it is. Its modules then stand alone.
func ReadWork(repository fs.FS, file string) (*Work, error) {
	content, err := fs.ReadFile(repository, file)
	if err != nil {
		return nil, err
	}
	w := &Work{File: file}
	if w.parsed, err = modfile.ParseWork(file, content, nil); err != nil {
		return nil, err
	}
	for _, use := range w.parsed.Use {
		if !staysInside(file, use.Path) {
			return nil, fmt.Errorf("%s uses a module outside the repository, so each of its modules was read alone", file)
		}
		member := readAlone(repository, beside(file, use.Path))
		if member.Problem != nil {
			return nil, fmt.Errorf("%s cannot be used, so each of its modules was read alone: %w", file, member.Problem)
		}
		w.Members = append(w.Members, member)
	}
	return w, checkReplacements(file, w.parsed.Replace)
}

// workspaceOf looks, as the go command does, only at the nearest go.work above a module.
func workspaceOf(m *Mod) *Work {
	for dir := path.Dir(m.File); ; dir = path.Dir(dir) {
		file := path.Join(dir, "go.work")
		if _, err := fs.Stat(m.repository, file); err == nil {
			if w, err := ReadWork(m.repository, file); err == nil && slices.ContainsFunc(w.Members, func(member *Mod) bool {
				return member.File == m.File
			}) {
				return w
			}
			return nil
		}
		if dir == "." {
			return nil
		}
	}
}
