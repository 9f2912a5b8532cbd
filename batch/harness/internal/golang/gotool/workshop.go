package gotool

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/sandbox"
)

// Paths inside the sandbox. They are the same on every machine, so they can appear in records.
const (
	sourceInside   = "/src"
	modulesInside  = "/modules"
	cacheInside    = "/cache"
	overlaysInside = "/overlays"
	binInside      = "/built"
)

var buildLimits = sandbox.Limits{Time: 20 * time.Minute, MemoryBytes: 6 << 30, Processes: 1024, OutputBytes: 64 << 20,
	FileBytes: 2 << 30}

// Nothing here reads it, and it takes a fifth of the compiler's time.
const noDebugData = "-dwarf=false"

// CompilerFlag gives the packages that match a pattern one flag beside the usual ones.
func CompilerFlag(pattern, flag string) string {
	return "-gcflags=" + pattern + "=" + noDebugData + " " + flag
}

// A Workshop builds and runs one repository's code, sealed. It is safe for concurrent use.
//
// Only the toolchain ever sees the build cache: builds run none of the
// repository's code, and runs do not mount the cache.
type Workshop struct {
	Toolchain Toolchain
	workspace adapter.Workspace

	preparing sync.Mutex
	spawn     string // the host folder of the spawn program, once the caches are ready

	compiling  chan struct{} // holds a place for each go command under way
	compilingC sync.Mutex    // two commands would each compile the same C library
	views      views
}

// A Module is one go.mod of the repository.
type Module struct {
	Path, Dir  string
	GoVersion  string   // its language version, such as go1.16
	WorkFile   string   // the go.work that uses it, if any
	Cgo        bool     // its builds use the host's C compiler
	Experiment string   // its GOEXPERIMENT
	Packages   []string // patterns for those of interest, if not all
}

// NewWorkshop prepares to work on a workspace.
func NewWorkshop(toolchain Toolchain, workspace adapter.Workspace) (*Workshop, error) {
	w := &Workshop{Toolchain: toolchain, workspace: workspace, compiling: make(chan struct{}, workers())}
	return w, errors.Join(os.MkdirAll(w.moduleView(), 0o755), os.MkdirAll(w.overlays(), 0o755))
}

// Source is the repository's folder on the host.
func (w *Workshop) Source() string { return w.workspace.Source }

// Facts are the settings that every build depends on.
func (w *Workshop) Facts() []string {
	return []string{w.Toolchain.String(), "tags " + strings.Join(w.workspace.Tags, ",")}
}

// SourceDir returns where a folder of the repository lies inside the sandbox.
func SourceDir(dir string) string { return path.Join(sourceInside, dir) }

func (w *Workshop) moduleEnv(m Module, source string) []string {
	work := "off"
	if m.WorkFile != "" {
		work = path.Join(source, m.WorkFile)
	}
	cgo, tags := "0", w.workspace.Tags
	if m.Cgo {
		cgo, tags = "1", slices.Concat(tags, staticTags)
	}
	return []string{
		"GOWORK=" + work, "GO111MODULE=on", "GOTOOLCHAIN=local", "CGO_ENABLED=" + cgo, "GOEXPERIMENT=" + m.Experiment,
		// The standard library comes from the warm cache, which has the default flags.
		"GOFLAGS=-modcacherw -buildvcs=false -gcflags=all=" + noDebugData + " -gcflags=std= -tags=" +
			strings.Join(tags, ","),
	}
}

func workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// NewScratch returns a host folder for a sandbox to write in. It goes with the workspace.
func (w *Workshop) NewScratch() (string, error) { return folder.New(w.workspace.Scratch) }

// Go runs a go command sealed, in a module, and returns its stdout.
func (w *Workshop) Go(ctx context.Context, m Module, scratch string, args ...string) ([]byte, error) {
	if err := w.prepareCaches(ctx); err != nil {
		return nil, err
	}
	if m.Cgo {
		w.compilingC.Lock()
		defer w.compilingC.Unlock()
	}
	select {
	case w.compiling <- struct{}{}:
		defer func() { <-w.compiling }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	spec := sandbox.Spec{
		Command: args, Dir: SourceDir(m.Dir), Env: w.moduleEnv(m, sourceInside), Scratch: scratch,
		Mounts: []sandbox.Mount{
			{Host: w.workspace.Source, Inside: sourceInside},
			{Host: w.moduleView(), Inside: modulesInside},
			{Host: w.overlays(), Inside: overlaysInside},
			{Host: w.buildCache(), Inside: cacheInside, Writable: true},
		},
	}
	if m.Cgo {
		addCompiler(&spec)
	}
	return w.sealedGo(ctx, spec)
}

// With no HOME, the go command also keeps no telemetry.
func sealedEnv() []string {
	return []string{
		"GOROOT=" + rootInside, "GOCACHE=" + cacheInside, "GOMODCACHE=" + modulesInside, "GOPROXY=off", "GOENV=off",
		"GOPATH=" + sandbox.ScratchDir + "/gopath", "TMPDIR=" + sandbox.ScratchDir, "GOMAXPROCS=" + strconv.Itoa(workers()),
	}
}

func (w *Workshop) sealedGo(ctx context.Context, spec sandbox.Spec) ([]byte, error) {
	spec.Command = append([]string{rootInside + "/bin/go"}, spec.Command...)
	spec.Mounts = append(spec.Mounts, w.Toolchain.mounts()...)
	spec.Limits = buildLimits
	spec.Env = append(spec.Env, sealedEnv()...)
	result, err := w.workspace.Sandbox.Run(ctx, spec)
	switch {
	case err != nil:
		return nil, err
	case result.ExitCode != 0 && result.Exceeded != "":
		return nil, &adapter.BuildError{Output: "the build reached the sandbox's limit on " + string(result.Exceeded)}
	case result.ExitCode != 0:
		said := append(result.Stderr, result.Stdout...)
		return nil, &adapter.BuildError{Output: Diagnostics(said), Whole: said}
	}
	return result.Stdout, nil
}

// WriteJSON writes a file for a sandboxed program to read.
func WriteJSON(file string, content any) error {
	data, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o644)
}
