package pytool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/ccompiler"
	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/sealed"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/limit"
	"github.com/fleetproof/fleetproof/sandbox"
)

// Paths inside the sandbox. They are the same on every machine, so they can appear in records.
const (
	SourceInside   = "/src"
	PackagesInside = "/site"
	ProjectInside  = "/project" // the metadata of the project's own wheel
	ProgramInside  = "/built"
	OriginalInside = "/original" // the source, where tests get a copy of it
	otherInside    = "/elsewhere/checkout"
	ownInside      = "/sealed"
)

// A Workshop runs one project's code, sealed.
type Workshop struct {
	Interpreter Interpreter
	workspace   adapter.Workspace
	own         string // fleetproof's Python
}

// NewWorkshop prepares to work on a workspace.
func NewWorkshop(interpreter Interpreter, workspace adapter.Workspace) (*Workshop, error) {
	w := &Workshop{Interpreter: interpreter, workspace: workspace}
	var err error
	if w.own, err = w.NewScratch(); err != nil {
		return nil, err
	}
	return w, errors.Join(sealed.Write(sealed.Host, w.own+"/host"), sealed.Write(sealed.Inside, w.own+"/inside"), os.Mkdir(w.own+"/empty", 0o755))
}

// Workers is how many processes a sandbox runs at once.
func Workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// NewScratch returns a host folder that goes with the workspace.
func (w *Workshop) NewScratch() (string, error) { return folder.New(w.workspace.Scratch) }

// Host runs a command of fleetproof_host, with the user's network and pip configuration.
func (w *Workshop) Host(ctx context.Context, command string, request, response any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, w.Interpreter.Executable, "-I", w.own+"/host", command)
	if cmd.Dir, err = w.NewScratch(); err != nil {
		return err
	}
	defer os.RemoveAll(cmd.Dir)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr, cmd.Env = bytes.NewReader(body), &stderr, append(cmd.Environ(), "TMPDIR="+cmd.Dir)
	out, err := cmd.Output()
	switch {
	case err == nil:
		return json.Unmarshal(out, response)
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return &adapter.BuildError{Output: LastLines(stderr.Bytes(), 1)}
}

// A Command is one start of fleetproof_sealed.
type Command struct {
	Name      string
	Body      any
	Dir       string   // within the source
	Roots     []string // within the source: where the project's modules lie
	Mounts    []sandbox.Mount
	Time      time.Duration
	HashSeed  int
	Elsewhere driver.Elsewhere
	// InOtherFolder means that it also has the source, its first mount, under another name, and uses that.
	InOtherFolder bool
	Scratch       string // a new one by default, which is removed
	// Environment is set for the repository's own tests. Read then gets the paths that a server's data came from.
	Environment *environment.Environment
	Read        func(paths []string)
	Compiles    bool // it gets the system's C compiler, if there is one, and Python's headers
	OnlyServers bool // and not the environment's variables
}

// Sealed runs a command. If it leaves no response, the error is a *adapter.BuildError.
func (w *Workshop) Sealed(ctx context.Context, c Command, response any) (result sandbox.Result, err error) {
	if c.Scratch == "" {
		if c.Scratch, err = w.NewScratch(); err != nil {
			return result, err
		}
		defer folder.Remove(c.Scratch) //nolint:errcheck // what stays goes with the workspace
	}
	spec, err := w.spec(c)
	if err != nil {
		return result, err
	}
	if !c.OnlyServers {
		spec.Env = append(spec.Env, c.Environment.Variables()...)
	}
	result, reads, err := c.Environment.Run(ctx, w.workspace.Sandbox, w.own, spec) // a workshop has one suite
	if err != nil {
		return result, err
	} else if reads != nil {
		c.Read(reads)
	}
	folder, err := runs.OpenFolder(c.Scratch)
	if err != nil {
		return result, err
	}
	defer folder.Close()
	data, err := folder.Read("response.json")
	if err = cmp.Or(err, limit.JSON(data)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return result, &adapter.BuildError{Output: "Python's answer is " + err.Error()}
	} else if json.Unmarshal(data, response) == nil {
		return result, nil
	}
	if result.Exceeded != "" {
		return result, &adapter.BuildError{Output: "Python reached the sandbox's limit on " + string(result.Exceeded)}
	}
	return result, &adapter.BuildError{Output: fmt.Sprintf("Python ended with code %d: %s", result.ExitCode, LastLines(result.Stderr, 4))}
}

func (w *Workshop) spec(c Command) (sandbox.Spec, error) {
	source := SourceInside
	if c.InOtherFolder {
		source, c.Mounts = otherInside, append(slices.Clip(c.Mounts), sandbox.Mount{Host: c.Mounts[0].Host, Inside: otherInside})
	}
	request := struct {
		Roots []string `json:"roots"`
		Sites []string `json:"sites"`
		Body  any      `json:"body"`
	}{inSource(source, c.Roots), []string{PackagesInside, ProjectInside}, c.Body}
	data, err := json.Marshal(request)
	mounts, env, viewErr := w.Interpreter.view(w.own + "/empty")
	if compiler := ccompiler.Find(); c.Compiles && compiler.Program != "" {
		system := append(compiler.Mounts(), folder.Existing("/bin")...) // programs such as pg_config are scripts
		mounts = slices.Concat(system, w.Interpreter.headers(), slices.DeleteFunc(mounts, func(m sandbox.Mount) bool {
			return slices.ContainsFunc(system, func(outer sandbox.Mount) bool { return strings.HasPrefix(m.Inside+"/", outer.Inside+"/") })
		}))
		env = append(env, compiler.Variables()...)
	}
	env = append(env, machines[c.Elsewhere]...)
	return sandbox.Spec{
		Command: []string{w.Interpreter.program(), "-S", "-B", ownInside, c.Name}, Dir: path.Join(source, c.Dir), Scratch: c.Scratch,
		Mounts: slices.Concat(mounts, c.Mounts, []sandbox.Mount{{Host: w.own + "/inside", Inside: ownInside}}),
		// Pinned, so that results do not depend on the machine. An exported commit has no tags to take a version from.
		Env: append(env, "PYTHONUTF8=1", fmt.Sprint("PYTHONHASHSEED=", c.HashSeed), "TMPDIR="+sandbox.ScratchDir,
			"OPENBLAS_NUM_THREADS=1", "SOURCE_DATE_EPOCH=1700000000", "SETUPTOOLS_SCM_PRETEND_VERSION=0.0.0", "PDM_BUILD_SCM_VERSION=0.0.0", "PBR_VERSION=0.0.0"),
		Limits: sandbox.Limits{Time: c.Time, MemoryBytes: int64(Workers()+2) << 30, Processes: 1024, OutputBytes: 16 << 20, FileBytes: 256 << 20},
	}, errors.Join(err, viewErr, os.WriteFile(filepath.Join(c.Scratch, "request.json"), data, 0o644))
}

const otherHome = "HOME=" + sandbox.ScratchDir + "/elsewhere"

// machines have the variables that differ elsewhere. elsewhere.py does the rest.
var machines = map[driver.Elsewhere][]string{
	"":          {"TZ=UTC", "LC_ALL=C", "HOME=" + sandbox.ScratchDir},
	driver.East: {"TZ=CHAST-12:45", "LC_ALL=C.UTF-8", "LANG=ja_JP.UTF-8", "LANGUAGE=ja", "USER=east", otherHome, "FLEETPROOF_ELSEWHERE=east"},
	driver.West: {"TZ=WEST+12", "LC_ALL=C.UTF-8", "LANG=de_DE.UTF-8", "LANGUAGE=de", "USER=west", otherHome, "FLEETPROOF_ELSEWHERE=west"},
}

// Shell lets a setup command run Python, with the packages in a host folder and the modules in roots.
func (w *Workshop) Shell(packages string, roots []string) (environment.Shell, error) {
	mounts, env, err := w.Interpreter.view(w.own + "/empty")
	programs := path.Dir(w.Interpreter.program())
	return environment.Shell{
		Mounts: append(mounts, sandbox.Mount{Host: w.Interpreter.Real, Inside: programs + "/python"},
			sandbox.Mount{Host: packages, Inside: PackagesInside}),
		Path: []string{programs},
		Env:  append(env, "PYTHONDONTWRITEBYTECODE=1", "PYTHONPATH="+strings.Join(append(inSource(SourceInside, roots), PackagesInside), ":")),
	}, err
}

// inSource gives folders of the repository as a sandbox sees them.
func inSource(source string, dirs []string) []string {
	inside := []string{}
	for _, dir := range dirs {
		inside = append(inside, path.Join(source, dir))
	}
	return inside
}

// LastLines returns the end of some output, where Python says what went wrong.
func LastLines(output []byte, n int) string {
	lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(string(output), "?")), "\n")
	lines = lines[max(0, len(lines)-n):]
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line[:min(len(line), 500)])
	}
	return strings.Join(lines, "\n")
}
