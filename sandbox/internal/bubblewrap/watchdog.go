package bubblewrap

import (
	"cmp"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/procfs"

	"github.com/fleetproof/fleetproof/sandbox"
)

const watchInterval = 50 * time.Millisecond

// A watchdog holds the limits by polling, where no cgroup is writable.
type watchdog struct {
	limits   sandbox.Limits
	stop     func(sandbox.Limit)
	done     chan struct{}
	running  sync.WaitGroup
	exceeded sandbox.Limit
}

func newWatchdog(limits sandbox.Limits, stop func(sandbox.Limit)) *watchdog {
	return &watchdog{limits: limits, stop: stop, done: make(chan struct{})}
}

func (*watchdog) name() string { return "rlimits and a watchdog" }

func (w *watchdog) hold(pid int) error {
	if _, err := descendants(pid); err != nil {
		return err
	}
	w.running.Go(func() {
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		for {
			select {
			case <-w.done:
				return
			case <-ticker.C:
				w.inspect(pid)
			}
		}
	})
	return nil
}

func (w *watchdog) release() sandbox.Limit {
	close(w.done)
	w.running.Wait()
	return w.exceeded
}

func (w *watchdog) inspect(root int) {
	processes, err := descendants(root)
	if err != nil {
		return // hold saw this work, so the next poll will
	}
	var threads int
	var memory int64
	for _, process := range processes {
		threads += process.NumThreads
		memory += int64(process.ResidentMemory())
	}
	if threads > w.limits.Processes {
		w.stop(sandbox.ProcessLimit)
	}
	if memory > w.limits.MemoryBytes {
		// As a cgroup would: the largest goes, and the others carry on.
		w.exceeded = sandbox.MemoryLimit
		largest := slices.MaxFunc(processes, func(a, b procfs.ProcStat) int { return cmp.Compare(a.RSS, b.RSS) })
		if process, err := os.FindProcess(largest.PID); err == nil {
			_ = process.Kill() // it may have just exited
			_ = process.Release()
		}
	}
}

// descendants finds every process of a sandbox, since orphans stay below its first process.
func descendants(root int) ([]procfs.ProcStat, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	children := map[int][]procfs.ProcStat{}
	for _, process := range all {
		if stat, err := process.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	found := children[root]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
		delete(children, found[i].PID) // a reused id must not make a cycle
	}
	return found, nil
}
