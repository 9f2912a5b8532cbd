package keeper

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Server is a program that serves the folder Plan.Data on a Unix socket.
type Server struct {
	Name    string
	Command []string
	Socket  string
	Ports   []int
	// Stop ends it with all its data written, and Abort as fast as it can.
	Stop, Abort syscall.Signal
	Lock        string // a file in its data that would keep it from starting after a kill
}

const (
	readyWords = "ready to accept connections"
	patience   = time.Minute
	keptLines  = 5
)

type kept struct {
	Server
	data, saved string
	lasting     bool

	mu      sync.Mutex
	process *exec.Cmd // nil while it does not run
	ended   chan struct{}
	clients []net.Conn // since its data was last as saved
}

func listenFor(server Server, plan Plan) *kept {
	k := &kept{Server: server, data: plan.Data(server.Name), saved: path.Join(Prepared, server.Name), lasting: plan.Lasting}
	for _, port := range server.Ports {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		must(err)
		go func() {
			for {
				client, err := listener.Accept()
				must(err)
				go k.relay(client)
			}
		}()
	}
	return k
}

func (k *kept) relay(client net.Conn) {
	defer client.Close()
	server := k.connect(client)
	defer server.Close()
	go func() {
		_, _ = io.Copy(server, client) // either side may hang up at any time
		_ = server.CloseWrite()
	}()
	_, _ = io.Copy(client, server)
}

func (k *kept) connect(client net.Conn) *net.UnixConn {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.clients) == 0 {
		must(os.WriteFile(path.Join(Work, UsedFile+k.Name), nil, 0o644))
	}
	if k.clients = append(k.clients, client); k.process == nil {
		k.start()
	}
	server, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: k.Socket})
	must(err)
	return server
}

func (k *kept) start() {
	if !k.lasting {
		must(mirror(k.saved, k.data))
	}
	if k.Lock != "" {
		os.Remove(path.Join(k.data, k.Lock))
	}
	output, into, err := os.Pipe()
	must(err)
	process, ended := exec.Command(k.Command[0], k.Command[1:]...), make(chan struct{})
	process.Env, process.Dir, process.Stdout, process.Stderr = []string{}, Work, into, into
	must(errors.Join(process.Start(), into.Close(), output.SetReadDeadline(time.Now().Add(patience))))
	if said, ready := readUntilReady(output); !ready {
		must(fmt.Errorf("%s did not start: %s", k.Name, said))
	}
	must(output.SetReadDeadline(time.Time{}))
	go func() {
		defer close(ended)
		defer output.Close()
		_, _ = io.Copy(io.Discard, output) // until its last child is gone too
		_ = process.Wait()                 // a signal ended it
	}()
	k.process, k.ended = process, ended
}

func readUntilReady(output io.Reader) (said string, ready bool) {
	var last []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(strings.ToLower(lines.Text()), readyWords) {
			return "", true
		}
		last = append(last[max(0, len(last)-keptLines+1):], lines.Text())
	}
	return strings.Join(last, "; "), false
}

func (k *kept) stop(signal syscall.Signal) {
	for _, client := range k.clients {
		client.Close()
	}
	if k.clients = nil; k.process == nil {
		return
	}
	_ = k.process.Process.Signal(signal) // a test may have shut it down
	select {
	case <-k.ended:
		k.process = nil
	case <-time.After(patience):
		must(fmt.Errorf("%s did not stop", k.Name))
	}
}

// restore starts the server again at once, so that the next test does not spend its own time waiting.
func (k *kept) restore() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.clients) > 0 {
		k.stop(k.Abort)
		k.start()
	}
}

func (k *kept) save() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.clients) > 0 {
		k.stop(k.Stop)
		k.saved = k.data + ".saved"
		must(mirror(k.data, k.saved))
		k.start()
	}
}

// end keeps the lock, so that nothing starts the server again.
func (k *kept) end() {
	if k.mu.Lock(); k.lasting {
		k.stop(k.Stop)
	} else {
		k.stop(k.Abort)
	}
}
