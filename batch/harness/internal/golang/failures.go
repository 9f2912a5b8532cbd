package golang

import (
	"bytes"
	"regexp"

	"github.com/fleetproof/fleetproof/runs"
)

func (u *unit) HasOwnTests() bool { return len(u.pkg.Tests) > 0 }

// A test binary prints this once all tests have ended.
var lastLine = regexp.MustCompile(`(?m)^(PASS|FAIL)$`)

// With -test.v, one of these comes before any line of another test than the last.
var speakerLine = regexp.MustCompile(`(?:=== (?:RUN|CONT|NAME) +|--- FAIL: )([\pL\pN_]+)`)

// failures gives each failing test its part of the output, with that of its subtests.
func (u *unit) failures(outcomes map[string]runs.Outcome, stdout, stderr []byte) map[string]string {
	said, speaker := map[string][]byte{}, ""
	for line := range bytes.Lines(stdout) {
		if match := speakerLine.FindSubmatch(line); match != nil {
			speaker = u.pkg.Qualify(string(match[1]))
		}
		said[speaker] = append(said[speaker], line...)
	}
	if _, crash, panicked := bytes.Cut(stderr, []byte("panic: ")); panicked { // it ends the process, so it is the last speaker's
		said[speaker] = append(said[speaker], crash...)
	}
	failures := map[string]string{}
	for test, outcome := range outcomes {
		if outcome == runs.Fail {
			failures[test] = string(said[test])
		}
	}
	return failures
}
