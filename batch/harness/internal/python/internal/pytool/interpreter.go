// Package pytool runs Python: on the host to resolve and download, and sealed for everything else.
package pytool

import (
	"context"
	"debug/elf"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	oldestMinor, newestMinor = 10, 16
	prefixInside             = "/toolchain/python"
	zoneInfo                 = "/usr/share/zoneinfo"
)

// An Interpreter is one of the host's Pythons. It is mounted into the sandbox, with the shared libraries that it loads.
type Interpreter struct {
	Executable string // as it was run, so that it finds its pip
	Real       string
	Version    string
	Minor      int
	Prefix     string
	Stdlib     string
	Libraries  []string // folders
}

const aboutItself = `
import importlib, json, os, sys
for name in "ctypes", "ssl", "zlib", "sqlite3":
    try: importlib.import_module(name)
    except ImportError: pass
mapped = {os.path.dirname(line.split(None, 5)[5]) for line in open("/proc/self/maps") if ".so" in line}
print(json.dumps(dict(executable=sys.executable, real=os.path.realpath(sys._base_executable), version="%d.%d.%d" % sys.version_info[:3], minor=sys.version_info[1],
    prefix=os.path.realpath(sys.base_prefix), stdlib=os.path.realpath(os.path.dirname(os.__file__)), libraries=sorted(mapped))))`

func (i Interpreter) String() string { return "python" + i.Version + " linux/" + runtime.GOARCH }

// Names returns the commands that may be an interpreter, the default first.
func Names() []string {
	names := []string{"python3"}
	for minor := newestMinor; minor >= oldestMinor; minor-- {
		names = append(names, fmt.Sprint("python3.", minor))
	}
	return names
}

// Find returns the interpreter that a command on the PATH runs.
func Find(ctx context.Context, name string) (Interpreter, error) {
	cmd := exec.CommandContext(ctx, name, "-I", "-c", aboutItself)
	cmd.Dir = "/" // outside any project, whose .python-version could switch versions
	out, err := cmd.Output()
	var i Interpreter
	if err == nil {
		err = json.Unmarshal(out, &i)
	}
	if err != nil {
		return i, fmt.Errorf("no Python (%w); install Python 3.%d or later with pip, and put %s on the PATH", err, oldestMinor, name)
	}
	if i.Minor < oldestMinor {
		return i, fmt.Errorf("the %s on the PATH is %s; install Python 3.%d or later", name, i.Version, oldestMinor)
	}
	return i, nil
}

// inside moves what lies under the interpreter's prefix, so that no record names where it is installed.
func (i Interpreter) inside(host string) string {
	if within, found := strings.CutPrefix(host, i.Prefix+"/"); found {
		return path.Join(prefixInside, within)
	}
	return host
}

// view returns what a sandbox needs to run it. empty hides the packages that are installed on the host.
func (i Interpreter) view(empty string) (mounts []sandbox.Mount, env []string, err error) {
	var searched []string
	for _, dir := range i.Libraries {
		if !strings.HasPrefix(dir, i.Stdlib+"/") {
			mounts, searched = append(mounts, sandbox.Mount{Host: dir, Inside: i.inside(dir)}), append(searched, i.inside(dir))
		}
	}
	mounts = append(mounts, sandbox.Mount{Host: i.Stdlib, Inside: i.inside(i.Stdlib)}, sandbox.Mount{Host: i.Real, Inside: i.program()})
	if _, err := os.Stat(filepath.Join(i.Stdlib, "site-packages")); err == nil {
		mounts = append(mounts, sandbox.Mount{Host: empty, Inside: i.inside(i.Stdlib) + "/site-packages"})
	}
	if _, err := os.Stat(zoneInfo); err == nil {
		mounts = append(mounts, sandbox.Mount{Host: zoneInfo, Inside: zoneInfo})
	}
	binary, err := elf.Open(i.Real)
	if err != nil {
		return nil, nil, err
	}
	defer binary.Close()
	if at := slices.IndexFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }); at >= 0 {
		name, _ := io.ReadAll(binary.Progs[at].Open()) // a short name fails to mount
		loader := strings.TrimRight(string(name), "\x00")
		mounts = append(mounts, sandbox.Mount{Host: loader, Inside: loader})
	}
	return mounts, []string{"PYTHONHOME=" + prefixInside, "LD_LIBRARY_PATH=" + strings.Join(searched, ":")}, nil
}

func (i Interpreter) program() string { return prefixInside + "/bin/python3" }
