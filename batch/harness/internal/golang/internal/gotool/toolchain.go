// Package gotool runs the go command: on the host to download, and sealed for everything else.
package gotool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	oldestToolchain = "go1.22"
	// Two levels deep, so that links such as Debian's ../../share/go/src stay below /toolchain.
	rootInside = "/toolchain/lib/go"
)

// A Toolchain is the host's Go installation. The same one is mounted into every sandbox.
type Toolchain struct {
	Root    string `json:"GOROOT"`
	Version string `json:"GOVERSION"`
	Arch    string `json:"GOHOSTARCH"`
}

func (t Toolchain) String() string { return t.Version + " linux/" + t.Arch }

// Find returns the toolchain of the go command on the PATH.
func Find(ctx context.Context) (Toolchain, error) {
	cmd := exec.CommandContext(ctx, "go", "env", "-json", "GOROOT", "GOVERSION", "GOHOSTARCH")
	cmd.Dir = "/" // outside any module, whose toolchain line could switch versions
	out, err := cmd.Output()
	var t Toolchain
	if err == nil {
		err = json.Unmarshal(out, &t)
	}
	if err != nil {
		return t, fmt.Errorf("no Go toolchain (%w); install Go 1.22 or later and put go on the PATH", err)
	}
	t.Version, _, _ = strings.Cut(t.Version, " ") // experiments follow the version
	if version.Compare(t.Version, oldestToolchain) < 0 {
		return t, fmt.Errorf("the go on the PATH is %s; install Go 1.22 or later", t.Version)
	}
	return t, nil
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

// OnHost returns the folder and environment of a go command that runs outside the sandbox.
func (w *Workshop) OnHost(m Module) (dir string, env []string) {
	dir = filepath.Join(w.workspace.Source, m.Dir)
	return dir, append(append(os.Environ(), w.moduleEnv(m, w.workspace.Source)...),
		"PWD="+dir, "GOROOT="+w.Toolchain.Root, "GOMODCACHE="+w.moduleCache(), "GOOS=linux", "GOARCH="+w.Toolchain.Arch, "GIT_TERMINAL_PROMPT=0")
}

// Host runs a go command with the user's network and credentials. Only pass it
// commands that resolve and download, and so run none of a repository's code.
func (w *Workshop) Host(ctx context.Context, m Module, env []string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(w.Toolchain.Root, "bin", "go"), args...)
	cmd.Dir, cmd.Env = w.OnHost(m)
	cmd.Env = append(cmd.Env, env...)
	var stderr bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second // a git that it started can outlive it
	out, err := cmd.Output()
	if err != nil && ctx.Err() == nil && stderr.Len() > 0 {
		err = errors.New(Diagnostics(stderr.Bytes()))
	}
	return out, err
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
