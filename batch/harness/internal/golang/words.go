package golang

import (
	"regexp"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

var lacksProgram = regexp.MustCompile(`requires cgo|GOPROXY=off`)

// Lacked implements adapter.FailureReader.
func (*suite) Lacked(output string) adapter.Lack {
	if lacksProgram.MatchString(output) {
		return adapter.LacksProgram
	}
	return ""
}
