//go:build go1.21 && linux

package driver

import (
	"fmt"
	"runtime"
	"syscall"
	"unsafe"
)

// forbidEffects makes the kernel stop the process at its first attempt to use a
// file, the network or another program. The sandbox makes that harmless here,
// but a printed test would go on to do it on a developer's machine.
func forbidEffects() error {
	const (
		loadNumber, jumpIfEqual, finish = 0x20, 0x15, 0x06
		trap, allow                     = 0x00030000, 0x7fff0000
		setFilter, allThreads           = 1, 1
	)
	forbidden := []uint32{
		syscall.SYS_SOCKET, syscall.SYS_OPENAT, syscall.SYS_UNLINKAT, syscall.SYS_MKDIRAT, syscall.SYS_RENAMEAT,
		syscall.SYS_LINKAT, syscall.SYS_SYMLINKAT, syscall.SYS_READLINKAT, syscall.SYS_FCHMODAT, syscall.SYS_FCHOWNAT,
		syscall.SYS_UTIMENSAT, syscall.SYS_TRUNCATE, syscall.SYS_CHDIR, syscall.SYS_GETCWD, syscall.SYS_PIPE2,
		syscall.SYS_EXECVE, syscall.SYS_KILL,
	}
	// The syscall package does not name these two on every architecture.
	byArch := map[string]struct{ seccomp, statAt uint32 }{"amd64": {317, 262}, "arm64": {277, 79}}
	numbers, known := byArch[runtime.GOARCH]
	if !known {
		return fmt.Errorf("generating tests is not supported on %s", runtime.GOARCH)
	}
	filter := []syscall.SockFilter{{Code: loadNumber}}
	for _, number := range append(forbidden, numbers.statAt) {
		filter = append(filter,
			syscall.SockFilter{Code: jumpIfEqual, Jf: 1, K: number}, syscall.SockFilter{Code: finish, K: trap})
	}
	filter = append(filter, syscall.SockFilter{Code: finish, K: allow})
	program := syscall.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := syscall.RawSyscall(uintptr(numbers.seccomp), setFilter, allThreads,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return fmt.Errorf("installing a seccomp filter: %w", errno)
	}
	return nil
}
