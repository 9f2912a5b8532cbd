// Package manifest reads go.mod and go.work files without the go command.
package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
)

// The language version that the go command assumes when go.mod names none.
const assumedVersion = "go1.16"

// A Mod is a go.mod, as far as it can be read.
type Mod struct {
	File, Path string
	GoVersion  string
	Work       *Work // nil if it stands alone
	// Problem is why the go command must not be run on it. Its requirements are then not all known.
	Problem error

	repository fs.FS
	parsed     *modfile.File
}

// Read reads a go.mod, and the go.work that uses it.
func Read(repository fs.FS, file string) *Mod {
	m := readAlone(repository, file)
	m.Work = workspaceOf(m)
	return m
}

func readAlone(repository fs.FS, file string) *Mod {
	m := &Mod{File: file, Path: file, GoVersion: assumedVersion, repository: repository, parsed: &modfile.File{}}
	content, err := fs.ReadFile(repository, file)
	if err != nil {
		m.Problem = err
		return m
	}
	m.Path = cmp.Or(modfile.ModulePath(content), file)
	if parsed, err := modfile.Parse(file, content, nil); err == nil {
		m.parsed, m.Problem = parsed, checkReplacements(file, parsed.Replace)
	} else {
		m.parsed, m.Problem = salvage(file, content), err
	}
	if m.parsed.Go != nil {
		m.GoVersion = "go" + m.parsed.Go.Version
	}
	return m
}

// salvage passes over the lines that do not parse, so that the others are still looked up.
func salvage(file string, content []byte) *modfile.File {
	_, err := modfile.Parse(file, content, nil)
	faults, _ := errors.AsType[modfile.ErrorList](err)
	lines := bytes.SplitAfter(content, []byte("\n"))
	for _, fault := range faults {
		if line := fault.Pos.Line; line > 0 && line <= len(lines) {
			lines[line-1] = nil
		}
	}
	if parsed, err := modfile.Parse(file, bytes.Join(lines, nil), nil); err == nil {
		return parsed
	}
	if parsed, err := modfile.ParseLax(file, content, nil); err == nil {
		return parsed
	}
	return &modfile.File{}
}

// Fence reports whether the file declares nothing, and only keeps its folder out of the module around it.
func (m *Mod) Fence() bool {
	return m.Problem == nil && m.parsed.Module == nil && len(m.parsed.Require) == 0
}

// Wish returns what decides the toolchain.
func (m *Mod) Wish() gotool.Wish {
	if m.Work != nil {
		return wish(m.Work.File, m.Work.parsed.Go, m.Work.parsed.Toolchain)
	}
	return wish(m.File, m.parsed.Go, m.parsed.Toolchain)
}

func wish(file string, language *modfile.Go, toolchain *modfile.Toolchain) gotool.Wish {
	w := gotool.Wish{File: file, Go: assumedVersion, Toolchain: cmp.Or(toolchain, &modfile.Toolchain{}).Name}
	if language != nil {
		w.Go = "go" + language.Version
	}
	return w
}

// checkReplacements refuses a folder outside the repository, which the go command would read from this machine.
func checkReplacements(file string, replacements []*modfile.Replace) error {
	for _, replacement := range replacements {
		if target := replacement.New.Path; modfile.IsDirectoryPath(target) && !staysInside(file, target) {
			return fmt.Errorf("%s replaces %s by a folder outside the repository", file, replacement.Old.Path)
		}
	}
	return nil
}

func staysInside(file, target string) bool {
	return !path.IsAbs(target) && filepath.IsLocal(path.Join(path.Dir(file), target))
}

// beside returns the go.mod of a folder that file names.
func beside(file, dir string) string { return path.Join(path.Dir(file), dir, "go.mod") }

// Settings are the lines of go.mod and go.work that change how the same source is compiled or runs.
func (m *Mod) Settings() []string {
	settings, debug := []string{"module " + m.Path, "language " + m.GoVersion}, m.parsed.Godebug
	if m.Work != nil {
		if debug = m.Work.parsed.Godebug; m.Work.parsed.Go != nil {
			settings = append(settings, "workspace "+m.Work.parsed.Go.Version)
		}
	}
	for _, line := range debug {
		settings = append(settings, "godebug "+line.Key+"="+line.Value)
	}
	return settings
}
