package environment

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/keeper"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/server"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

// StepTime is how long one setup command may take. Only tests change it.
var StepTime = 5 * time.Minute

const (
	sourceInside = "/src"
	// Of the files that setup commands add, the tests get up to this much.
	mostAddedBytes, mostAddedFiles = 256 << 20, 20_000
	saidBytes                      = 1500
)

// step runs one command of the preparation, with the system's programs. If it fails, failure says how.
func (e *Environment) step(ctx context.Context, spec sandbox.Spec, services []*service) (failure string, err error) {
	if spec.Scratch, err = folder.New(e.Scratch); err != nil {
		return "", err
	}
	defer folder.Remove(spec.Scratch) //nolint:errcheck // what stays goes with the workspace
	spec.Mounts = append(server.Programs(), spec.Mounts...)
	spec.Env = append(spec.Env, "HOME="+sandbox.ScratchDir, "TMPDIR="+sandbox.ScratchDir, "TZ=UTC", "LANG=C.UTF-8")
	spec.Limits = sandbox.Limits{
		Time: StepTime, MemoryBytes: 4 << 30, Processes: 1024, OutputBytes: 16 << 20, FileBytes: mostAddedBytes,
	}
	result, _, err := e.keep(ctx, e.Sandbox, spec, services, keeper.Plan{Lasting: true})
	said := bytes.TrimSpace(slices.Concat(result.Stdout, result.Stderr))
	for i, variable := range e.variables {
		// A short value is hardly a secret, and would be found everywhere.
		if name, value, _ := strings.Cut(variable, "="); e.record.Variables[i].From != "" && len(value) > 5 {
			said = bytes.ReplaceAll(said, []byte(value), []byte("$"+name))
		}
	}
	said = bytes.ToValidUTF8(said[max(0, len(said)-saidBytes):], nil)
	switch {
	case err != nil || result.ExitCode == 0 && result.Exceeded == "":
		return "", err
	case result.Exceeded == sandbox.TimeLimit:
		failure = fmt.Sprintf("it was stopped after %s", StepTime)
	case result.Exceeded != "":
		failure = "it reached the sandbox's limit on " + string(result.Exceeded)
	default:
		failure = fmt.Sprint("it ended with code ", result.ExitCode)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s: %s", failure, said), ": "), nil
}

// setUp runs the given commands in order on a copy of the source, until one fails.
func (e *Environment) setUp(ctx context.Context) error {
	if len(e.Args.Setup) == 0 {
		return nil
	}
	for _, command := range e.Args.Setup {
		e.record.Setup = append(e.record.Setup, runs.Provided{Name: command, Missing: true})
	}
	e.filledBy = []string{"./..."}
	spec, copied, err := e.shell(ctx)
	if err != nil {
		return err
	}
	defer folder.Remove(copied) //nolint:errcheck // what stays goes with the workspace
	for i, command := range e.Args.Setup {
		spec.Command = []string{"/bin/sh", "-ec", command}
		failure, err := e.step(ctx, spec, e.services)
		if err != nil {
			return err
		}
		if e.record.Setup[i].Missing = failure != ""; failure != "" {
			e.fail("the setup command "+e.Args.Setup[i], failure+"\nIt runs with no network. Correct `setup` in the fleet file.")
			break
		}
	}
	return e.takeAdded(ctx, copied)
}

// shell prepares a sandbox on a new copy of the source, which the caller removes.
func (e *Environment) shell(ctx context.Context) (_ sandbox.Spec, copied string, err error) {
	if copied, err = folder.New(e.Scratch); err != nil {
		return sandbox.Spec{}, "", err
	}
	shell, err := e.Project.Shell(ctx)
	if err = errors.Join(err, folder.Copy(e.Source, copied)); err != nil {
		_ = folder.Remove(copied) // what stays goes with the workspace
		return sandbox.Spec{}, "", err
	}
	clients, programs := e.clientVariables()
	return sandbox.Spec{
		Dir:    path.Join(sourceInside, e.Args.Dir),
		Mounts: append(shell.Mounts, sandbox.Mount{Host: copied, Inside: sourceInside, Writable: true}),
		// Of two variables with one name, the first counts.
		Env: slices.Concat(shell.Env, e.variables, clients,
			[]string{"PATH=" + strings.Join(slices.Concat(shell.Path, programs, []string{"/usr/bin", "/bin"}), ":")}),
	}, copied, nil
}

// takeAdded brings the new files into the source. Those of the commit stay as they are, since every result is about them.
func (e *Environment) takeAdded(ctx context.Context, copied string) error {
	added, programs, err := e.added(copied)
	if err != nil {
		e.fail("the files that the setup added", err.Error())
		return nil
	} else if len(added) == 0 {
		return nil
	}
	err = folder.Edit(e.Source, added)
	for _, name := range programs {
		err = cmp.Or(err, os.Chmod(filepath.Join(e.Source, name), 0o755))
	}
	if err != nil {
		return err
	}
	refused, err := e.Project.Reload(ctx)
	if refused {
		e.fail("the code that the setup added", "its files change the versions of dependencies, and only those of the commit were looked up")
	}
	return err
}

// added has only regular files, and none below a link or a file of the commit.
func (e *Environment) added(copied string) (added map[string][]byte, programs []string, _ error) {
	made, err := os.OpenRoot(copied)
	if err != nil {
		return nil, nil, err
	}
	defer made.Close()
	added, room := map[string][]byte{}, int64(mostAddedBytes)
	err = fs.WalkDir(made.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		committed, absent := fs.Lstat(os.DirFS(e.Source), name)
		if absent == nil && entry.IsDir() && !committed.IsDir() {
			return fs.SkipDir
		} else if absent == nil || !entry.Type().IsRegular() {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if room -= info.Size(); room < 0 || len(added) == mostAddedFiles {
			return errors.New("they are over the limit of 256 MiB and 20,000 files")
		}
		content, err := made.ReadFile(name)
		if added[name] = append([]byte{}, content...); info.Mode()&0o100 != 0 {
			programs = append(programs, name)
		}
		return err
	})
	return added, programs, err
}
