package inside

import (
	"os"
	"slices"
	"strconv"
	"syscall"
	"unsafe"
)

// observe asks the kernel how this process is confined.
func observe(config Config) (Report, error) {
	status, err := os.ReadFile("/proc/thread-self/status")
	if err != nil {
		return Report{}, err
	}
	connected, err := hasNetwork()
	if err != nil {
		return Report{}, os.NewSyscallError("listing network interfaces", err)
	}
	var root syscall.Statfs_t
	if err := syscall.Statfs("/", &root); err != nil {
		return Report{}, err
	}
	return Report{
		NoNetwork:       !connected,
		ReadOnlyRoot:    root.Flags&syscall.MS_RDONLY != 0,
		NoCapabilities:  !hasCapabilities(words(status)),
		NoNewPrivileges: after("NoNewPrivs:", words(status)) == "1",
		Unprivileged:    os.Getuid() != 0,
		Cgroup:          cgroupHoldsMemory(config) && cgroupHoldsProcesses(config),
	}, nil
}

// hasNetwork reports whether an interface other than loopback is up.
func hasNetwork() (bool, error) {
	table, err := syscall.NetlinkRIB(syscall.RTM_GETLINK, syscall.AF_UNSPEC)
	if err != nil {
		return false, err
	}
	messages, err := syscall.ParseNetlinkMessage(table)
	return slices.ContainsFunc(messages, func(m syscall.NetlinkMessage) bool {
		if m.Header.Type != syscall.RTM_NEWLINK || len(m.Data) < syscall.SizeofIfInfomsg {
			return false
		}
		flags := (*syscall.IfInfomsg)(unsafe.Pointer(&m.Data[0])).Flags
		return flags&syscall.IFF_UP != 0 && flags&syscall.IFF_LOOPBACK == 0
	}), err
}

// hasCapabilities counts a set that it cannot read as one that holds some.
func hasCapabilities(status []string) bool {
	return slices.ContainsFunc([]string{"CapInh:", "CapPrm:", "CapEff:", "CapAmb:"}, func(set string) bool {
		bits, err := strconv.ParseUint(after(set, status), 16, 64)
		return err != nil || bits != 0
	})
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
		text, _ := os.ReadFile("/sys/fs/cgroup/" + file) // then it has no number
		return slices.ContainsFunc(words(text), func(word string) bool {
			value, err := strconv.ParseUint(word, 10, 64)
			return err == nil && value <= limit
		})
	})
}

// words splits a kernel's file at white space.
func words(text []byte) (found []string) {
	start := 0
	for i, c := range append(text, '\n') {
		if c <= ' ' {
			if i > start {
				found = append(found, string(text[start:i]))
			}
			start = i + 1
		}
	}
	return found
}

func after(label string, words []string) string {
	if i := slices.Index(words, label); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}
