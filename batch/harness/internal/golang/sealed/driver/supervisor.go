//go:build go1.21 && linux

package driver

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"sync"
	"syscall"
)

// Functions share a few workers, since a package can take far longer to start than a job to run.
// Which do depends only on their order, and so not on the number of cores.
const functionsInLane, mostLanes = 4, 8

type outcome struct {
	Reports      []json.RawMessage `json:"reports"`
	Death        *death            `json:"death"`
	Unaffordable int64             `json:"unaffordable"`
}

// A task is a job on its way through a lane.
type task struct {
	heading
	line    []byte
	outcome outcome
}

type supervisor struct {
	laneOf  map[string]int
	workers [mostLanes]*worker
}

func supervise() error {
	// Without waiting for a writer, since the harness may already have given up.
	jobs, err := os.OpenFile(jobsPipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	outcomes, err := os.OpenFile(outcomesPipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	s := &supervisor{laneOf: map[string]int{}}
	defer s.endWorkers()
	for lines, encoder := bufio.NewReaderSize(jobs, 64<<10), json.NewEncoder(outcomes); ; {
		tasks, err := readTasks(lines)
		if err == nil {
			err = s.perform(tasks)
		}
		for i := 0; err == nil && i < len(tasks); i++ {
			err = encoder.Encode(tasks[i].outcome)
		}
		if err != nil {
			return err
		}
	}
}

func readTasks(lines *bufio.Reader) (tasks []*task, err error) {
	for {
		t := new(task)
		if t.line, err = lines.ReadBytes('\n'); err != nil || len(t.line) == 1 {
			return tasks, err
		}
		if err := json.Unmarshal(t.line, &t.heading); err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
}

func (s *supervisor) perform(tasks []*task) error {
	var lanes [mostLanes][]*task
	for _, t := range tasks {
		if _, known := s.laneOf[t.Symbol]; !known {
			s.laneOf[t.Symbol] = len(s.laneOf) / functionsInLane % mostLanes
		}
		lanes[s.laneOf[t.Symbol]] = append(lanes[s.laneOf[t.Symbol]], t)
	}
	var errs [mostLanes]error
	var running sync.WaitGroup
	slots := make(chan struct{}, cores())
	for lane := range lanes {
		slots <- struct{}{}
		running.Add(1)
		go func(lane int) {
			defer running.Done()
			for i := 0; i < len(lanes[lane]) && errs[lane] == nil; i++ {
				errs[lane] = s.performIn(lane, lanes[lane][i])
			}
			<-slots
		}(lane)
	}
	running.Wait()
	return errors.Join(errs[:]...)
}

func (s *supervisor) performIn(lane int, t *task) (err error) {
	place := &s.workers[lane]
	alone := t.Fresh || t.Elsewhere != ""
	if alone {
		place = new(*worker)
	}
	if *place == nil {
		if *place, err = startWorker(t.Elsewhere); err != nil {
			return err
		}
	}
	w := *place
	inherited := w.used
	fit, err := w.perform(t)
	if alone || !fit {
		w.end()
		*place = nil
	}
	// An earlier job may be to blame, such as by leaving a lock held.
	if death := t.outcome.Death; inherited && (err != nil || death != nil && death.Mutant == 0 && !w.overran) {
		return s.performIn(lane, t)
	}
	return err
}

func (s *supervisor) endWorkers() {
	for _, w := range s.workers {
		if w != nil {
			w.end()
		}
	}
}

func cores() int {
	n, _ := strconv.Atoi(os.Getenv(coresVariable)) // unset means one
	return max(n, 1)
}
