// Package container is the sandbox backend for the Docker Engine API, which
// Docker and Podman both serve.
package container

import (
	"context"
	"fmt"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/fleetproof/fleetproof/sandbox"
	"github.com/fleetproof/fleetproof/sandbox/internal/launcher"
	"github.com/fleetproof/fleetproof/sandbox/internal/session"
)

const (
	disposalTime = time.Minute
	// An engine's default can exceed the hard limit that it runs under.
	openFiles = 4096
)

// Run implements sandbox.Sandbox.
func (e *Engine) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	s, err := session.Begin(ctx, spec)
	if err != nil {
		return sandbox.Result{}, err
	}
	defer s.Close()
	command, err := launcher.Command(s.Config.Args())
	if err != nil {
		return sandbox.Result{}, err
	}

	// Calls to the engine outlive a cancellation, or a container could be made and never removed.
	calls, cancel := context.WithTimeout(context.WithoutCancel(ctx), spec.Limits.Time+disposalTime)
	defer cancel()
	created, err := e.client.ContainerCreate(calls, &container.Config{
		Image: e.identity.ImageDigest, Entrypoint: command[:1], Cmd: command[1:], User: e.user, Hostname: "sandbox",
		WorkingDir: "/", Labels: labels(spec.Limits.Time + disposalTime), AttachStdout: true, AttachStderr: true,
	}, e.hostConfig(s.Mounts, spec.Limits), nil, nil, "")
	if err != nil {
		return sandbox.Result{}, fmt.Errorf("creating a container: %w", err)
	}
	ending, err := e.execute(calls, s, created.ID)
	// Removed here and not by AutoRemove, under which Podman loses the exit code.
	removal := e.client.ContainerRemove(calls, created.ID, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if err != nil {
		return sandbox.Result{}, err
	}
	ending.Disposed = removal == nil
	return s.Result(ending)
}

func (e *Engine) execute(ctx context.Context, s *session.Session, id string) (session.Ending, error) {
	stream, err := e.client.ContainerAttach(ctx, id, container.AttachOptions{Stream: true, Stdout: true, Stderr: true})
	if err != nil {
		return session.Ending{}, fmt.Errorf("attaching to a container: %w", err)
	}
	defer stream.Close()
	copied := make(chan error, 1)
	go func() {
		stdout, stderr := s.Output()
		_, err := stdcopy.StdCopy(stdout, stderr, stream.Reader)
		copied <- err
	}()
	if err := e.client.ContainerStart(ctx, id, container.StartOptions{}); err != nil {
		return session.Ending{}, fmt.Errorf("starting a container: %w", err)
	}
	// The kill fails harmlessly if the container has just exited.
	defer context.AfterFunc(s.Context, func() { _ = e.client.ContainerKill(ctx, id, "KILL") })()

	ending := session.Ending{LimitedBy: "rlimits"}
	exited, failed := e.client.ContainerWait(ctx, id, container.WaitConditionNotRunning)
	select {
	case status := <-exited:
		// The status is already sent when a wait fails, so the failure comes in the body.
		if ending.ExitCode = int(status.StatusCode); status.Error != nil && status.Error.Message != "" {
			return ending, fmt.Errorf("waiting for a container: %s", status.Error.Message)
		}
	case err := <-failed:
		return ending, fmt.Errorf("waiting for a container: %w", err)
	}
	select {
	case err = <-copied:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return ending, fmt.Errorf("reading a container's output: %w", err)
	}
	state, err := e.client.ContainerInspect(ctx, id)
	if err != nil {
		return ending, fmt.Errorf("inspecting a container: %w", err)
	}
	if state.State.OOMKilled {
		ending.Exceeded = sandbox.MemoryLimit
	}
	return ending, nil
}

func (e *Engine) hostConfig(mounts []sandbox.Mount, limits sandbox.Limits) *container.HostConfig {
	config := &container.HostConfig{
		UsernsMode:     e.userNamespace,
		NetworkMode:    "none",
		IpcMode:        "none", // so there is no writable /dev/shm
		ReadonlyRootfs: true,
		CapDrop:        []string{"ALL"},
		// The alternative to disabling SELinux labels is to relabel the user's toolchain.
		SecurityOpt: []string{"no-new-privileges", "label=disable"},
		LogConfig:   container.LogConfig{Type: "none"},
		// Podman would make these writable under a read-only root.
		Tmpfs: map[string]string{"/tmp": "ro", "/var/tmp": "ro", "/run": "ro"},
		Resources: container.Resources{
			Memory: limits.MemoryBytes, MemorySwap: limits.MemoryBytes, PidsLimit: new(int64(limits.Processes)),
			Ulimits: append([]*container.Ulimit{{Name: "nofile", Soft: openFiles, Hard: openFiles}}, e.ulimits...),
		},
	}
	for _, m := range mounts {
		delete(config.Tmpfs, m.Inside) // an engine refuses two mounts at one place
		config.Mounts = append(config.Mounts, mount.Mount{Type: mount.TypeBind, Source: m.Host, Target: m.Inside, ReadOnly: !m.Writable})
	}
	return config
}
