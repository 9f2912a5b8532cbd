// Package progress shows a batch as it goes: a changing line for each run on a terminal, and plain lines in a log.
package progress

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/fleetproof/fleetproof/runs"
)

// A View implements batch.Observer.
type View struct {
	out  io.Writer
	size func() (columns, rows int) // nil in a log

	mu          sync.Mutex
	done, total int
	active      []*activity
	drawn       int // how many changing lines are on the terminal
	redraw      *time.Timer
}

type activity struct {
	repository, step string
	started          time.Time
}

// New returns a view. The caller must Close it before writing to the terminal.
func New(out io.Writer) *View {
	v := &View{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		v.size = func() (int, int) {
			columns, rows, _ := term.GetSize(int(file.Fd())) // zero if unknown
			return cmp.Or(columns, 80), cmp.Or(rows, 24)
		}
	}
	return v
}

// Begin implements batch.Observer.
func (v *View) Begin(record runs.Batch, pending int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.total, v.done = len(record.Runs), len(record.Runs)-pending
	verb := "starting"
	if record.Resumed > 0 {
		verb = "resuming"
	}
	v.print(fmt.Sprintf("%s batch %s with seed %s: %d to run, runner %s", verb, record.ID, record.Seed, pending, record.Runner))
	for _, problem := range slices.Concat(record.Warnings, record.Problems) {
		v.print("warning: " + problem)
	}
}

// Step implements batch.Observer.
func (v *View) Step(repository, stage, detail string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	i := slices.IndexFunc(v.active, func(a *activity) bool { return a.repository == repository })
	first := i < 0
	if first {
		i, v.active = len(v.active), append(v.active, &activity{repository: repository, started: time.Now()})
	}
	v.active[i].step = repository + ": " + strings.TrimSuffix(stage+": "+detail, ": ")
	if v.size != nil {
		v.print()
	} else if first || detail != "" {
		v.print(v.active[i].step)
	}
}

// Done implements batch.Observer.
func (v *View) Done(entry runs.Entry) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.active = slices.DeleteFunc(v.active, func(a *activity) bool { return a.repository == entry.Repository })
	if entry.Status == runs.Running {
		v.print(entry.Repository + ": to be tried again, after " + entry.Error)
		return
	}
	lines := []string{fmt.Sprintf("%s: %s in %.0f s: %s", entry.Repository, entry.Status, entry.Seconds, cmp.Or(entry.Error, entry.Summary))}
	if v.done++; v.total > 0 {
		lines[0] = fmt.Sprintf("[%d/%d] %s", v.done, v.total, lines[0])
	}
	for _, warning := range entry.Warnings {
		lines = append(lines, "  warning: "+warning)
	}
	v.print(lines...)
}

// Say adds a line.
func (v *View) Say(text string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.print(text)
}

// Close takes the changing lines away.
func (v *View) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.active = nil
	v.print()
}

// print adds lines that stay, above those that change.
func (v *View) print(lines ...string) {
	var text strings.Builder
	if v.drawn > 0 {
		fmt.Fprintf(&text, "\r\x1b[%dA\x1b[J", v.drawn)
	}
	for _, line := range lines {
		if v.size == nil {
			text.WriteString(time.Now().UTC().Format(time.RFC3339) + " ")
		}
		text.WriteString(Plain(line) + "\n")
	}
	if v.size != nil {
		v.drawActive(&text)
	}
	fmt.Fprint(v.out, text.String())
}

// drawActive repeats every second, so that a long step is seen to be alive.
func (v *View) drawActive(text *strings.Builder) {
	columns, rows := v.size()
	v.drawn = min(len(v.active), rows-1)
	for _, a := range v.active[:v.drawn] {
		line := []rune(Plain(fmt.Sprintf("%5.0fs %s", time.Since(a.started).Seconds(), a.step)))
		text.WriteString(string(line[:min(len(line), columns-1)]) + "\n")
	}
	if v.redraw != nil {
		v.redraw.Stop()
	}
	if v.drawn > 0 {
		v.redraw = time.AfterFunc(time.Second, func() {
			v.mu.Lock()
			defer v.mu.Unlock()
			v.print()
		})
	}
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
