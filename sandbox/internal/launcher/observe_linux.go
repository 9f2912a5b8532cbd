package launcher

import (
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

var (
	anyCapability   = regexp.MustCompile(`(?m)^Cap(Inh|Prm|Eff|Amb):\s*0*[1-9a-f]`)
	noNewPrivileges = regexp.MustCompile(`(?m)^NoNewPrivs:\s*1$`)
)

// observe asks the kernel how this process is confined.
func observe(config Config) (Report, error) {
	status, err := os.ReadFile("/proc/thread-self/status")
	if err != nil {
		return Report{}, err
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return Report{}, err
	}
	var root unix.Statfs_t
	if err := unix.Statfs("/", &root); err != nil {
		return Report{}, err
	}
	return Report{
		NoNetwork: !slices.ContainsFunc(interfaces, func(i net.Interface) bool {
			return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
		}),
		ReadOnlyRoot:    root.Flags&unix.ST_RDONLY != 0,
		NoCapabilities:  !anyCapability.Match(status),
		NoNewPrivileges: noNewPrivileges.Match(status),
		Unprivileged:    os.Getuid() != 0,
		Cgroup:          cgroupHoldsMemory(config) && cgroupHoldsProcesses(config),
	}, nil
}

func cgroupHoldsMemory(config Config) bool {
	return cgroupHolds(config.MemoryBytes, "memory.max", "memory/memory.limit_in_bytes")
}

func cgroupHoldsProcesses(config Config) bool {
	return cgroupHolds(config.Processes, "pids.max", "pids/pids.max")
}

// cgroupHolds reports whether one of the files, of cgroup v2 or v1, sets limit or less.
func cgroupHolds(limit uint64, files ...string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		text, err := os.ReadFile("/sys/fs/cgroup/" + file)
		if err != nil {
			return false
		}
		value, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
		return err == nil && value <= limit
	})
}
