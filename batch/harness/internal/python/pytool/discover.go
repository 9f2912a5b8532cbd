package pytool

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
)

const oldest = "3.10"

// aboutItself fails for an interpreter that cannot serve: one that is old, has no pip, or cannot load CPython's usual wheels.
const aboutItself = `
import importlib.util, json, os, sys
assert sys.version_info >= (3, 10) and sys.implementation.name == "cpython" and "t" not in sys.abiflags and importlib.util.find_spec("pip")
for name in "ctypes", "ssl", "zlib", "sqlite3":
    try: importlib.import_module(name)
    except ImportError: pass
mapped = {os.path.dirname(line.split(None, 5)[5]) for line in open("/proc/self/maps") if ".so" in line}
print(json.dumps(dict(executable=sys.executable, real=os.path.realpath(sys._base_executable), version="%d.%d.%d" % sys.version_info[:3],
    prefix=os.path.realpath(sys.base_prefix), stdlib=os.path.realpath(os.path.dirname(os.__file__)), libraries=sorted(mapped))))`

// Interpreters are those that can serve, one of each version: the PATH's python3, the listed ones, and then the newest first.
type Interpreters []Interpreter

var programName = regexp.MustCompile(`^python(3(\.\d+)?)?$`)

// Discover looks among the listed toolchains, on the PATH, and where pyenv and uv install.
func Discover(ctx context.Context, listed []string) Interpreters {
	var first, others []string
	if usual, err := exec.LookPath("python3"); err == nil {
		first = append(first, usual)
	}
	for _, toolchain := range listed {
		if first = append(first, programsIn(filepath.Join(toolchain, "bin"))...); strings.HasPrefix(filepath.Base(toolchain), "python") {
			first = append(first, toolchain)
		}
	}
	home, _ := os.UserHomeDir() // an account may have none
	pyenv := cmp.Or(os.Getenv("PYENV_ROOT"), filepath.Join("/", home, ".pyenv"))
	uv := cmp.Or(os.Getenv("UV_PYTHON_INSTALL_DIR"), filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join("/", home, ".local", "share")), "uv", "python"))
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) && dir != filepath.Join(pyenv, "shims") { // which are slow ways to the versions below
			others = append(others, programsIn(dir)...)
		}
	}
	for _, root := range []string{filepath.Join(pyenv, "versions"), uv} {
		entries, _ := os.ReadDir(root) // the tool may not be installed
		for _, entry := range entries {
			others = append(others, filepath.Join(root, entry.Name(), "bin", "python3"))
		}
	}
	all := Interpreters{}.with(ctx, first)
	preferred := len(all)
	all = all.with(ctx, others)
	slices.SortFunc(all[preferred:], func(a, b Interpreter) int { return pep.Compare(b.Version, a.Version) })
	return all
}

func programsIn(dir string) (programs []string) {
	entries, _ := os.ReadDir(dir) // a PATH often names folders that are not there
	for _, entry := range entries {
		if programName.MatchString(entry.Name()) {
			programs = append(programs, filepath.Join(dir, entry.Name()))
		}
	}
	return programs
}

func (all Interpreters) with(ctx context.Context, programs []string) Interpreters {
	for _, program := range programs {
		if i, ok := examine(ctx, program); ok && !slices.ContainsFunc(all, func(known Interpreter) bool { return known.Version == i.Version }) {
			all = append(all, i)
		}
	}
	return all
}

// examined spares each repository of a batch the start of every interpreter.
var examined sync.Map

func examine(ctx context.Context, program string) (i Interpreter, ok bool) {
	info, err := os.Stat(program)
	if err != nil || info.IsDir() {
		return i, false
	}
	key := fmt.Sprint(program, info.Size(), info.ModTime())
	if known, found := examined.Load(key); found {
		return known.(Interpreter), true
	}
	cmd := exec.CommandContext(ctx, program, "-I", "-c", aboutItself)
	cmd.Dir = "/" // outside any project, whose .python-version could switch versions
	if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &i) != nil {
		return i, false
	}
	// A shim may run another version tomorrow.
	if binary, err := os.Stat(i.Real); err == nil && os.SameFile(info, binary) {
		examined.Store(key, i)
	}
	return i, true
}

// String lists the versions, oldest first.
func (all Interpreters) String() string {
	var versions []string
	for _, i := range all {
		versions = append(versions, i.Version)
	}
	return strings.Join(slices.SortedFunc(slices.Values(versions), pep.Compare), ", ")
}

func minorOf(version string) string {
	parts := strings.SplitN(version, ".", 3)
	return strings.Join(parts[:min(2, len(parts))], ".")
}

// Fitting returns those that the specifiers allow, the nearest to a preferred version first. The error says what to install.
func (all Interpreters) Fitting(required []string, preferred string) (Interpreters, error) {
	fitting := slices.DeleteFunc(slices.Clone(all), func(i Interpreter) bool { return !pep.AllAllow(required, i.Version) })
	distance := func(i Interpreter) int {
		return slices.Index([]bool{i.Version == preferred, minorOf(i.Version) == minorOf(preferred), true}, true)
	}
	if slices.SortStableFunc(fitting, func(a, b Interpreter) int { return distance(a) - distance(b) }); len(fitting) > 0 {
		return fitting, nil
	}
	const where = " with pip, on the PATH, by pyenv or uv, or among the fleet file's toolchains"
	wanted, have := strings.Join(required, " and "), "this machine has "+cmp.Or(all.String(), "none that can be used")
	switch target := Target(append(slices.Clone(required), ">="+oldest), preferred); {
	case len(required) == 0:
		return nil, &adapter.BuildError{Output: "no Python was found; install Python " + oldest + " or later" + where}
	case target == "":
		return nil, &adapter.BuildError{Output: "it requires Python " + wanted + ", and fleetproof runs only on " + oldest + " or later"}
	default:
		return nil, &adapter.BuildError{Output: "it requires Python " + wanted + ", and " + have + "; install Python " + minorOf(target) + where}
	}
}

// Target is a version that the specifiers allow: the preferred one, or else the nearest to the oldest that is supported. It may be empty.
func Target(required []string, preferred string) string {
	if preferred != "" && pep.AllAllow(required, preferred) {
		return preferred
	}
	var target string
	for _, target = range pep.Pythons(required...) {
		if pep.Compare(target, oldest) >= 0 {
			break
		}
	}
	return target
}

// Precedes reports whether it is of an earlier minor version, and so takes other wheels.
func (i Interpreter) Precedes(other Interpreter) bool {
	return pep.Compare(minorOf(i.Version), minorOf(other.Version)) < 0
}
