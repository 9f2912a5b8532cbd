// Package progress shows a batch as it goes: one changing line on a terminal, and plain lines in a log.
package progress

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/runs"
)

const clearLine = "\r\x1b[K"

// A View implements batch.Observer.
type View struct {
	out   io.Writer
	width func() int // nil in a log
	total int

	mu      sync.Mutex
	done    int
	started time.Time
	step    string
	redraw  *time.Timer
}

// New returns a view of total runs.
func New(out io.Writer, total int) *View {
	v := &View{out: out, total: total}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		v.width = func() int {
			columns, _, _ := term.GetSize(int(file.Fd())) // zero if unknown
			return cmp.Or(columns, 80)
		}
	}
	return v
}

// Step implements batch.Observer.
func (v *View) Step(repository, stage, detail string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	first := v.step == ""
	if first {
		v.started = time.Now()
	}
	v.step = fmt.Sprintf("[%d/%d] %s: %s", v.done+1, v.total, repository, strings.TrimSuffix(stage+": "+detail, ": "))
	if v.width != nil {
		v.draw()
	} else if first || detail != "" {
		v.line(v.step)
	}
}

// draw repeats every second, so that a long step is seen to be alive.
func (v *View) draw() {
	if v.redraw != nil {
		v.redraw.Stop()
	}
	if v.step == "" {
		return
	}
	text := []rune(Plain(fmt.Sprintf("%4.0fs %s", time.Since(v.started).Seconds(), v.step)))
	fmt.Fprint(v.out, clearLine, string(text[:min(len(text), v.width()-1)]))
	v.redraw = time.AfterFunc(time.Second, func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.draw()
	})
}

// Done implements batch.Observer.
func (v *View) Done(outcome batch.Outcome) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.done++
	v.step = ""
	result := outcome.Summary
	if outcome.Status != runs.Finished {
		result = outcome.Error
	}
	v.line(fmt.Sprintf("[%d/%d] %s: %s in %s: %s", v.done, v.total, outcome.Repository, outcome.Status, time.Since(v.started).Round(time.Second), result))
	for _, warning := range outcome.Warnings {
		v.line("  warning: " + warning)
	}
}

func (v *View) line(text string) {
	prefix := clearLine
	if v.width == nil {
		prefix = time.Now().UTC().Format(time.RFC3339) + " "
	}
	fmt.Fprintln(v.out, prefix+Plain(text))
}

// Plain keeps text from a repository or a run folder from acting on the terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
