package bubblewrap

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// The group that fleetproof's own processes move to, beside those of its sandboxes.
const supervisorGroup = "supervisor"

// useDelegation prepares a v2 group that was handed to this process, as by systemd's Delegate=yes, to hold the sandboxes'
// groups. If a step fails, newCgroup fails too, and the sandboxes get a watchdog and say so.
var useDelegation = sync.OnceFunc(func() {
	own, err := ownCgroups()
	if _, v1 := own["memory"]; v1 || err != nil {
		return
	}
	group := filepath.Join(cgroupRoot, own[""])
	switch parent := filepath.Dir(group); {
	case isDelegated(parent): // we are in a leaf already, as with DelegateSubgroup=
		group = parent
	case isDelegated(group):
		vacate(group)
	default:
		return
	}
	_ = write(group, "cgroup.subtree_control", "+memory +pids")
})

// isDelegated goes by systemd's mark, or else by the group being the topmost one that this user may manage.
func isDelegated(group string) bool {
	if !strings.HasPrefix(group, cgroupRoot+"/") {
		return false
	}
	if _, err := unix.Getxattr(group, "user.delegate", nil); err == nil {
		return true
	}
	return unix.Access(group, unix.W_OK) == nil && unix.Access(filepath.Dir(group), unix.W_OK) != nil
}

// vacate moves a group's processes to a child, since the kernel lets a group either hold processes or limit its children.
func vacate(group string) {
	leaf := filepath.Join(group, supervisorGroup)
	_ = os.Mkdir(leaf, 0o755) // it may be there
	processes, _ := os.ReadFile(filepath.Join(group, "cgroup.procs"))
	for pid := range strings.FieldsSeq(string(processes)) {
		_ = write(leaf, "cgroup.procs", pid) // it may have just exited
	}
}
