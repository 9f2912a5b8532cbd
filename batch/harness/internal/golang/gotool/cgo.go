package gotool

import (
	"context"
	"go/build"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/sandbox"
)

// With these, the standard library needs nothing of the C library that a static binary lacks.
var staticTags = []string{"netgo", "osusergo"}

// systemFolders hold a distribution's compiler, with its headers and libraries.
var systemFolders = []string{"/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64", "/usr/libexec", "/lib", "/lib64"}

// A CCompiler is the system's, if Program is set.
type CCompiler struct{ Program, Version string }

// FindCCompiler looks only in /usr/bin, since builds are shown no other place.
var FindCCompiler = sync.OnceValue(func() CCompiler {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for _, name := range []string{"/usr/bin/gcc", "/usr/bin/clang"} {
		said, err := exec.CommandContext(ctx, name, "--version").Output()
		if program, linkErr := filepath.EvalSymlinks(name); err == nil && linkErr == nil {
			version, _, _ := strings.Cut(string(said), "\n")
			return CCompiler{program, version}
		}
	}
	return CCompiler{}
})

func (c CCompiler) addTo(spec *sandbox.Spec) {
	// The default, -O2 -g, takes several times as long for a large library such as SQLite.
	spec.Env = append(spec.Env, "CC="+c.Program, "PATH=/usr/bin", "CGO_CFLAGS=-O1")
	spec.Mounts = append(spec.Mounts, folder.Existing(systemFolders...)...)
}

// LeftOutCgo reports whether a package that was listed on the host has a file that only cgo would let in.
func (w *Workshop) LeftOutCgo(p ListedPackage) bool {
	platform := build.Default
	platform.GOOS, platform.GOARCH, platform.BuildTags = "linux", w.Toolchain.Arch, w.workspace.Tags
	platform.CgoEnabled = true
	return !p.Standard && slices.ContainsFunc(p.IgnoredGoFiles, func(name string) bool {
		matches, _ := platform.MatchFile(p.Dir, name) // the go command reports a file that cannot be read
		return matches
	})
}
