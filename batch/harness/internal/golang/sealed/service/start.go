package service

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// With this variable set, the test binary runs main in place of its tests.
const serviceVariable = "RUN_AS_SERVICE"

func init() {
	if os.Getenv(serviceVariable) == "" {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // until the test is gone
		os.Exit(1)
	}()
	serviceMain()
	os.Exit(0)
}

// A testService is the real program in a process of its own, with a folder of its own.
type testService struct {
	t        testing.TB
	values   map[string]string // what {{name}} stands for in settings, requests and expected responses
	command  *exec.Cmd
	ended    chan struct{}
	patience time.Duration
}

func newTestService(t testing.TB) *testService {
	s := &testService{t: t, values: map[string]string{"dir": t.TempDir()}, patience: time.Minute}
	for _, name := range []string{"port", "grpcPort"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.must(err)
		defer listener.Close()
		s.values[name] = fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	}
	program, err := os.Executable()
	s.must(err)
	s.command = exec.Command(program)
	s.command.Dir = s.fill("{{dir}}/work/service") // so that a path which starts with ".." is temporary too
	s.command.Env = []string{serviceVariable + "=1", s.fill("HOME={{dir}}"), s.fill("TMPDIR={{dir}}")}
	// Other variables of the shell could lead it to real servers.
	inherited := regexp.MustCompile(`^(PATH|TZ|LANG|SYSTEMROOT|GOROOT|GODEBUG|GOMAXPROCS|FLEETPROOF_.*)=`)
	for _, variable := range os.Environ() {
		if inherited.MatchString(variable) {
			s.command.Env = append(s.command.Env, variable)
		}
	}
	s.must(os.MkdirAll(s.command.Dir, 0755))
	return s
}

func (s *testService) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *testService) fill(text string) string {
	for name, value := range s.values {
		text = strings.ReplaceAll(text, "{{"+name+"}}", value)
	}
	return text
}

// usePort is for a port that no setting changes. It must be free, or the requests would go to another program.
func (s *testService) usePort(name, port string) {
	listener, err := net.Listen("tcp", ":"+port)
	s.must(err)
	s.must(listener.Close())
	s.values[name] = port
}

// copyFiles gives the service its own copy of files and folders below top.
func (s *testService) copyFiles(top string, names ...string) {
	for _, name := range names {
		s.must(filepath.Walk(filepath.Join(top, name), func(from string, info os.FileInfo, err error) error {
			if err != nil || !info.Mode().IsRegular() {
				return err
			}
			within, err := filepath.Rel(top, from)
			s.must(err)
			content, err := os.ReadFile(from)
			s.must(err)
			to := filepath.Join(s.command.Dir, within)
			s.must(os.MkdirAll(filepath.Dir(to), 0755))
			return os.WriteFile(to, content, 0644)
		}))
	}
}

// start takes arguments, and variables as NAME=value.
func (s *testService) start(settings ...string) {
	isVariable := regexp.MustCompile(`^\w+=`)
	for _, setting := range settings {
		if isVariable.MatchString(setting) {
			s.command.Env = append(s.command.Env, s.fill(setting))
		} else {
			s.command.Args = append(s.command.Args, s.fill(setting))
		}
	}
	log, err := os.Create(s.fill("{{dir}}/service.log"))
	s.must(err)
	defer log.Close()
	s.command.Stdout, s.command.Stderr = log, log
	_, err = s.command.StdinPipe()
	s.must(err)
	s.must(s.command.Start())
	s.ended = make(chan struct{})
	go func() {
		_ = s.command.Wait()
		close(s.ended)
	}()
	s.t.Cleanup(func() {
		_ = s.command.Process.Kill()
		<-s.ended
		if output, _ := os.ReadFile(log.Name()); s.t.Failed() {
			s.t.Logf("the service wrote:\n%s", bytes.TrimSpace(output))
		}
	})
}

func (s *testService) waitFor(port string) {
	s.t.Helper()
	for started := time.Now(); time.Since(started) < s.patience; {
		if connection, err := net.Dial("tcp", "127.0.0.1:"+s.values[port]); err == nil {
			s.must(connection.Close())
			return
		}
		select {
		case <-s.ended:
			s.t.Fatalf("the service ended before it listened: %s", s.command.ProcessState)
		case <-time.After(time.Millisecond + time.Since(started)/10):
		}
	}
	s.t.Fatal("the service did not listen in time")
}

// exit waits for the service to end by itself. The status is its exit code.
func (s *testService) exit() *serviceResponse {
	s.t.Helper()
	select {
	case <-s.ended:
	case <-time.After(s.patience):
		s.t.Fatal("the service did not end in time")
	}
	return &serviceResponse{service: s, request: "exit", status: s.command.ProcessState.ExitCode()}
}
