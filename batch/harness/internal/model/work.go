package model

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A Task asks for tests of a behaviour or, if Advisory is set, of a fix.
type Task struct {
	Subject, File           string
	Symbol, Source, Mutants string
	Examples                string // real calls, each with what sets it up
	Advisory, Vulnerable    string
}

// Work is a session's tasks for one package.
type Work struct {
	runs.ModelWork
	session *Session
	pkg     *runs.Package
}

// For begins the work for a package.
func (s *Session) For(p *runs.Package) *Work {
	return &Work{session: s, pkg: p, ModelWork: runs.ModelWork{Tasks: []runs.ModelTask{}}}
}

// Skips reports whether no more calls will be made, and then counts a task as unasked.
func (w *Work) Skips() bool {
	if w.Stopped, w.Lost = w.session.stopped, w.session.lost; w.Stopped != "" {
		w.Unasked++
	}
	return w.Stopped != ""
}

// Save writes the record of the work.
func (w *Work) Save() error {
	return w.session.Writer.JSON(w.pkg.Path(runs.ModelWorkFile), w.ModelWork)
}

// Write returns a file of tests that pass on unit, which has none if the model gave nothing of use.
func (w *Work) Write(ctx context.Context, unit adapter.ScreeningUnit, task Task) (adapter.File, error) {
	brief, _ := unit.Brief(task.File)
	prompt := map[bool]string{false: "behaviour", true: "advisory"}[task.Advisory != ""]
	opening := []runs.Message{message("system", "system", brief), message("user", prompt, struct {
		Task
		adapter.Brief
	}{task, brief})}
	record, messages := runs.ModelTask{Subject: task.Subject}, opening
	var best trial
	for turn := 0; turn <= w.session.Settings.Repairs; turn++ {
		call, err := w.session.ask(ctx, w.pkg.Path(runs.CallsFolder), &w.Spend, runs.ModelCall{Subject: task.Subject, Turn: turn, Messages: messages})
		if err != nil {
			return adapter.File{}, err
		} else if call == nil || call.Lost {
			if w.Stopped, w.Lost = w.session.stopped, w.session.lost; turn == 0 && w.Skips() {
				return adapter.File{}, nil
			}
			break
		}
		t := trial{draft: runs.Draft{Beside: task.File, Number: len(w.Tasks) + 1}}
		if t.draft.Text, t.flaw = Code(*call, brief.Language); t.flaw == "" {
			if err := t.try(ctx, unit); err != nil {
				return adapter.File{}, err
			}
		}
		if len(t.passing) > 0 && (t.flaw == "" || len(t.passing) >= len(best.passing)) {
			best = t
		}
		if t.flaw == "" {
			break
		}
		if record.Flaws = append(record.Flaws, t.flaw); call.Fault != "" {
			break // a longer prompt would be refused too
		}
		messages = repairOf(opening, t)
	}
	var err error
	if len(best.passing) > 0 {
		record.Draft, record.Tests, record.Cut = &best.draft, best.passing, best.cut
		best.screened, err = unit.Screen(ctx, best.draft, best.passing)
	}
	w.Tasks = append(w.Tasks, record)
	return best.screened.File, err
}

// repairOf asks again. An answer with no code gets no turn, since a model copies whatever stands there; and some templates refuse two turns of the user's.
func repairOf(opening []runs.Message, t trial) []runs.Message {
	messages, complaint := slices.Clone(opening), message("user", "repair", t.flaw+"\n"+t.output)
	if t.draft.Text == "" {
		messages[len(messages)-1].Content += "\n" + complaint.Content
		return messages
	}
	return append(messages, runs.Message{Role: "assistant", Content: t.draft.Text}, complaint)
}

// Cut notes that a later gate has removed a test.
func (w *Work) Cut(test, reason string) {
	for i := range w.Tasks {
		if task := &w.Tasks[i]; slices.Contains(task.Tests, test) {
			task.Tests, task.Cut = slices.DeleteFunc(task.Tests, func(t string) bool { return t == test }), append(task.Cut, runs.Cut{Test: test, Reason: reason})
		}
	}
}
