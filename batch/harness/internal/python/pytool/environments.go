package pytool

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	buildTime = 10 * time.Minute
	// Each package without a wheel costs a build and another resolution.
	mostSourceBuilds = 12
)

// Wanted is what an environment must hold.
type Wanted struct {
	Production  []string `json:"production"`
	Development []string `json:"development"`
	Tools       []string `json:"tools"` // only fleetproof needs them
	Constraints []string `json:"constraints"`
	Own         []string `json:"own"`    // names that the repository has, and that no index is asked for
	Alone       bool     `json:"alone"`  // what they require is left out, since a lock has already chosen it
	Python      string   `json:"python"` // the version to resolve for, if not the interpreter's
}

// A Package is one of an environment. Its depth is zero if only fleetproof needs it.
type Package struct {
	Name, Version, Digest string
	Depth                 int
	Production            bool
	Requires              []string
}

// A NoWheelError is about a package that has neither a wheel for the interpreter nor a source that builds.
type NoWheelError struct{ *adapter.BuildError }

func (e NoWheelError) Unwrap() error { return e.BuildError }

type pipRequest struct {
	Wanted
	Wheels []string `json:"wheels"`
	Cache  string   `json:"cache"`
	Target string   `json:"target"`
}

type pipResponse struct {
	Error, Missing string
	Passing        bool // of Error
	Packages       []Package
	Versions       []string
	Pyproject      string
}

func (w *Workshop) cache(parts ...string) string {
	return filepath.Join(w.workspace.Cache, "python", w.Interpreter.Version, filepath.Join(parts...))
}

// wheels holds what was built sealed for this repository alone, since its build ran a stranger's code.
func (w *Workshop) wheels() string { return w.cache("repositories", w.workspace.CacheKey) }

func (w *Workshop) pip(ctx context.Context, command string, wanted Wanted, target string) (pipResponse, error) {
	var response pipResponse
	request := pipRequest{wanted, []string{w.wheels()}, filepath.Join(w.workspace.Cache, "python", "downloads"), target}
	if err := cache.Mend(ctx, w.wheels(), w.mendWheels); err != nil {
		return response, err
	}
	if command == "resolve" && w.recall(request, &response) {
		return response, nil
	}
	switch err := w.Host(ctx, command, request, &response); {
	case err == nil && response.Error == "":
		if command == "resolve" {
			w.remember(request, response)
		}
		return response, nil
	case fault.RanOutOfRoom(response.Error, w.wheels()), fault.RanOutOfRoom(response.Error, w.workspace.Scratch):
		return response, fault.NoRoom(w.workspace.Cache)
	case err != nil:
		return response, err
	case response.Passing:
		return response, adapter.FailedDownload(fault.Passing(errors.New(response.Error)))
	}
	return response, &adapter.BuildError{Output: response.Error}
}

// mendWheels removes those that do not unpack, so that they are built again.
func (w *Workshop) mendWheels() error {
	wheels, _ := os.ReadDir(w.wheels()) // there may be none yet
	for _, wheel := range wheels {
		if file := filepath.Join(w.wheels(), wheel.Name()); filepath.Ext(file) == ".whl" && unpack(file) != nil {
			os.Remove(file)
		}
	}
	return os.MkdirAll(w.wheels(), 0o755)
}

// unpack reads every file of an archive, which checks its sum.
func unpack(file string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, member := range archive.File {
		content, err := member.Open()
		if err == nil {
			_, err = io.Copy(io.Discard, content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Resolve chooses versions. A package that has no wheel is built, sealed, from its source distribution.
func (w *Workshop) Resolve(ctx context.Context, wanted Wanted) ([]Package, error) {
	var built []string
	for {
		response, err := w.pip(ctx, "resolve", wanted, "")
		if response.Missing == "" || slices.Contains(built, response.Missing) || len(built) == mostSourceBuilds {
			return response.Packages, err
		}
		built = append(built, response.Missing)
		if buildErr := w.buildFromSource(ctx, response.Missing, wanted.Constraints); buildErr != nil {
			if reason, _ := adapter.Fault(buildErr); reason != "" && !fault.IsPassing(buildErr) && !strings.Contains(reason, "No matching distribution") {
				return nil, NoWheelError{&adapter.BuildError{Output: fmt.Sprintf("%s has no wheel for Python %s, and its source does not build: %s", response.Missing, w.Interpreter.Version, reason)}}
			}
			return nil, buildErr
		}
	}
}

// ResolveWheels chooses versions without building anything. If it fails for want of a wheel, missing names the package.
func (w *Workshop) ResolveWheels(ctx context.Context, wanted Wanted) (_ []Package, missing string, _ error) {
	response, err := w.pip(ctx, "resolve", wanted, "")
	requirement, _ := pep.Parse(response.Missing)
	return response.Packages, requirement.Name, err
}

// Versions lists the releases of a project that the interpreter can use.
func (w *Workshop) Versions(ctx context.Context, name string) ([]string, error) {
	response, err := w.pip(ctx, "versions", Wanted{Production: []string{name}}, "")
	return response.Versions, err
}

// Source downloads a source distribution into dir.
func (w *Workshop) Source(ctx context.Context, dir, requirement string, constraints []string) (archive, pyproject string, _ error) {
	fetched, err := w.pip(ctx, "fetch", Wanted{Production: []string{requirement}, Constraints: constraints}, dir)
	return filepath.Join(dir, "source.tar.gz"), fetched.Pyproject, err
}

func (w *Workshop) buildFromSource(ctx context.Context, requirement string, constraints []string) error {
	w.workspace.Progress("building " + requirement + ", which has no wheel")
	dir, err := w.NewScratch()
	if err != nil {
		return err
	}
	archive, pyproject, err := w.Source(ctx, dir, requirement, constraints)
	if err != nil {
		return err
	}
	backend, err := depfile.BackendOf(pyproject)
	if err != nil {
		return &adapter.BuildError{Output: "its pyproject.toml cannot be read: " + err.Error()}
	}
	name, wheel, err := w.Build(ctx, dir, filepath.Base(archive), ".", backend)
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(w.wheels(), name), wheel, 0o644)
}

// Install returns the folder that holds exactly these packages. Repositories that need the same ones share it.
func (w *Workshop) Install(ctx context.Context, packages []Package) (string, error) {
	var pins []string
	var content string
	for _, p := range packages {
		pins, content = append(pins, p.Name+"=="+p.Version), content+fmt.Sprintln(p.Name, p.Version, p.Digest)
	}
	dir := w.cache("environments", strings.TrimPrefix(runs.Digest([]byte(content)), "sha256:")[:24])
	return dir, cache.Once(ctx, dir, func(staged string) error {
		if len(pins) == 0 {
			return nil
		}
		w.workspace.Progress(fmt.Sprintf("installing %d packages", len(pins)))
		_, err := w.pip(ctx, "install", Wanted{Production: pins}, staged)
		return err
	})
}

// Build makes a wheel, sealed, from a file or folder within a host folder. dir is where the project lies in a folder.
func (w *Workshop) Build(ctx context.Context, host, source, dir string, backend depfile.Backend) (name string, wheel []byte, err error) {
	var wanted Wanted
	for _, text := range backend.Requires {
		if r, ok := pep.Parse(text); ok && r.URL == "" && pep.Linux(w.Interpreter.Version).Holds(r.Marker) {
			wanted.Production = append(wanted.Production, r.String())
		}
	}
	resolved, err := w.pip(ctx, "resolve", wanted, "")
	if err != nil {
		return "", nil, err
	}
	environment, err := w.Install(ctx, resolved.Packages)
	scratch, scratchErr := w.NewScratch()
	if err = errors.Join(err, scratchErr); err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(scratch)
	_, err = w.Sealed(ctx, Command{
		Name: "running.build", Time: buildTime, Scratch: scratch, Compiles: true,
		Mounts: []sandbox.Mount{{Host: host, Inside: SourceInside}, {Host: environment, Inside: PackagesInside}},
		Body: struct {
			depfile.Backend
			Source string `json:"source"`
			Dir    string `json:"dir"`
		}{backend, filepath.Join(SourceInside, source), dir},
	}, &name)
	if err != nil {
		return "", nil, err
	}
	output, err := runs.OpenFolder(scratch)
	if err != nil {
		return "", nil, err
	}
	defer output.Close()
	if wheel, err = output.Read("wheels/" + name); err != nil || filepath.Base(name) != name || filepath.Ext(name) != ".whl" {
		return "", nil, &adapter.BuildError{Output: "its build left no wheel"}
	}
	return name, wheel, nil
}
