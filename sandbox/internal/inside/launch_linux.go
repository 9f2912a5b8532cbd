package inside

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"unsafe"
)

const exitRefused = 125

// In init this code is on the main thread, whose privileges are the ones that exec carries over.
func init() {
	if len(os.Args) < 2 || os.Args[0] != Program {
		return
	}
	run := launch
	if os.Args[1] == modeProbe {
		run = probe
	}
	if err := run(os.Args[2:]); err != nil {
		_, _ = os.Stderr.WriteString("fleetproof launcher: " + err.Error() + "\n") // the exit code tells too
		os.Exit(exitRefused)
	}
	os.Exit(0)
}

func launch(args []string) error {
	config, err := parseConfig(args)
	if err != nil {
		return err
	}
	report, sealErr := seal(config)
	if sealErr != nil {
		report.Error = sealErr.Error()
	}
	_, err = os.Stdout.WriteString(report.String() + "\n")
	if err := errors.Join(sealErr, err); err != nil || len(config.Command) == 0 {
		return err
	}
	// Last, because they would also bind the launcher's own runtime.
	if err := setLimits(config); err != nil {
		return err
	}
	return os.NewSyscallError("starting "+config.Command[0], syscall.Exec(config.Command[0], config.Command, config.Env))
}

func seal(config Config) (Report, error) {
	if config.DropTo != 0 {
		if err := dropPrivileges(config.DropTo); err != nil {
			return Report{}, os.NewSyscallError("changing to user "+strconv.Itoa(config.DropTo), err)
		}
	}
	if err := os.Chdir(config.Dir); err != nil {
		return Report{}, err
	}
	r, err := observe(config)
	if err != nil {
		return r, err
	}
	if !r.NoNetwork || !r.ReadOnlyRoot || !r.NoCapabilities || !r.NoNewPrivileges || !r.Unprivileged {
		return r, errors.New("the sandbox is not sealed: " + r.String())
	}
	return r, nil
}

func dropPrivileges(id int) error {
	for capability := uintptr(0); ; capability++ {
		_, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_CAPBSET_DROP, capability, 0)
		if errno == syscall.EINVAL { // past the last one that this kernel knows
			break
		}
		if errno != 0 {
			return errno
		}
	}
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(id), syscall.Setuid(id)); err != nil {
		return err
	}
	// As in capset(2): a version and this thread, and then two halves of three empty sets.
	const version3 = 0x20080522
	header, none := [2]uint32{version3, 0}, [2][3]uint32{}
	_, _, errno := syscall.RawSyscall(syscall.SYS_CAPSET,
		uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&none)), 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// limitProcesses is RLIMIT_NPROC, which package syscall lacks. Only MIPS and SPARC give it another number.
const limitProcesses = 6

func setLimits(config Config) error {
	limits := map[int]uint64{syscall.RLIMIT_CORE: 0, syscall.RLIMIT_FSIZE: config.FileBytes}
	if config.MemoryBytes > 0 && !cgroupHoldsMemory(config) {
		limits[syscall.RLIMIT_DATA] = config.MemoryBytes
	}
	// A last resort, since it also counts the user's threads outside this sandbox.
	if config.Processes > 0 && !cgroupHoldsProcesses(config) {
		limits[limitProcesses] = config.Processes
	}
	for resource, value := range limits {
		var current syscall.Rlimit
		if err := syscall.Getrlimit(resource, &current); err != nil {
			return err
		}
		value = min(value, current.Max)
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: value, Max: value}); err != nil {
			return os.NewSyscallError("setting limit "+strconv.Itoa(resource), err)
		}
	}
	return nil
}
