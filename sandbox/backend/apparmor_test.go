package backend_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/fleetproof/fleetproof/sandbox/backend"
)

// Only Ubuntu's kernels have the restriction. Its switch and bubblewrap's failure are stood in for, in a mount namespace of the test's own.
func TestTheErrorNamesAppArmorOnlyWhereItRestrictsUserNamespaces(t *testing.T) {
	if os.Getenv("FLEETPROOF_TEST_OPEN") != "" {
		_, err := backend.Open(t.Context(), backend.Auto, "")
		t.Log(err)
		return
	}
	if os.Geteuid() != 0 {
		t.Skip("mounting takes root")
	}
	withoutEngine(t)
	const script = `set -e
		mount -t tmpfs -o mode=755 tmpfs /proc/sys/kernel && cd /proc/sys/kernel
		echo "$1" >apparmor_restrict_unprivileged_userns
		printf '#!/bin/sh\n[ $1 = --version ] || { echo bwrap: setting up uid map: Permission denied >&2; exit 1; }\n' >bwrap
		cp "$0" tests && chmod 755 bwrap tests
		PATH=$PWD:$PATH FLEETPROOF_TEST_OPEN=1 exec setpriv --reuid nobody --regid nogroup --clear-groups ./tests -test.v -test.run "$2"`
	for restricted, want := range map[string]string{"1": "fleetproof.apparmor", "0": "apt install bubblewrap"} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", script, os.Args[0], restricted, t.Name())
		cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
		if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
			t.Errorf("with the switch at %s, want %q: %v\n%s", restricted, want, err, output)
		}
	}
}
