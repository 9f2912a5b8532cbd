package harness

import "github.com/fleetproof/fleetproof/batch/harness/internal/stage"

// WithAlarm lets a test say when a share of the time is over.
func WithAlarm(request Request, alarm stage.Alarm) Request {
	request.alarm = alarm
	return request
}
