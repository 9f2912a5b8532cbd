package driver

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/fleetproof/fleetproof/runs/limit"
	"github.com/fleetproof/fleetproof/sandbox"
)

// Lifetime is the sandbox's limit for a driver. Each exchange has a far shorter one.
const Lifetime = 24 * time.Hour

const (
	longestOutcome = 64 << 20
	// A driver has this long to start, beside the time of its jobs, and to exit once it is told to.
	startTime, exitTime = 3 * time.Minute, 10 * time.Second
)

// A Session keeps one driver running between the search's rounds, since starting it costs more than most rounds do.
// It is not for concurrent use.
type Session struct {
	// NewScratch gives the folder for the pipes, which the session removes.
	NewScratch func() (string, error)
	// Run runs the driver in a sandbox until it exits. The error says why, if it did not just run out of jobs.
	Run func(ctx context.Context, scratch string) error
	// Blame makes the error for a driver that broke the protocol, which the code that it calls can cause.
	Blame func(what string) error

	running *process
}

type process struct {
	jobs, outcomes *os.File
	lines          *bufio.Scanner
	stop           context.CancelFunc
	ended          chan struct{}
	err            error // once it has ended
}

// Exchange sends jobs, and returns an Outcome for each. A language that writes its cases otherwise passes rewrite.
// It starts the driver if none runs, and that one lives until Release or the end of ctx.
func (s *Session) Exchange(ctx context.Context, jobs []Job, rewrite func(Job) any) ([]Outcome, error) {
	var messages []any
	var limit time.Duration
	for _, job := range jobs {
		var message any = job
		if rewrite != nil {
			message = rewrite(job)
		}
		messages, limit = append(messages, message), limit+time.Duration(job.Budget.JobSeconds)*time.Second
	}
	return Ask[Outcome](ctx, s, messages, limit)
}

// Ask is Exchange for any kind of message. All of them together may take up to limit.
func Ask[Answer any](ctx context.Context, s *Session, messages []any, limit time.Duration) ([]Answer, error) {
	var request []byte
	for _, message := range messages {
		line, err := json.Marshal(message)
		if err != nil {
			return nil, err
		}
		request = append(append(request, line...), '\n')
	}
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	p := s.running
	watchdog := time.AfterFunc(startTime+limit, p.stop)
	outcomes, err := exchange[Answer](p, append(request, '\n'), len(messages))
	inTime := watchdog.Stop()
	if err == nil && inTime {
		return outcomes, nil
	}
	s.Release()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !inTime:
		return nil, s.Blame("the driver did not answer in time")
	case p.err != nil && !errors.Is(p.err, context.Canceled):
		return nil, p.err
	}
	return nil, s.Blame("the driver's answer is " + err.Error())
}

func exchange[Answer any](p *process, request []byte, n int) ([]Answer, error) {
	missing := errors.New("missing")
	if _, err := p.jobs.Write(request); err != nil {
		return nil, missing
	}
	outcomes := make([]Answer, n)
	for i := range outcomes {
		if !p.lines.Scan() {
			if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
				return nil, errors.New("too long")
			}
			return nil, missing
		}
		if err := limit.JSON(p.lines.Bytes()); err != nil {
			return nil, err
		}
		if json.Unmarshal(p.lines.Bytes(), &outcomes[i]) != nil {
			return nil, errors.New("no outcome")
		}
	}
	return outcomes, nil
}

func (s *Session) start(ctx context.Context) error {
	if s.running != nil {
		return nil
	}
	scratch, err := s.NewScratch()
	if err != nil {
		return err
	}
	// Both are open before any of the repository's code runs, so it cannot put something else in their place.
	jobs, jobsErr := newPipe(filepath.Join(scratch, JobsPipe))
	outcomes, err := newPipe(filepath.Join(scratch, OutcomesPipe))
	if err = cmp.Or(jobsErr, err); err != nil {
		closeAll(jobs, outcomes)
		os.RemoveAll(scratch)
		return err
	}
	p := &process{jobs: jobs, outcomes: outcomes, lines: bufio.NewScanner(outcomes), ended: make(chan struct{})}
	p.lines.Buffer(make([]byte, 64<<10), longestOutcome)
	ctx, p.stop = context.WithCancel(ctx)
	go func() {
		p.err = s.Run(ctx, scratch)
		closeAll(jobs, outcomes) // which ends a read or a write that waits
		os.RemoveAll(scratch)
		close(p.ended)
	}()
	s.running = p
	return nil
}

// newPipe opens both ends, so that neither side's open waits for the other.
func newPipe(name string) (*os.File, error) {
	if err := syscall.Mkfifo(name, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: name, Err: err}
	}
	pipe, err := os.OpenFile(name, os.O_RDWR, 0)
	if err == nil {
		err = sandbox.Grant(name)
	}
	return pipe, err
}

func closeAll(pipes ...io.Closer) {
	for _, pipe := range pipes {
		pipe.Close()
	}
}

// Release ends the driver, if one runs, and returns once its sandbox is gone. The next Exchange starts another.
func (s *Session) Release() {
	p := s.running
	if s.running = nil; p == nil {
		return
	}
	defer p.stop()
	defer time.AfterFunc(exitTime, p.stop).Stop()
	closeAll(p.jobs, p.outcomes)
	<-p.ended
}
