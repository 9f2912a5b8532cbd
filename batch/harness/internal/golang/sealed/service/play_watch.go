//go:build go1.21 && linux

package service

import (
	"bufio"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
)

const (
	playSteps      = 200_000_000 // for the whole life of a service
	playLongestLog = 16 << 10
)

// A playWatch sees what a service does beside answering.
type playWatch struct {
	t                  *playTest
	job                playJob
	service            *testService
	questions, answers *os.File
	logRead            int64
	othersListen       []string
}

func (w *playWatch) start(settings []string) {
	s := w.service
	asked, questions, err := os.Pipe()
	s.must(err)
	answers, answered, err := os.Pipe()
	s.must(err)
	defer asked.Close()
	defer answered.Close()
	w.t.Cleanup(func() { questions.Close(); answers.Close() })
	w.questions, w.answers, w.othersListen = questions, answers, playListening()
	s.command.ExtraFiles = []*os.File{asked, answered}
	s.command.Env = append(s.command.Env, hooks.WatchedVariable+"=1",
		hooks.MutantVariable+"="+strconv.Itoa(w.job.Mutant), hooks.StepsVariable+"="+strconv.Itoa(playSteps))
	if w.job.Zone != "" {
		s.command.Env = append(s.command.Env, "TZ="+w.job.Zone, "GOMAXPROCS=3", "LANG=C", hooks.ReverseVariable+"=1")
		s.command.Env = append([]string{"ANOTHER_VARIABLE=1"}, s.command.Env...)
		defer playOnOneCore()()
	}
	s.start(settings...)
}

// playOnOneCore holds for the processes that the caller starts, until it calls the result.
func playOnOneCore() (undo func()) {
	affinity := func(call uintptr, cores *[16]uint64) {
		// Where it is refused, the service only sees the usual number.
		_, _, _ = syscall.RawSyscall(call, 0, unsafe.Sizeof(*cores), uintptr(unsafe.Pointer(cores)))
	}
	var all, one [16]uint64
	runtime.LockOSThread()
	affinity(syscall.SYS_SCHED_GETAFFINITY, &all)
	if i := slices.IndexFunc(all[:], func(cores uint64) bool { return cores != 0 }); i >= 0 {
		one[i] = all[i] & -all[i]
	}
	affinity(syscall.SYS_SCHED_SETAFFINITY, &one)
	return func() {
		affinity(syscall.SYS_SCHED_SETAFFINITY, &all)
		runtime.UnlockOSThread()
	}
}

// waitFor waits for some ports, or for any. It asks the kernel, since an attempt to connect would count as the service's.
func (w *playWatch) waitFor(ports []string) (listening []string) {
	// After it listens, a service may still finish starting, or open further ports.
	const finishing, furtherPorts = 10 * time.Millisecond, 300 * time.Millisecond
	s, patience := w.service, playStartTime
	if w.job.Mutant != 0 {
		patience = playMutantStartTime
	}
	look := func() bool {
		listening = slices.DeleteFunc(playListening(), func(port string) bool { return slices.Contains(w.othersListen, port) })
		return len(listening) > 0 && !slices.ContainsFunc(ports, func(port string) bool {
			return !slices.Contains(listening, s.fill(port))
		})
	}
	for started := time.Now(); !look(); {
		if w.endsWithin(2*time.Millisecond + time.Since(started)/10) {
			s.t.Fatalf("it ended before it listened, with %s", s.command.ProcessState)
		} else if time.Since(started) > patience {
			s.t.Fatal("it did not listen in time")
		}
	}
	if len(ports) == 0 && w.endsWithin(furtherPorts) || !w.job.Judge && w.endsWithin(finishing) {
		s.t.Fatalf("it ended just after it listened, with %s", s.command.ProcessState)
	} else if len(ports) == 0 {
		look()
	}
	for _, name := range []string{"{{port}}", "{{grpcPort}}"} {
		if i := slices.Index(listening, s.fill(name)); i >= 0 {
			listening[i] = name
		}
	}
	return listening
}

func (w *playWatch) endsWithin(d time.Duration) bool {
	if w.service == nil || w.service.ended == nil {
		return false
	}
	select {
	case <-w.service.ended:
		return true
	case <-time.After(d):
		return false
	}
}

// during runs the helper's code, and notes what the service does meanwhile.
func (w *playWatch) during(code func()) (r playReply) {
	const dying = 30 * time.Millisecond // a process closes its connections before it is gone
	attempts, started := playFailedAttempts(w.job), time.Now()
	r.Failure = w.t.failure(code)
	r.Millis = int(time.Since(started).Milliseconds())
	if r.Failure != "" {
		r.Ended = w.endsWithin(dying)
		r.Late = !r.Ended && time.Since(started) > playStepTime ||
			r.Ended && w.service.command.ProcessState.ExitCode() == hooks.ExitOutOfSteps
	}
	if w.job.Judge || w.questions == nil {
		return r
	}
	hits, effects, answered := strings.Cut(w.ask(), "\t")
	for _, hit := range strings.Fields(hits) {
		id, _ := strconv.Atoi(hit) // zero is no switch
		r.Hits = append(r.Hits, id)
	}
	slices.Sort(r.Hits)
	r.Ended = r.Ended || !answered && w.endsWithin(dying)
	r.Chance, r.Log = strings.Contains(effects, "math/rand"), w.newLog()
	r.Outside = strings.Contains(effects, "os/exec") || !r.Ended && playFailedAttempts(w.job) != attempts
	return r
}

// ask returns nothing if the service is gone.
func (w *playWatch) ask() string {
	_, _ = w.questions.Write([]byte{0})
	_ = w.answers.SetReadDeadline(time.Now().Add(playStepTime))
	line, _ := bufio.NewReader(w.answers).ReadString('\n')
	return line
}

func (w *playWatch) newLog() string {
	log, err := os.Open(w.service.fill("{{dir}}/service.log"))
	if err != nil {
		return ""
	}
	defer log.Close()
	from := w.logRead
	w.logRead, _ = log.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.NewSectionReader(log, from, min(w.logRead-from, playLongestLog)))
	return string(text)
}
