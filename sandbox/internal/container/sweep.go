package container

import (
	"context"
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
)

// A container outlives a process that is killed, so its labels tell the next one when to remove it.
const (
	label          = "dev.fleetproof.sandbox"
	processLabel   = label + ".process"
	namespaceLabel = label + ".pid-namespace"
	expiryLabel    = label + ".expires"
)

func labels(limit time.Duration) map[string]string {
	return map[string]string{
		label: "true", processLabel: strconv.Itoa(os.Getpid()), namespaceLabel: ownNamespace(),
		expiryLabel: time.Now().Add(limit).Format(time.RFC3339),
	}
}

func ownNamespace() string {
	name, _ := os.Readlink("/proc/self/ns/pid") // without it, containers go by their expiry alone
	return name
}

func abandoned(labels map[string]string) bool {
	if expiry, err := time.Parse(time.RFC3339, labels[expiryLabel]); err == nil && time.Now().After(expiry) {
		return true
	}
	pid, err := strconv.Atoi(labels[processLabel])
	seenFromHere := err == nil && ownNamespace() != "" && labels[namespaceLabel] == ownNamespace()
	return seenFromHere && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// sweep removes the containers of processes that have died.
func (e *Engine) sweep(ctx context.Context) error {
	listed, err := e.client.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", label))})
	for _, c := range listed {
		if abandoned(c.Labels) {
			// Another process may be sweeping too.
			_ = e.client.ContainerRemove(ctx, c.ID, container.RemoveOptions{Force: true, RemoveVolumes: true})
		}
	}
	return err
}
