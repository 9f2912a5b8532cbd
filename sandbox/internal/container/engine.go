package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/docker/docker/client"

	"github.com/fleetproof/fleetproof/sandbox"
	"github.com/fleetproof/fleetproof/sandbox/internal/launcher"
)

// Engine runs each command in a new container. It must share this machine's files.
type Engine struct {
	client   *client.Client
	identity sandbox.Identity
	user     string
}

// Open connects to DOCKER_HOST, or else to the usual sockets of Docker and
// Podman. With no image named, containers run on an empty one.
func Open(ctx context.Context, image string) (*Engine, error) {
	api, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	engine := &Engine{client: api, identity: sandbox.Identity{Backend: "container"}}
	if err := errors.Join(engine.identify(ctx), engine.useImage(ctx, image)); err != nil {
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
	if len(version.Components) > 0 && version.Components[0].Name == "Podman Engine" {
		e.identity.Version = "Podman " + version.Version
	}
	info, err := e.client.Info(ctx)
	if err != nil {
		return err
	}
	// The user is chosen so that what a command writes is ours to read and remove.
	switch {
	case slices.Contains(info.SecurityOptions, "name=rootless"):
		e.user = "0:0" // a rootless engine maps it to the user who runs the engine
	case os.Geteuid() == 0:
		e.user = fmt.Sprintf("%d:%[1]d", launcher.Nobody)
	default:
		e.user = fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid())
	}
	return nil
}
