package model

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A model's tests that need longer than this are not wanted in a team's CI.
const testTime = time.Minute

// A Task asks for tests of a behaviour or, if Advisory is set, of a fix.
type Task struct {
	Subject, File           string
	Symbol, Source, Mutants string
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

// Stopped reports whether no more calls will be made, and then counts a task as unasked.
func (w *Work) Stopped() bool {
	if w.session.stopped != "" {
		w.Unasked, w.ModelWork.Stopped, w.Lost = w.Unasked+1, w.session.stopped, w.session.lost
	}
	return w.session.stopped != ""
}

// Save writes the record of the work.
func (w *Work) Save() error {
	return w.session.Writer.JSON(w.pkg.Path(runs.ModelWorkFile), w.ModelWork)
}

// Write returns a file of tests that pass on unit, which has none if the model gave nothing of use.
func (w *Work) Write(ctx context.Context, unit adapter.Unit, task Task) (adapter.File, error) {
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
			if w.Stopped(); turn == 0 {
				return adapter.File{}, nil
			}
			w.Unasked--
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
		messages = append(slices.Clone(opening), runs.Message{Role: "assistant", Content: cmp.Or(t.draft.Text, "(no code)")}, message("user", "repair", t.flaw+"\n"+t.output))
	}
	var err error
	if len(best.passing) > 0 {
		record.Draft, record.Tests, record.Cut = &best.draft, best.passing, best.cut
		best.screened, err = unit.Screen(ctx, best.draft, best.passing)
	}
	w.Tasks = append(w.Tasks, record)
	return best.screened.File, err
}

// Cut notes that a later gate has removed a test.
func (w *Work) Cut(test, reason string) {
	for i := range w.Tasks {
		if task := &w.Tasks[i]; slices.Contains(task.Tests, test) {
			task.Tests, task.Cut = slices.DeleteFunc(task.Tests, func(t string) bool { return t == test }), append(task.Cut, runs.Cut{Test: test, Reason: reason})
		}
	}
}

// A trial is one answer on the code as it is.
type trial struct {
	draft        runs.Draft
	screened     adapter.Screened
	passing      []string
	cut          []runs.Cut
	flaw, output string
}

func (t *trial) try(ctx context.Context, unit adapter.Unit) (err error) {
	// A crash keeps the later tests from running, so those get another go without it.
	for keep := []string(nil); keep == nil || len(keep) > 0; {
		if t.screened, err = unit.Screen(ctx, t.draft, keep); err != nil || t.screened.Refusal != "" {
			t.flaw = t.screened.Refusal
			return err
		}
		if keep == nil {
			t.cut = t.screened.Cut
		}
		run, err := Run(ctx, unit, t.screened.File)
		if reason, fatal := adapter.Fault(err); err != nil {
			t.flaw, t.output = "it does not compile", reason
			return fatal
		}
		tests := t.screened.File.Tests
		keep = slices.DeleteFunc(slices.Clone(tests), func(test string) bool {
			if outcome := run.Outcomes[test]; outcome == runs.Pass || outcome == "" {
				return false
			}
			t.cut = append(t.cut, runs.Cut{Test: test, Reason: "it does not pass on the code as it is"})
			return true
		})
		finished := !slices.ContainsFunc(keep, func(test string) bool { return run.Outcomes[test] == "" })
		if (len(keep) < len(tests) || !finished) && t.flaw == "" {
			t.flaw, t.output = "not all of its tests pass", string(run.Output)
		}
		if finished {
			t.passing = keep
		}
		if finished || len(keep) == len(tests) {
			break
		}
	}
	return nil
}

// Run builds and runs a model's file by itself. One that takes too long has no outcomes.
func Run(ctx context.Context, unit adapter.Unit, file adapter.File) (adapter.SuiteRun, error) {
	suite, err := unit.Build(ctx, adapter.Selection{Generated: []adapter.File{file}})
	if err != nil {
		return adapter.SuiteRun{}, err
	}
	limited, cancel := context.WithTimeout(ctx, testTime)
	defer cancel()
	run, err := suite.Run(limited, false)
	if limited.Err() != nil {
		return adapter.SuiteRun{Output: []byte("The tests were stopped after a minute."), TimedOut: true}, ctx.Err()
	}
	return run, err
}
