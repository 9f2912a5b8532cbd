// Package ccompiler lets a sealed build use the system's C compiler.
package ccompiler

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/sandbox"
)

// systemFolders hold a distribution's compiler, with its headers and libraries.
var systemFolders = []string{"/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64", "/usr/libexec", "/lib", "/lib64"}

// A Compiler is the system's, if Program is set.
type Compiler struct{ Program, Version string }

// Find looks only in /usr/bin, since builds are shown no other place.
var Find = sync.OnceValue(func() Compiler {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for _, name := range []string{"/usr/bin/gcc", "/usr/bin/clang"} {
		said, err := exec.CommandContext(ctx, name, "--version").Output()
		if program, linkErr := filepath.EvalSymlinks(name); err == nil && linkErr == nil {
			version, _, _ := strings.Cut(string(said), "\n")
			return Compiler{program, version}
		}
	}
	return Compiler{}
})

// Variables name it to a build.
func (c Compiler) Variables() []string { return []string{"CC=" + c.Program, "PATH=/usr/bin"} }

// Mounts show it to a build.
func (Compiler) Mounts() []sandbox.Mount { return folder.Existing(systemFolders...) }
