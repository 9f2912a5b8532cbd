package model

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/limit"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// An Asker answers calls. file is where the run will keep one.
type Asker interface {
	Ask(ctx context.Context, file string, call runs.ModelCall) runs.ModelCall
}

// A Transcript answers from the folder of an earlier run.
type Transcript struct{ *runs.Run }

// Ask implements Asker.
func (t Transcript) Ask(_ context.Context, file string, call runs.ModelCall) runs.ModelCall {
	for _, content := range t.Contents([]string{file}) {
		var stored runs.ModelCall
		if limit.Unmarshal(content, &stored) == nil && stored.Subject == call.Subject && stored.Turn == call.Turn {
			return stored
		}
	}
	call.Fault, call.Lost = "the transcript has no such call", true
	return call
}

// A Session is one run's calls: within its budget, and each kept in its folder.
type Session struct {
	Settings runs.Model
	Asker    Asker
	Writer   *runs.Writer
	Seed     seed.Seed

	spent   runs.Spend
	stopped string // why no more calls are made
	lost    bool
}

// Affords reports whether a budget has room for one more call, with the longest answer that it may get.
func Affords(budget runs.Model, spent runs.Spend, promptTokens int) bool {
	return spent.Calls < budget.MaxCalls && spent.PromptTokens+spent.AnswerTokens+promptTokens+budget.AnswerTokens <= budget.MaxTokens
}

// ask returns nil once the session has stopped. It adds to spend, whose count numbers the files in folder.
func (s *Session) ask(ctx context.Context, folder string, spend *runs.Spend, call runs.ModelCall) (*runs.ModelCall, error) {
	if s.stopped == "" && !Affords(s.Settings, s.spent, tokensIn(call.Messages...)) {
		s.stopped = fmt.Sprintf("the budget of %d calls and %d tokens is used up", s.Settings.MaxCalls, s.Settings.MaxTokens)
	}
	if s.stopped != "" {
		return nil, nil
	}
	file := path.Join(folder, fmt.Sprintf("%04d.json", spend.Calls+1))
	call.Model, call.Seed = s.Settings, int(s.Seed.Stream("model", folder, call.Subject, fmt.Sprint(call.Turn)).Uint64()>>33)
	call = s.Asker.Ask(ctx, file, call)
	spend.Add(call.Spend)
	if s.spent.Add(call.Spend); call.Lost {
		s.stopped, s.lost = "the model was lost: "+call.Fault, true
	}
	return &call, errors.Join(ctx.Err(), s.Writer.JSON(file, call))
}

// Probe asks for one word. Any answer will do, since what a model is good for shows only in its tests.
func (s *Session) Probe(ctx context.Context) (runs.Spend, error) {
	var spend runs.Spend
	call, err := s.ask(ctx, runs.ProbeCallsFolder, &spend, runs.ModelCall{Subject: "probe", Messages: []runs.Message{message("user", "probe", nil)}})
	switch {
	case err != nil:
	case call == nil:
		err = errors.New(s.stopped)
	case call.Fault != "":
		err = errors.New(call.Fault)
	case strings.TrimSpace(call.Answer) == "":
		err = errors.New(Empty)
	}
	return spend, err
}
