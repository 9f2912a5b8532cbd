// Package fault tells the machine's faults from a repository's. A fault gets its type at the step where it arises,
// which is the only place that reads what a tool said.
package fault

import (
	"errors"
	"regexp"
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// Passing marks an error whose cause may be gone by the next attempt.
func Passing(err error) error { return passing{err} }

// IsPassing reports whether Passing has marked err.
func IsPassing(err error) bool { return errors.As(err, new(passing)) }

// Like marks err if any of the causes that it sums up is passing.
func Like(err error, causes ...error) error {
	if slices.ContainsFunc(causes, IsPassing) {
		return Passing(err)
	}
	return err
}

// Gap states what an error has cost.
func Gap(subject string, err error) runs.Gap {
	return runs.Gap{Subject: subject, Reason: err.Error(), Passing: IsPassing(err)}
}

const networkWords = `(?i:timed out|i/o timeout|handshake timeout|connection (reset|refused|closed)|could not resolve host|couldn't connect|failed to connect|` +
	`temporary failure|server misbehaving|network is unreachable|early EOF|unexpected disconnect|empty reply|hung up unexpectedly|(error:|HTTP) (408|429|50[0234])\b)`

var (
	gitNetwork = regexp.MustCompile(networkWords)
	// The go command also quotes a repository's files, so the words count only in its own forms: after a request, or from its git.
	goNetwork = regexp.MustCompile(`(Get|read) "https?://[^\s"]+": (.*` + networkWords + `|(unexpected )?EOF)|reading https?://\S+: (408|429|50[0234]) |` +
		`exit status 128:\n(\t.*\n)*\t.*` + networkWords)
)

// OfGit types the error of a git command that fetches into dir.
func OfGit(err error, dir string) error { return ofDownload(err, gitNetwork, dir) }

// OfGo types the error of a go command that downloads into dir.
func OfGo(err error, dir string) error { return ofDownload(err, goNetwork, dir) }

func ofDownload(err error, network *regexp.Regexp, dir string) error {
	switch {
	case err == nil:
		return nil
	case RanOutOfRoom(err.Error(), dir):
		return NoRoom(dir)
	case network.MatchString(err.Error()):
		return Passing(err)
	}
	return err
}
