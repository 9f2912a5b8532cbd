//go:build go1.21 && linux

package main

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

const changes = syscall.IN_MODIFY | syscall.IN_CLOSE_WRITE | syscall.IN_ATTRIB | syscall.IN_CREATE | syscall.IN_DELETE |
	syscall.IN_MOVED_FROM | syscall.IN_MOVED_TO

// events are the kernel's word on what was opened or changed below a folder. Unlike a test log,
// they cover start-up, other programs, and processes that crash.
type events struct {
	top     string
	fd      int
	folders map[uint32]string
	blind   bool // the kernel refused to watch some of it
	buffer  []byte
}

func newEvents(top string) *events {
	fd, err := syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC)
	return &events{top: top, fd: fd, folders: map[uint32]string{}, blind: err != nil, buffer: make([]byte, 64<<10)}
}

// watch adds the folders at or below name. Reading a folder before it is watched leaves fewer events of our own.
func (e *events) watch(name string) {
	var folders []string
	must(filepath.WalkDir(path.Join(e.top, name), func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			folders = append(folders, dir)
		}
		return err
	}))
	for _, dir := range folders {
		id, err := syscall.InotifyAddWatch(e.fd, dir, changes|syscall.IN_OPEN)
		e.folders[uint32(id)], e.blind = path.Join(".", strings.TrimPrefix(dir, e.top)), e.blind || err != nil
	}
}

// take returns what has happened since the last call. If lost, that is only a part.
func (e *events) take() (opened, changed []string, lost bool) {
	for {
		n, _ := syscall.Read(e.fd, e.buffer) // it fails once there is nothing more
		if n <= 0 {
			return opened, changed, lost || e.blind
		}
		for rest := e.buffer[:n]; len(rest) > 0; {
			field := func(i int) uint32 { return binary.NativeEndian.Uint32(rest[4*i:]) }
			id, mask, end := field(0), field(1), syscall.SizeofInotifyEvent+field(3)
			name := path.Join(e.folders[id], string(bytes.TrimRight(rest[syscall.SizeofInotifyEvent:end], "\x00")))
			switch rest = rest[end:]; {
			case mask&syscall.IN_Q_OVERFLOW != 0:
				lost = true
			case mask&changes != 0:
				changed = append(changed, name)
			case mask&syscall.IN_OPEN != 0:
				opened = append(opened, name)
			}
		}
	}
}

// loggedPaths reads and removes the log from which `go test` decides what it may cache.
// It adds what events cannot show: files that were looked for and not opened, and programs that were started.
func loggedPaths(testLog, dir string) (paths []string) {
	content, _ := os.ReadFile(testLog) // a process that ended before its tests has none
	_ = os.Remove(testLog)
	lines := strings.Split(string(content), "\n")
	seen := map[string]bool{}
	for _, line := range lines[:len(lines)-1] { // the last may be cut short
		action, name, _ := strings.Cut(line, " ")
		if !path.IsAbs(name) {
			name = dir + "/" + name
		}
		if name = path.Clean(name); action == "chdir" {
			dir = name
		}
		if (action == "open" || action == "stat" || action == "chdir") && !seen[name] {
			seen[name], paths = true, append(paths, name)
		}
	}
	return paths
}
