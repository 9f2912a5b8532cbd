// Package pytool runs Python: on the host to resolve and download, and sealed for everything else.
package pytool

import (
	"debug/elf"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	prefixInside = "/toolchain/python"
	zoneInfo     = "/usr/share/zoneinfo"
)

// An Interpreter is one of the host's Pythons. It is mounted into the sandbox, with the shared libraries that it loads.
type Interpreter struct {
	Executable string // as it was run, so that it finds its pip
	Real       string
	Version    string
	Prefix     string
	Stdlib     string
	Libraries  []string // folders
}

func (i Interpreter) String() string { return "python" + i.Version + " linux/" + runtime.GOARCH }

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

// headers are what an extension is compiled against.
func (i Interpreter) headers() []sandbox.Mount {
	mounts := folder.Existing(filepath.Join(i.Prefix, "include", filepath.Base(i.Stdlib)))
	for n := range mounts {
		mounts[n].Inside = i.inside(mounts[n].Inside)
	}
	return mounts
}

func (i Interpreter) program() string { return prefixInside + "/bin/python3" }
