//go:build go1.21 && linux

package driver

import (
	"os"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// progress is memory that a worker shares with the supervisor, so that noting a call takes no system call.
type progress struct {
	calls        atomic.Int64 // of this job
	at, mutant   atomic.Int64 // the latest call
	unaffordable atomic.Int64
	unfit        atomic.Bool // for another job
}

const progressSize = int(unsafe.Sizeof(progress{}))

func mapProgress(file *os.File) (*progress, error) {
	const access = syscall.PROT_READ | syscall.PROT_WRITE
	memory, err := syscall.Mmap(int(file.Fd()), 0, progressSize, access, syscall.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return (*progress)(unsafe.Pointer(&memory[0])), nil
}

func (p *progress) unmap() {
	_ = syscall.Munmap(unsafe.Slice((*byte)(unsafe.Pointer(p)), progressSize)) // at worst a page stays
}
