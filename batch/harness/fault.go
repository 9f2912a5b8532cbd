package harness

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// Errors of Run for faults that are not the repository's. Neither leaves a signed run.
var (
	// ErrPassing is for a request with MayRetry, when another attempt could go better.
	ErrPassing = errors.New("a passing fault")
	// ErrDiskFull means that no other run would fare better.
	ErrDiskFull = errors.New("the disk is full")
)

// git, the go command, pip and OSV's client give their causes only as text.
// A parser also says "unexpected EOF", so that counts only after an address.
var passingWords = regexp.MustCompile(`(?i)timed out|i/o timeout|handshake timeout|connection (reset|refused|error)|could not resolve host|couldn't connect|failed to connect|` +
	`temporary failure|server misbehaving|network is unreachable|early EOF|https?://.*unexpected EOF|unexpected disconnect|empty reply|hung up unexpectedly|` +
	`(error|HTTP|status|:) (408|429|50[0234])\b|service did not answer`)

// complaints is all that the tools of intake said went wrong.
func complaints(run *runs.Run) []string {
	var gaps []runs.Gap
	if run != nil && run.Worklist != nil {
		gaps = slices.Concat(run.Worklist.Gaps, run.Worklist.Untested)
	}
	if run != nil && run.Lookup != nil {
		gaps = slices.Concat(gaps, run.Lookup.Gaps, []runs.Gap{{Reason: run.Lookup.Error}})
	}
	var said []string
	for _, gap := range gaps {
		said = append(said, gap.Reason)
	}
	return said
}

// hostFault returns an error that matches ErrDiskFull or ErrPassing if the machine or its network is to blame, and otherwise nil.
func (r *run) hostFault(failure error) error {
	if errors.Is(failure, ErrDiskFull) || errors.Is(failure, ErrPassing) {
		return failure
	}
	said := complaints(r.env.Run)
	if failure != nil {
		said = append(said, failure.Error())
	}
	// A repository can put any words into a message, so the disk must be seen to be short of room as well.
	mentionsRoom := slices.ContainsFunc(said, func(text string) bool { return strings.Contains(strings.ToLower(text), syscall.ENOSPC.Error()) })
	if errors.Is(failure, syscall.ENOSPC) || errors.Is(failure, syscall.EDQUOT) || mentionsRoom && stage.ShortOfRoom(r.work) {
		return fmt.Errorf("%w: %s", ErrDiskFull, r.env.Redact(strings.TrimSpace(strings.Join(said, " "))))
	}
	_, sandboxFailed := errors.AsType[stage.SandboxError](failure)
	for _, text := range slices.Backward(said) {
		if r.request.MayRetry && (sandboxFailed || passingWords.MatchString(text)) {
			return fmt.Errorf("%w: %s", ErrPassing, r.env.Redact(text))
		}
	}
	return nil
}
