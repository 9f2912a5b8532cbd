package gotool

import (
	"go/build"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/ccompiler"
	"github.com/fleetproof/fleetproof/sandbox"
)

// With these, the standard library needs nothing of the C library that a static binary lacks.
var staticTags = []string{"netgo", "osusergo"}

func addCompiler(spec *sandbox.Spec) {
	c := ccompiler.Find()
	// The default, -O2 -g, takes several times as long for a large library such as SQLite.
	spec.Env = append(append(spec.Env, c.Variables()...), "CGO_CFLAGS=-O1")
	spec.Mounts = append(spec.Mounts, c.Mounts()...)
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
