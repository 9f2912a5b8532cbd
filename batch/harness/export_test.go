package harness

import (
	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
)

// AddAdapter lasts as long as the process.
func AddAdapter(a adapter.Adapter) { adapters = append(adapters, a) }

// WithAlarm lets a test say when a share of the time is over.
func WithAlarm(request Request, alarm stage.Alarm) Request {
	request.alarm = alarm
	return request
}

// WithCache gives a harness a cache that a test may damage.
func WithCache(h *Harness, dir string) *Harness {
	h.config.Cache = dir
	return h
}

// TrimCache does what follows each run.
func TrimCache(dir string, limit int64) { Config{Cache: dir, CacheLimit: &limit}.trimIfDue() }
