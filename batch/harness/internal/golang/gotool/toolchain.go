// Package gotool runs the go command: on the host to download, and sealed for everything else.
package gotool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"go/version"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/module"

	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	oldestToolchain = "go1.22"
	// Two levels deep, so that links such as Debian's ../../share/go/src stay below /toolchain.
	rootInside = "/toolchain/lib/go"
)

// A Toolchain is a Go installation on the host, which is mounted into sandboxes.
type Toolchain struct {
	Root    string `json:"GOROOT"`
	Version string `json:"GOVERSION"`
	Arch    string `json:"GOHOSTARCH"`
	EnvFile string `json:"GOENV"`
}

func (t Toolchain) String() string { return t.Version + " linux/" + t.Arch }

func (t Toolchain) program() string { return filepath.Join(t.Root, "bin", "go") }

// Newer reports whether its code may use a language that our own go/parser and go/types do not know.
func (t Toolchain) Newer() bool { return version.Compare(version.Lang(t.Version), OwnLanguage()) > 0 }

// OwnLanguage is the version of Go that built this program, such as go1.26.
func OwnLanguage() string { return build.Default.ReleaseTags[len(build.Default.ReleaseTags)-1] }

// ask returns the toolchain that a go program uses in dir.
func ask(ctx context.Context, program, dir string, env ...string) (t Toolchain, err error) {
	cmd := exec.CommandContext(ctx, program, "env", "-json", "GOROOT", "GOVERSION", "GOHOSTARCH", "GOENV")
	// Each program knows its own root, and one from the environment may be another's.
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), []string{"GOROOT=", "PWD=" + dir}, env)
	out, err := output(ctx, cmd)
	if err == nil {
		err = json.Unmarshal(out, &t)
	}
	t.Version, _, _ = strings.Cut(t.Version, " ") // experiments follow the version
	if err == nil && version.Compare(t.Version, oldestToolchain) < 0 {
		err = fmt.Errorf("%s is too old", t.Version)
	}
	return t, err
}

// mounts shows the toolchain, and what a distribution's links out of it lead to.
func (t Toolchain) mounts() []sandbox.Mount {
	mounts := []sandbox.Mount{{Host: t.Root, Inside: rootInside}}
	for _, name := range []string{"src", "lib", "pkg/include"} {
		target, err := os.Readlink(filepath.Join(t.Root, name))
		if err != nil {
			continue
		}
		if !path.IsAbs(target) {
			target = path.Join(rootInside, path.Dir(name), target)
		}
		mounts = append(mounts, sandbox.Mount{Host: filepath.Join(t.Root, name), Inside: target})
	}
	return mounts
}

// Host runs a go command with the user's network and credentials. Only pass it
// commands that resolve and download, and so run none of a repository's code.
func (w *Workshop) Host(ctx context.Context, m Module, env []string, args ...string) (out []byte, err error) {
	dir, store := filepath.Join(w.workspace.Source, m.Dir), storeIn(w.workspace.Cache)
	err = store.run(ctx, func() map[module.Version]string { return w.sums(m, args) }, func() (err error) {
		cmd := exec.CommandContext(ctx, w.Toolchain.program(), args...)
		cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), w.moduleEnv(m, w.workspace.Source), []string{
			"PWD=" + dir, "GOROOT=" + w.Toolchain.Root, "GOMODCACHE=" + string(store), "GOOS=linux", "GOARCH=" +
				w.Toolchain.Arch, "GIT_TERMINAL_PROMPT=0",
		}, env)
		out, err = output(ctx, cmd)
		return cmp.Or(unfetched(out, string(store)), fault.OfGo(err, string(store)))
	})
	return out, err
}

// unfetched finds a failed download in a command's JSON. With -e or -json, the go command reports it only there.
func unfetched(out []byte, store string) error {
	entries, _ := Decode[struct {
		Dir   string
		Error json.RawMessage
	}](out) // not every command prints JSON
	for _, entry := range entries {
		var said ListError
		if entry.Dir != "" || json.Unmarshal(entry.Error, &said) != nil && json.Unmarshal(entry.Error, &said.Err) != nil {
			continue
		}
		if err := fault.OfGo(errors.New(Diagnostics([]byte(said.Err))), store); fault.IsPassing(err) ||
			fault.IsNoRoom(err) {
			return err
		}
	}
	return nil
}

func output(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second // a git that it started can outlive it
	out, err := cmd.Output()
	if said := Diagnostics(stderr.Bytes()); err != nil && ctx.Err() == nil && said != "" {
		err = errors.New(said)
	}
	return out, err
}

// HostDir returns where a folder that a sealed go command names lies on the host.
func (w *Workshop) HostDir(inside string) (string, error) {
	for mounted, host := range map[string]string{rootInside: w.Toolchain.Root, sourceInside: w.workspace.Source,
		modulesInside: w.moduleView()} {
		if within, found := strings.CutPrefix(path.Clean(inside)+"/", mounted+"/"); found {
			return filepath.Join(host, within), nil
		}
	}
	return "", fmt.Errorf("%q is no folder of the sandbox", inside)
}

// Diagnostics returns the start of what the go command said went wrong.
func Diagnostics(output []byte) string {
	const mostLines = 12
	var lines []string
	for line := range strings.Lines(strings.ToValidUTF8(string(output), "?")) {
		if !strings.HasPrefix(line, "go: downloading ") && !strings.HasPrefix(line, "# ") && len(lines) < mostLines {
			lines = append(lines, strings.TrimRight(line[:min(len(line), 500)], "\n"))
		}
	}
	return strings.Join(lines, "\n")
}
