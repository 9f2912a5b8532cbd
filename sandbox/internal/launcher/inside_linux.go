package launcher

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Taking over in init lets any binary that links a sandbox, tests included, be
// its own launcher. It also keeps this code on the main thread, whose
// privileges are the ones that exec carries over.
func init() {
	if len(os.Args) != 3 || os.Args[0] != program {
		return
	}
	run := launch
	if os.Args[1] == modeProbe {
		run = probe
	}
	if err := run([]byte(os.Args[2])); err != nil {
		fmt.Fprintln(os.Stderr, "fleetproof launcher:", err)
		os.Exit(exitRefused)
	}
	os.Exit(0)
}

func launch(argument []byte) error {
	var config Config
	if err := json.Unmarshal(argument, &config); err != nil {
		return err
	}
	report, sealErr := seal(config)
	if sealErr != nil {
		report.Error = sealErr.Error()
	}
	if err := errors.Join(sealErr, json.NewEncoder(os.Stdout).Encode(report)); err != nil || len(config.Command) == 0 {
		return err
	}
	// Last, because they would also bind the launcher's own runtime.
	if err := setLimits(config); err != nil {
		return err
	}
	return fmt.Errorf("starting %s: %w", config.Command[0], syscall.Exec(config.Command[0], config.Command, config.Env))
}

func seal(config Config) (Report, error) {
	if config.DropTo != 0 {
		if err := dropPrivileges(config.DropTo); err != nil {
			return Report{}, fmt.Errorf("changing to user %d: %w", config.DropTo, err)
		}
	}
	if err := os.Chdir(config.Dir); err != nil {
		return Report{}, err
	}
	report, err := observe(config)
	if err != nil {
		return report, err
	}
	if !report.NoNetwork || !report.ReadOnlyRoot || !report.NoCapabilities || !report.NoNewPrivileges || !report.Unprivileged {
		return report, fmt.Errorf("the sandbox is not sealed: %+v", report)
	}
	return report, nil
}

func dropPrivileges(id int) error {
	for capability := uintptr(0); ; capability++ {
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) { // past the last one that this kernel knows
			break
		}
		if err != nil {
			return err
		}
	}
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(id), syscall.Setuid(id)); err != nil {
		return err
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

func setLimits(config Config) error {
	limits := map[int]uint64{unix.RLIMIT_CORE: 0, unix.RLIMIT_FSIZE: config.FileBytes}
	if config.MemoryBytes > 0 && !cgroupHoldsMemory(config) {
		limits[unix.RLIMIT_DATA] = config.MemoryBytes
	}
	// A last resort, since it also counts the user's threads outside this sandbox.
	if config.Processes > 0 && !cgroupHoldsProcesses(config) {
		limits[unix.RLIMIT_NPROC] = config.Processes
	}
	for resource, value := range limits {
		var current unix.Rlimit
		if err := unix.Getrlimit(resource, &current); err != nil {
			return err
		}
		value = min(value, current.Max)
		if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: value, Max: value}); err != nil {
			return fmt.Errorf("setting limit %d: %w", resource, err)
		}
	}
	return nil
}
