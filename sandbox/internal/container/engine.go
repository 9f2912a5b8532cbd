package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
	"golang.org/x/sys/unix"

	"github.com/fleetproof/fleetproof/sandbox"
	"github.com/fleetproof/fleetproof/sandbox/internal/launcher"
)

// Engine runs each command in a new container. It must share this machine's files.
type Engine struct {
	client        *client.Client
	identity      sandbox.Identity
	user          string
	userNamespace container.UsernsMode
	ulimits       []*container.Ulimit
}

// Open connects to DOCKER_HOST, or else to the usual sockets of Docker and
// Podman. With no image named, containers run on an empty one.
func Open(ctx context.Context, image string) (*Engine, error) {
	api, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	engine := &Engine{client: api, identity: sandbox.Identity{Backend: "container"}}
	if err = engine.identify(ctx); err == nil {
		err = errors.Join(engine.sweep(ctx), engine.useImage(ctx, image))
	}
	if err != nil {
		return nil, errors.Join(err, api.Close())
	}
	return engine, nil
}

// Identity implements sandbox.Sandbox.
func (e *Engine) Identity() sandbox.Identity { return e.identity }

func connect(ctx context.Context) (*client.Client, error) {
	hosts := []string{client.DefaultDockerHost, "unix:///run/podman/podman.sock"}
	if runtime := os.Getenv("XDG_RUNTIME_DIR"); runtime != "" {
		hosts = append(hosts, "unix://"+filepath.Join(runtime, "podman", "podman.sock"), "unix://"+filepath.Join(runtime, "docker.sock"))
	}
	if host := os.Getenv(client.EnvOverrideHost); host != "" {
		hosts = []string{host}
	}
	for _, host := range hosts {
		api, err := client.NewClientWithOpts(client.FromEnv, client.WithHost(host), client.WithAPIVersionNegotiation())
		if err != nil {
			return nil, err
		}
		patience, cancel := context.WithTimeout(ctx, 5*time.Second)
		_, err = api.Ping(patience)
		cancel()
		if err == nil {
			return api, nil
		}
		api.Close()
	}
	return nil, fmt.Errorf("no Docker or Podman engine answers at %v", hosts)
}

func (e *Engine) identify(ctx context.Context) error {
	version, err := e.client.ServerVersion(ctx)
	if err != nil {
		return err
	}
	e.identity.Version = "Docker Engine " + version.Version
	podman := len(version.Components) > 0 && version.Components[0].Name == "Podman Engine"
	if podman {
		e.identity.Version = "Podman " + version.Version
	}
	info, err := e.client.Info(ctx)
	if err != nil {
		return err
	}
	// The user is chosen so that what a command writes is ours to read and remove.
	e.user = fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid())
	if slices.Contains(info.SecurityOptions, "name=userns") {
		e.userNamespace = "host" // a remapped user could not write the scratch folder
	}
	rootless := slices.Contains(info.SecurityOptions, "name=rootless") || e.socketIsAUsers()
	switch {
	case rootless && !podman:
		return errors.New("rootless Docker can share files only with the container's root user, who can write outside the scratch folder")
	case rootless:
		e.userNamespace = "keep-id"
	case os.Geteuid() == 0:
		e.user = fmt.Sprintf("%d:%[1]d", launcher.Nobody)
	}
	if podman && !rootless {
		return e.keepHostsThreadLimit()
	}
	return nil
}

// keepHostsThreadLimit is for rootful Podman, whose default for nproc can exceed its own hard limit, so that no container
// starts. nproc counts a user's threads all over the machine, so it gets the most that the machine allows: PidsLimit limits the sandbox.
func (e *Engine) keepHostsThreadLimit() error {
	var own unix.Rlimit
	var ids uint64
	text, err := os.ReadFile("/proc/sys/kernel/pid_max")
	if err == nil {
		_, err = fmt.Sscan(string(text), &ids)
	}
	if err := errors.Join(err, unix.Getrlimit(unix.RLIMIT_NPROC, &own)); err != nil {
		return fmt.Errorf("finding this machine's limit on threads: %w", err)
	}
	threads := int64(min(own.Max, ids))
	e.ulimits = []*container.Ulimit{{Name: "nproc", Soft: threads, Hard: threads}}
	return nil
}

// socketIsAUsers finds the rootless engines that do not say so, such as Podman 4.3.
func (e *Engine) socketIsAUsers() bool {
	info, err := os.Stat(strings.TrimPrefix(e.client.DaemonHost(), "unix://"))
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Uid != 0
}
