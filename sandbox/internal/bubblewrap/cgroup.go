package bubblewrap

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/fleetproof/fleetproof/sandbox"
)

const cgroupRoot = "/sys/fs/cgroup"

// A cgroup is one sandbox's control group: two folders under v1, one under v2.
type cgroup struct {
	memory, pids string
}

const cgroupPrefix = "fleetproof-"

// ownCgroups maps each controller of v1 to this process's group. The group of v2 has the empty name.
func ownCgroups() (map[string]string, error) {
	membership, err := os.ReadFile("/proc/self/cgroup")
	own := map[string]string{}
	for line := range strings.Lines(string(membership)) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 {
			own[fields[1]] = fields[2]
		}
	}
	return own, err
}

// cgroupParents returns the folders that this process's sandboxes get their groups in. They are the same under v2.
func cgroupParents() (cgroup, error) {
	own, err := ownCgroups()
	if _, v1 := own["memory"]; v1 {
		return cgroup{filepath.Join(cgroupRoot, "memory", own["memory"]), filepath.Join(cgroupRoot, "pids", own["pids"])}, err
	}
	// A v2 group that holds processes cannot limit children, so they are its siblings.
	parent := filepath.Join(cgroupRoot, filepath.Dir(own[""]))
	return cgroup{parent, parent}, err
}

// sweepCgroups removes the groups of processes that have died. The kernel refuses to remove one that is in use.
func sweepCgroups() {
	parents, _ := cgroupParents() // then there are no groups either
	for _, parent := range []string{parents.memory, parents.pids} {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			var pid int
			if _, err := fmt.Sscanf(entry.Name(), cgroupPrefix+"%d-", &pid); err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
				os.Remove(filepath.Join(parent, entry.Name()))
			}
		}
	}
}

func newCgroup(limits sandbox.Limits) (*cgroup, error) {
	parents, err := cgroupParents()
	if err != nil {
		return nil, err
	}
	pattern := fmt.Sprintf("%s%d-", cgroupPrefix, os.Getpid())
	group := new(cgroup)
	memoryFile, swapFile, swap := "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", limits.MemoryBytes
	group.memory, err = os.MkdirTemp(parents.memory, pattern)
	if parents.memory == parents.pids {
		group.pids = group.memory
		memoryFile, swapFile, swap = "memory.max", "memory.swap.max", 0
	} else if err == nil {
		group.pids, err = os.MkdirTemp(parents.pids, pattern)
	}
	if err == nil {
		err = errors.Join(set(group.memory, memoryFile, limits.MemoryBytes), set(group.pids, "pids.max", int64(limits.Processes)))
	}
	if err != nil {
		group.remove()
		return nil, err
	}
	_ = set(group.memory, swapFile, swap) // absent where swap is not accounted
	return group, nil
}

func set(folder, name string, value int64) error {
	return write(folder, name, strconv.FormatInt(value, 10))
}

// write is for a file that the kernel provides, and never creates one.
func write(folder, name, text string) error {
	file, err := os.OpenFile(filepath.Join(folder, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (*cgroup) name() string { return "cgroup" }

func (g *cgroup) hold(pid int) error {
	return errors.Join(set(g.memory, "cgroup.procs", int64(pid)), set(g.pids, "cgroup.procs", int64(pid)))
}

var (
	killedForMemory = regexp.MustCompile(`(?m)^oom_kill [1-9]`)
	refusedFork     = regexp.MustCompile(`(?m)^max [1-9]`)
)

func (g *cgroup) release() sandbox.Limit {
	defer g.remove()
	counted := func(folder, name string, event *regexp.Regexp) bool {
		text, _ := os.ReadFile(filepath.Join(folder, name))
		return event.Match(text)
	}
	switch {
	case counted(g.memory, "memory.events", killedForMemory), counted(g.memory, "memory.oom_control", killedForMemory):
		return sandbox.MemoryLimit
	case counted(g.pids, "pids.events", refusedFork):
		return sandbox.ProcessLimit
	}
	return ""
}

// remove waits, because a group stays busy while its killed processes exit.
func (g *cgroup) remove() {
	deadline := time.Now().Add(disposalTime)
	for _, folder := range []string{g.memory, g.pids} {
		for time.Now().Before(deadline) {
			if err := os.Remove(folder); err == nil || errors.Is(err, os.ErrNotExist) {
				break
			}
			time.Sleep(2 * time.Millisecond)
		}
	}
}
